import threading

import pytest

from tests.support.model import call
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server


def said_in(request):
    return [(it["role"], it["content"]) for it in request.json["messages"][2:]]


def test_a_turn_is_a_run_and_knows_the_turns_before_it(server, new_conversation):
    conversation = new_conversation().says("Note that the limit is 500.")
    conversation.does("Write", file_path="limit.txt", content="500")
    first = conversation.replies("Noted.")
    assert first["status"] == "succeeded"
    assert first["report"] == "Noted."
    assert first["conversation_id"] == conversation.id
    earlier = conversation.model.requests[-1].json["messages"]

    request = conversation.says("What was it?").model.request
    assert request.json["messages"][: len(earlier)] == earlier
    assert [role for role, _ in said_in(request)] == ["user", "assistant", "tool", "assistant", "user"]
    assert said_in(request)[-1][1].endswith("From the owner:\nWhat was it?")
    conversation.replies("500.")
    assert [it["text"] for it in conversation.messages()] == [
        "Note that the limit is 500.",
        "Noted.",
        "What was it?",
        "500.",
    ]
    assert conversation.get()["title"] == "Note that the limit is 500."
    assert [server.get(path)["items"] for path in ("/digital-humans", "/runs", "/notifications")] == [[], [], []]


@pytest.mark.both_databases
def test_messages_are_answered_in_order_and_outlast_a_restart(server, new_conversation, scripted_team):
    conversation = new_conversation().says("One")
    conversation.does("Write", file_path="a.txt", content="1")
    key = {"Idempotency-Key": "k"}
    again = [
        server.send("POST", f"{conversation.path}/messages", {"text": "Second message"}, headers=key) for _ in "12"
    ]
    assert [(it["id"], it["status"]) for it in again] == [(again[0]["id"], "queued")] * 2
    server.stop()
    scripted_team.forget_requests()
    server.start()

    assert "Second message" not in conversation.model.request.body.decode()
    assert conversation.replies("First.")["usage"]["steps"] == 1
    assert said_in(conversation.model.request)[-2] == ("assistant", "First.")
    assert conversation.replies("Second.")["id"] == again[0]["id"]


def test_a_stop_ends_the_turn_and_those_behind_it_and_the_conversation_goes_on(server, new_conversation, site):
    site.pages["/slow"] = site.hang
    conversation = new_conversation()
    server.send("POST", f"{conversation.speaker}/allowed-origins", {"origin": site.url})
    turns = [conversation.says(text).turn for text in ("Fetch it.", "And then this.")]
    conversation.model.will(call("WebFetch", url=f"{site.url}/slow"))
    eventually(lambda: site.seen("/slow"))
    server.send("POST", f"{conversation.path}/stop")
    assert [server.outcome(turn)["status"] for turn in turns] == ["stopped", "stopped"]

    said = said_in(conversation.says("Never mind.").model.request)
    assert "ended before this call did" in said[-2][1]
    assert "And then this." not in str(said)
    assert conversation.replies()["status"] == "succeeded"


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_reply_grows_as_the_model_writes_it(server, new_conversation, model, provider):
    def slowly():
        yield from ("Half", " of it")
        seen.wait()
        yield ", and the rest."

    seen, conversation, model.rule = threading.Event(), new_conversation(), None
    server.send("PUT", "/model", {"name": f"{provider}:scripted", "base_url": f"{model.url}/v1"})
    model.will(call("Glob", pattern="*"), slowly())
    conversation.says(stream=True)
    eventually(lambda: conversation.messages()[-1]["text"] == "Half of it")
    seen.set()
    run = server.outcome(conversation.turn)
    assert run["report"] == conversation.messages()[-1]["text"] == "Half of it, and the rest."
    assert run["usage"]["steps"] == 1
    assert run["usage"]["output_tokens"] == 20
    assert run["usage"]["estimated_tokens"] == 0


def test_a_server_that_cannot_stream_is_asked_plainly(server, new_conversation):
    conversation = new_conversation()
    conversation.model.will(Reply({"error": "stream is not supported"}, 400), "Plain.")
    assert server.outcome(conversation.says(stream=True).turn)["report"] == "Plain."


def test_with_no_model_it_says_how_to_set_one(server, new_conversation):
    server.send("DELETE", "/model")
    run = server.outcome(new_conversation().says().turn)
    assert run["status"] == "failed"
    assert "deskhand model PROVIDER:NAME" in run["report"]


def test_wrong_requests_get_a_reason(server, new_conversation):
    conversation = new_conversation()
    speaker = conversation.speaker
    token = server.send("POST", "/tokens", {"name": "T", "scopes": ["operate", "answer"]})["token"]
    limited = {"Authorization": f"Bearer {token}"}
    for status, method, path, body, headers in [
        (422, "POST", f"{conversation.path}/messages", {"text": " "}, {}),
        (404, "POST", "/conversations/conv_0/messages", {"text": "Hi"}, {}),
        (404, "POST", "/conversations", {"workspace": "Nowhere"}, {}),
        (404, "POST", "/conversations", {"digital_human_id": "dh_0"}, {}),
        (422, "POST", "/conversations", {"digital_human_id": "dh_0", "operate": True}, {}),
        (403, "POST", f"{conversation.path}/messages", {"text": "Hi"}, limited),
        (422, "PATCH", speaker, {"mode": "act"}, {}),
        (409, "POST", f"{speaker}/runs", {}, {}),
        (409, "DELETE", speaker, None, {}),
    ]:
        assert server.http.request(method, path, json=body, headers=headers).status_code == status, path
    statuses = [server.http.post(f"{conversation.path}/messages", json={"text": "Hi"}).status_code for _ in range(21)]
    assert statuses == [201] * 20 + [409]
    server.send("DELETE", conversation.path)
    assert [server.http.get(path).status_code for path in (conversation.path, speaker)] == [404, 404]


def test_a_message_that_was_never_read_says_so(server, new_conversation):
    conversation = new_conversation().says("One")
    assert conversation.model.request
    server.send("POST", f"{conversation.path}/messages", {"text": "Two"})
    assert [it["state"] for it in conversation.messages("owner")] == ["read", "queued"]
    server.send("POST", f"{conversation.path}/stop")
    assert [it["state"] for it in conversation.messages("owner")] == ["read", "dropped"]
