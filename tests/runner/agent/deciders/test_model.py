import json
import re

import pytest

from tests.support.model import call, opening_of, report, results_in
from tests.support.packages import package
from tests.support.site import HANG_UP, Reply


def test_the_first_message_has_the_sections_that_prompts_name(server, model):
    limit = {"key": "limit", "label": "Limit", "type": "number", "default": 10}
    helper = server.install(package(config_schema=[limit], memory_schema={"seen": {"type": "array"}}))
    model.will(report(), report())
    helper.run("Only the urgent ones.")
    opening = opening_of(model.requests[0])
    assert re.findall("^## (.*)", opening, re.MULTILINE) == ["Trigger", "Memory", "User Configuration", "Instructions"]
    assert all(part in opening for part in ("Only the urgent ones.", "seen", '"limit": 10', "Monday 2027-01-04"))

    server.clock.advance(hours=1)
    helper.run()
    first, second = (request.json for request in model.requests)
    assert first["tools"] == second["tools"]
    assert first["messages"][0] == second["messages"][0]
    assert len(json.dumps(first)) < 14_000


def test_anthropic_is_asked_to_cache(server, model):
    helper = server.install()
    helper.change(model={"name": "anthropic:scripted", "base_url": model.url})
    model.will(report())
    assert helper.run()["usage"]["cached_tokens"] == 60
    sent = model.requests[0].json
    assert all("cache_control" in part[-1] for part in (sent["tools"], sent["system"], sent["messages"][-1]["content"]))


def test_keys_are_encrypted_never_shown_and_sent_only_to_their_own_server(server, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-something-else")
    helper = server.install()
    model.rule = lambda _: report()
    stored = {"name": "openai:stored", "base_url": f"{model.url}/v1", "api_key": "the-stored-key"}
    shown = [server.send("PUT", "/model", stored)]
    other_site = f"http://localhost:{model.port}/v1"
    for own in (
        None,
        {"name": "openai:own"},
        {"name": "openai:own", "base_url": other_site},
        stored | {"api_key": "the-own-key"},
    ):
        shown.append(helper.change(model=own))
        helper.run()
    assert [(r.json["model"], r.headers["Authorization"]) for r in model.requests] == [
        ("stored", "Bearer the-stored-key"),
        ("own", "Bearer the-stored-key"),
        ("own", "Bearer none"),
        ("stored", "Bearer the-own-key"),
    ]
    assert not re.search(rb"the-\w+-key", json.dumps(shown).encode() + server.stored_bytes())


def test_without_a_model_a_run_says_how_to_set_one(server):
    server.restart(model=None)
    assert "no model is set. Set one under Model" in server.install().run()["reason"]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_retry_after_is_honoured(server, model, api):
    helper = server.install()
    helper.change(model={"name": f"{api}:scripted", "base_url": f"{model.url}/v1"})
    model.will(Reply({"error": {"message": "Slow down"}}, 429, {"Retry-After": "47"}), report())
    run = helper.start()
    server.clock.pass_sleep_of(47)
    assert server.outcome(run)["status"] == "succeeded"
    assert len(model.requests) == 2


def test_a_model_that_stays_down_fails_the_run_after_five_tries(server, model):
    down = Reply({"error": {"message": "Bad gateway"}}, 502)
    model.will(HANG_UP, Reply("<html>"), down, down, down)
    run = server.install().start()
    for seconds in (1, 2, 4, 8):
        server.clock.pass_sleep_of(seconds)
    ended = server.outcome(run)
    assert ended["status"] == "failed"
    assert "HTTP 502" in ended["reason"]
    assert len(model.requests) == 5


def test_a_wrong_key_is_not_tried_again_or_repeated_in_the_reason(server, model):
    model.will(Reply({"error": {"message": "Incorrect key: the-default-key"}}, 401))
    reason = server.install().run()["reason"]
    assert "HTTP 401" in reason
    assert "the-default-key" not in reason
    assert len(model.requests) == 1


def test_broken_calls_are_answered_with_what_to_do_instead(server, model):
    cut_off = '{"file_path": "a", "content": "b'
    model.will([("browserRun", {}), ("Write", cut_off), ("Read", "[]"), ("Read", {"offset": "x"})], report())
    assert server.install().run()["status"] == "succeeded"
    unknown, broken, no_object, wrong = results_in(model.requests[1])
    assert "did you mean 'browser_run'?" in unknown
    assert "report_to_user" in unknown
    assert all("one JSON object" in result for result in (broken, no_object))
    assert "file_path: is required; offset:" in wrong
    assert model.requests[1].json["messages"][2]["tool_calls"][1]["function"]["arguments"] == "{}"


def test_a_model_that_never_reports_is_reminded_twice_and_fails(server, model):
    model.will("I approved everything.", "", "Really.")
    run = server.install().run()
    assert run["status"] == "failed"
    assert len(model.requests) == 3
    assert model.requests[2].body.count(b"You have not reported yet") == 2
    assert "which nothing confirms:\n\nReally." in run["report"]


@pytest.mark.parametrize("context_tokens", [64_000, 16_000])
@pytest.mark.limit("truncation.MAX_RESULT")
def test_huge_results_are_cut_so_that_the_next_request_fits(server, model, context_tokens):
    helper = server.install()
    helper.change(model={"name": "openai:scripted", "context_tokens": context_tokens})
    for size in (39_000, 155_000, 137_000):
        (server.workspace() / str(size)).write_text("start" + "x" * size + "end")
    model.will([("Read", {"file_path": name}) for name in ("39000", "155000", "137000")], report())
    helper.run()
    assert len(model.requests[1].body) < context_tokens * 3
    assert [bool(re.search(r"startx+\n.*characters cut here.*\nx+end", r)) for r in results_in(model.requests[1])] == [
        True
    ] * 3


def test_a_model_smaller_than_we_were_told_gets_a_shorter_history(server, model):
    too_long = Reply({"error": {"code": 400, "type": "exceed_context_size_error", "message": "Too big."}}, 400)
    model.rule = lambda request: too_long if len(request.body) > 41_000 else None
    helper = server.install()
    (server.workspace() / "big").write_text("x" * 25_000)
    model.will(*(call("Read", file_path="big", limit=n) for n in range(1, 6)), report())
    assert helper.run()["status"] == "succeeded"
    assert len(results_in(model.requests[-1])) == 5
