"""The clients through which the services call each other, against answers that a live one seldom gives."""

import asyncio

import httpx
import pytest

from deskhand_contracts.api import Deskhand
from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import ServiceError, Unreachable, current_run_id
from deskhand_sentences.coded import code_of

URL = "http://browser.invalid"


@pytest.fixture
def route(respx_mock):
    return respx_mock.delete(f"{URL}/internal/sessions/run_1")


def close_session():
    async def call():
        current_run_id.set("run_1")
        async with BrowserClient(URL, "the-key") as client:
            return await client.close_session("run_1", for_good=True)

    return asyncio.run(call())


def test_a_call_carries_the_key_and_the_run(route):
    route.respond(json={"entries": []})
    assert close_session().entries == []
    assert route.calls.last.request.headers["Authorization"] == "Bearer the-key"
    assert route.calls.last.request.headers["X-Run-Id"] == "run_1"


@pytest.mark.parametrize("error", [httpx.ConnectError, httpx.ReadTimeout, httpx.RemoteProtocolError])
def test_a_service_that_gives_no_answer_is_named(route, error):
    route.mock(side_effect=error)
    with pytest.raises(Unreachable, match="The browser service does not answer"):
        close_session()


def test_a_proxy_that_has_no_service_behind_it_counts_as_no_answer(route):
    route.respond(503, html="<h1>Service Unavailable</h1>")
    with pytest.raises(Unreachable, match="answered HTTP 503"):
        close_session()


def test_a_refusal_comes_with_its_code(route):
    codes = {"detail": {"code": "sign_in_ended", "params": {}}}
    route.respond(404, json={"title": "Not Found", "status": 404, "detail": "It has ended.", "codes": codes})
    with pytest.raises(ServiceError) as refused:
        close_session()
    assert code_of(str(refused.value)).code == "sign_in_ended"


def test_a_list_is_read_to_its_last_page(respx_mock):
    pages = [{"items": [], "next": "dh_2"}, {"items": [], "next": None}]
    route = respx_mock.get(f"{URL}/api/v1/digital-humans").mock(
        side_effect=[httpx.Response(200, json=it) for it in pages]
    )
    assert asyncio.run(Deskhand(URL, "token").digital_humans()) == []
    assert [call.request.url.params.get("after") for call in route.calls] == [None, "dh_2"]
