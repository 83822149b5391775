import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from deskhand_runner.app import ENDPOINTS
from tests.support.forking import deskhand


def test_internal_routes_are_not_on_the_public_port(server):
    key = {"Authorization": f"Bearer {(server.data / 'service_key').read_text().strip()}"}
    for path in ("/internal/ticks", "/%69nternal/ticks", "//internal/ticks", "/internal/ticks/"):
        assert httpx.post(server.url + path, json={}, headers=key).status_code == 404


def test_the_openapi_document_describes_every_public_route(server):
    document = httpx.get(f"{server.url}/openapi.json")
    described = {(method.upper(), path) for path, methods in document.json()["paths"].items() for method in methods}
    assert described == {
        (e.method, e.path.replace(":path", "")) for e in ENDPOINTS if not e.path.startswith("/internal")
    }
    schemas = document.json()["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/([^\"]+)", document.text)) <= set(schemas)
    assert "paused" in schemas["DigitalHumanChange"]["properties"]


@pytest.mark.both_databases(quick="both")
@pytest.mark.limit("routes.MAX_BODY_BYTES", "common.MAX_DEPTH")
def test_errors_are_problems_with_true_status_codes(server):
    path = server.install().path
    for method, where, body, status in [
        ("GET", "/nothing", None, 404),
        ("GET", "/runs/%00", None, 404),
        ("PUT", "/runs", None, 405),
        ("GET", "/runs?limit=0", None, 422),
        ("PATCH", path, "{", 422),
        ("PATCH", path, '{"pasued": true}', 422),
        ("PATCH", path, '{"name": "a\\u0000"}', 422),
        ("PATCH", f"{path}/memory", '{"set": {"a": NaN}}', 422),
        ("PATCH", f"{path}/memory", '{"set": {"a": 1e999}}', 422),
        ("PATCH", f"{path}/memory", '{"set": {"a": 0.5}, "increment": {"a": 1%s}}' % ("0" * 400), 422),
        ("PATCH", f"{path}/memory", '{"set": {"a": %s}}' % ("[" * 150 + "]" * 150), 422),
        ("PATCH", path, " " * (2 << 20), 413),
        ("PATCH", path, iter([b" " * (2 << 20)]), 413),
    ]:
        reply = server.http.request(method, where, content=body)
        assert reply.status_code == status, where
        assert reply.json()["status"] == status, where
        assert reply.headers["Content-Type"] == "application/problem+json"


def test_it_does_not_start_with_another_secret_key_or_twice_on_one_folder(server):
    assert "Another Deskhand is running" in deskhand("up", "--port", "0", "--data", server.data).stderr
    server.stop()
    done = deskhand("up", "--port", "0", "--data", server.data, DESKHAND_SECRET_KEY="another")
    assert done.returncode == 1
    assert "Restore DESKHAND_SECRET_KEY" in done.stderr


def test_a_held_reply_ends_with_a_clear_answer_when_the_server_stops(server, begin):
    run = begin(server.install())
    with ThreadPoolExecutor() as pool, httpx.Client(headers=server.http.headers, timeout=60) as kept:
        kept.get(f"{server.url}/healthz")
        held = pool.submit(kept.get, f"{server.url}/api/v1/runs/{run['id']}?wait=60")
        server.get(f"/runs/{run['id']}", wait=0.5)
        server.stop()
        assert held.result().status_code == 503
        assert "go on when it starts" in held.result().text


@pytest.mark.reuses_server
def test_every_list_takes_limit_and_after(server, site):
    for path, methods in httpx.get(f"{server.url}/openapi.json").json()["paths"].items():
        if "schemas/Page_" in str(methods.get("get")):
            assert {"limit", "after"} <= {it["name"] for it in methods["get"]["parameters"]}, path
    for number in range(3):
        server.send("POST", "/channels", {"address": f"{site.url}/{number}", "name": str(number)})
    whole, first = server.get("/channels"), server.get("/channels", limit=2)
    rest = server.get("/channels", limit=2, after=first["next"])
    assert first["items"] + rest["items"] == whole["items"]
    assert len(rest["items"]) == 1
    assert rest["next"] is None
