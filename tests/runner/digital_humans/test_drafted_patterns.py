"""From the shape of a request to the pattern that is drafted for it."""

import json

import pytest

from deskhand_browser.network.entries import entry_for
from deskhand_browser.network.step_details import LatestClick
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.requests import WebRequest
from deskhand_runner.digital_humans.drafts.reads import read_for
from deskhand_runner.digital_humans.drafts.request_actions import draft_actions


def request(path, body=""):
    return WebRequest(
        "POST", f"https://desk.example.com{path}", (body if isinstance(body, str) else json.dumps(body)).encode()
    )


def clicked(sent, label="Approve", row="", cause="click", **more):
    (click := LatestClick()).note(
        row + label, "https://desk.example.com/", {"label": label, "is_in_a_row": True, "near": row, **more}
    )
    entry = entry_for(sent, "c1", cause, "current", set(), Redactor({}))
    entry.step = click.details_of(sent, set(), Redactor({}), is_trusted=True)
    return entry


def items(offers, sent):
    match = action_of(Sent(sent), [offer.action for offer in offers])
    return match and (match.fault or (match.action, *match.items))


@pytest.mark.parametrize(
    ("make", "other"),
    [
        (lambda id: request(f"/Claims({id})/Approve"), request("/Orders(13)/Approve")),
        (lambda id: request(f"/v1/tasks/{id}:approve"), request("/v1/tasks/13:delete")),
        (lambda id: request(f"/task-finish-{id}.html"), request("/user-delete-13.html")),
        (lambda id: request(f"/index.php?rest_route=/posts/{id}"), request("/index.php?rest_route=/users/13")),
        (lambda id: request("/do.do;jsessionid=AB12", f"id={id}"), request("/erase.do", "id=13")),
        (
            lambda id: request("/q", {"query": f'mutation {{ close(id: "{id}") }}'}),
            request("/q", {"query": "mutation { a }"}),
        ),
        (lambda id: request("/rpc", {"jsonrpc": "2.0", "id": id + 30, "params": {"args": [[id]]}}), request("/x")),
        (lambda id: request("/do", {"claim": id, "userId": 5}), request("/x")),
        (
            lambda id: request("/do", {"id": id, "transition": {"id": 31}}),
            request("/do", {"id": 13, "transition": {"id": 41}}),
        ),
        (lambda id: request("/do", {"id": id, "opinion": "同意"}), request("/do", {"id": 13, "opinion": "驳回"})),
    ],
)
@pytest.mark.parametrize("shows_the_id", [True, False])
def test_two_examples_give_a_pattern_for_a_third_item_and_for_nothing_else(make, other, shows_the_id):
    rows = {11: "Taxi", 12: "Hotel"}
    offers, _ = draft_actions(
        [clicked(make(id), row=f"{row} {id if shows_the_id else ''}") for id, row in rows.items()], []
    )
    assert items(offers, make(13)) == ("Approve", "13")
    assert items(offers, other) is None


@pytest.mark.parametrize("body", ["selected=11,12", "ids=[11,12]", "ids[]=&ids[]=11&ids[]=12"])
def test_ticked_rows_are_the_items_however_they_are_listed(body):
    offers, _ = draft_actions([clicked(request("/bulk", body), titles={"11": "Taxi", "12": "Hotel"})], [])
    assert items(offers, request("/bulk", body.replace("12", "14"))) == ("Approve", "11", "14")


@pytest.mark.parametrize(
    "requests", [[request("/soap", "<approve>11</approve>")], [request(f"/users/{'a' * n}/go") for n in range(1, 23)]]
)
def test_what_no_pattern_can_hold_is_named_and_not_offered(requests):
    assert draft_actions([*map(clicked, requests)], []) == ([], ["Approve"])


@pytest.mark.parametrize(
    ("path", "is_a_read"),
    [("/api/todo/list", True), ("/api/getClaim", True), ("/api/list/add", False), ("/pay/12/authorize", False)],
)
def test_only_a_reading_verb_makes_a_scripts_request_a_read(path, is_a_read):
    assert bool(read_for(clicked(request(path, {}), cause="script"))) == is_a_read
