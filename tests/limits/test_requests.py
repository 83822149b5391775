"""What comes in over HTTP."""

from contextlib import closing
from http.client import HTTPConnection

import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from tests.support.console import Session
from tests.support.conversation import Conversation
from tests.support.limits import value_of
from tests.support.packages import package
from tests.support.server import TOKEN
from tests.support.triggers import Trigger

pytestmark = pytest.mark.reuses_server


def status_of_announcing(server, method, path, size, headers):
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=30)) as connection:
        connection.request(method, path, headers={**headers, "Content-Length": size})
        return connection.getresponse().status


@pytest.mark.limit("files.MAX_PACKED_BYTES", "logins.MAX_LOGIN_BYTES", "routing.MAX_FORM_BYTES")
def test_a_body_that_is_too_large_is_refused_before_it_is_sent(server):
    it = server.install()
    for method, path, limit in [
        ("POST", "/digital-humans", "files.MAX_PACKED_BYTES"),
        ("PUT", f"{it.path}/login", "logins.MAX_LOGIN_BYTES"),
        ("PUT", f"/workspaces/{it.get()['workspace_id']}/file?path=a", "commands.MAX_FILE_BYTES"),
    ]:
        assert status_of_announcing(server, method, f"/api/v1{path}", value_of(limit) + 1, server.http.headers) == 413
    with Session(server, TOKEN) as session:
        reply = session.submit("/workspaces", name="a" * value_of("routing.MAX_FORM_BYTES"))
    assert reply.status_code == 413
    assert "4 MB" in reply.text


@pytest.mark.limit("network.MAX_SOCKET_MESSAGE_BYTES")
def test_sign_ins_and_their_messages(server, site, lower_limit):
    lower_limit("views.MAX_VIEWS", 1)
    one, other = (server.install(package(browser_login=[{"url": site.url, "label": "Site"}])) for _ in range(2))
    view = f"{one.path}/live-views/{server.send('POST', f'{one.path}/live-views', {})['id']}"
    assert "open already" in server.http.post(f"{other.path}/live-views", json={}).text
    with connect(f"ws{server.url[4:]}{server.send('POST', f'{view}/tickets')['url']}", proxy=None) as socket:
        socket.send(" " * (value_of("network.MAX_SOCKET_MESSAGE_BYTES") + 1))
        with pytest.raises(ConnectionClosedError, match="too big"):
            list(socket)


def test_what_may_pile_up(server, scripted_team, lower_limit):
    lower_limit("routes.MAX_OWN_TRIGGERS", 1)
    lower_limit("inbox.MOST_QUEUED", 1)
    lower_limit("proposals.MOST_OPEN", 1)
    lower_limit("rules.MAX_CHARACTERS", 100)
    Trigger(it := server.install(), "webhook")
    conversation = Conversation(server, scripted_team).says()
    assert conversation.model.request
    server.upload("POST", "/package-proposals", package()).raise_for_status()
    replies = {
        "at most 1 triggers": server.http.post("/triggers", json={"target_id": it.id, "type": "webhook"}),
        "wait for a reply": [
            server.http.post(f"{conversation.path}/messages", json={"text": "More"}) for _ in range(2)
        ][1],
        "proposals wait": server.upload("POST", "/package-proposals", package(name="Other")),
        "at most 100 characters": server.http.patch(f"{it.path}/memory", json={"notes": "a" * 101}),
    }
    assert [words for words, reply in replies.items() if not (reply.is_client_error and words in reply.text)] == []
