"""The robots here check what their providers' documentation says that they check."""

import base64
import hashlib
import hmac
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_runner.platform.notifications.addresses import read_address
from deskhand_runner.platform.notifications.senders import Message
from tests.support.mailbox import PASSWORD
from tests.support.packages import package
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

SECRET = "SEC0123456789abcdef"
LONG_REPORT = """async () => '<at user_id="all"></at> <@all> ' + '审批 "通过"\\n'.repeat(2500)"""


def signed(key, text):
    return base64.b64encode(hmac.new(key.encode(), text.encode(), hashlib.sha256).digest()).decode()


def wecom(request, query, now):
    assert query == {"key": "the-key"}
    assert set(request.json) == {"msgtype", "text"}
    assert request.json["msgtype"] == "text"
    assert 1500 < len(request.json["text"]["content"].encode()) <= 2048
    return request.json["text"]["content"]


def dingtalk(request, query, now):
    at = str(now * 1000)
    assert query == {"access_token": "the-key", "timestamp": at, "sign": signed(SECRET, f"{at}\n{SECRET}")}
    assert request.json["msgtype"] == "text"
    assert 18_000 < len(request.body) <= 20_000
    return request.json["text"]["content"]


def feishu(request, query, now):
    body = request.json
    text = body.pop("content")["text"]
    assert body == {"timestamp": str(now), "sign": signed(f"{now}\n{SECRET}", ""), "msg_type": "text"}
    assert 18_000 < len(request.body) <= 20_000
    return text


@pytest.mark.parametrize(
    ("robot", "target", "code"),
    [
        (wecom, "/cgi-bin/webhook/send?key=the-key", "errcode"),
        (dingtalk, "/robot/send?access_token=the-key", "errcode"),
        (feishu, "/open-apis/bot/v2/hook/the-key", "code"),
    ],
)
def test_a_robot_gets_a_signed_text_that_fits_and_its_refusal_is_heard(server, site, robot, target, code):
    site.pages[path := urlsplit(target).path] = {code: 0}
    channel = server.send("POST", "/channels", {"address": site.url + target, "secret": SECRET})
    assert channel["kind"] == robot.__name__
    assert channel["place"] == "127.0.0.1"
    run = server.install(package(LONG_REPORT, output={"notify": {"channels": [robot.__name__]}})).run()
    [request] = eventually(lambda: site.requests)
    text = robot(request, dict(parse_qsl(urlsplit(request.target).query)), int(server.clock.now().timestamp()))
    assert text.startswith("Helper finished (rehearsal)")
    assert text.endswith(f"…\n\n{server.url}/runs/{run['id']}")
    assert "<" not in text

    site.pages[path] = {code: 310000, "msg": f"{SECRET} does not match"}
    tried = server.send("POST", f"/channels/{channel['id']}/test")
    assert tried["ok"] is False
    assert "does not match" in tried["detail"]
    assert SECRET not in tried["detail"]
    assert b"the-key" not in server.stored_bytes()


def test_a_webhook_is_signed_and_any_address_of_apprise_works(server, site, mailbox):
    site.pages |= {"/hook": Reply("", 204), "/message": {}}
    for address in (f"{site.url}/hook", f"gotify://127.0.0.1:{site.port}/token", mailbox.address):
        channel = server.send("POST", "/channels", {"address": address, "secret": SECRET * address.startswith("http")})
        assert server.send("POST", f"/channels/{channel['id']}/test")["ok"]
    [hook], [gotify] = site.seen("/hook"), site.seen("/message")
    assert hook.headers["X-Hub-Signature-256"] == f"sha256={hmac.new(SECRET.encode(), hook.body, 'sha256').hexdigest()}"
    assert hook.json["title"] == gotify.json["title"] == mailbox.wait_for(1)["Subject"] == "A test from Deskhand"
    channels = [(it["kind"], it["is_default"]) for it in server.get("/channels")["items"]]
    assert channels == [("email", False), ("other", False), ("webhook", True)]
    assert server.http.post("/channels", json={"address": "owner@example.com"}).status_code == 422


def test_a_robots_address_may_be_written_as_apprise_writes_it():
    address = read_address("dingtalk://SECabc@0123", "")
    assert address[:3] == ("dingtalk", "https://oapi.dingtalk.com/robot/send?access_token=0123", "SECabc")


@given(st.text(), st.text(), st.integers(10, 200))
def test_a_message_is_cut_to_its_room_and_keeps_its_link(title, text, room):
    fitted = Message("", "", title, text * 5, "link").within(room, lambda it: len(it.encode()), with_title=True)
    assert len(fitted.encode()) <= room
    assert fitted.endswith("link")


def test_an_email_password_arrives_as_typed_and_a_wrong_one_is_named(server, mailbox):
    def tried(name, secret):
        channel = server.send(
            "POST", "/channels", {"address": f"{mailbox.address}&user=me", "secret": secret, "name": name}
        )
        return server.send("POST", f"/channels/{channel['id']}/test")

    assert tried("Right", PASSWORD)["ok"]
    assert "535" in tried("Wrong", "another")["detail"]
    assert server.http.post("/channels", json={"address": mailbox.address.replace("owner@", "")}).status_code == 422
