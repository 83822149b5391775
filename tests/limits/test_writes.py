from contextlib import closing

import pytest

from tests.support.approval_site import states
from tests.support.websocket_server import WebSocketServer

pytestmark = pytest.mark.reuses_server

FORM = "<form method=post action=/{}><button>{}</button></form>"


def test_writes_past_those_that_may_wait_are_held(drive, site, lower_limit):
    lower_limit("claims.MAX_WAITING", 0)
    (driver := drive(mode="act")).opens(FORM.format("pay", "Pay"))
    driver.clicks("Pay")
    assert states(driver.ends()) == ["held"]
    assert site.writes == []


def test_a_websocket_past_the_limit_does_not_open(drive, site, lower_limit):
    lower_limit("sockets.MAX_SOCKETS", 1)
    with closing(WebSocketServer()) as chat:
        driver = drive(mode="act", policy={"origins": [site.url, chat.url.replace("ws", "http")]})
        driver.opens(f"""<script>for (const n of [1, 2]) new WebSocket("{chat.url}").onopen = (e) => e.target.send(n)
            </script>""")
        driver.does("browser_wait_for", timeout=300)
        assert chat.heard == [1]


def test_steps_past_the_limit_are_not_taken_again(drive, site, server, lower_limit):
    lower_limit("replay.MOST_STEPS", 1)
    (driver := drive(mode="ask")).opens("<form method=post><input name=note><button>Pay</button></form>")
    driver.fills("note", "Typed")
    driver.is_asked("browser_click", uid=driver.uid("Pay"))
    server.answer(choice="Yes")
    assert "note=`" in server.questions()[0]["text"]
    assert site.writes == []


@pytest.mark.slow
def test_a_step_whose_answer_was_too_large_to_keep_is_not_sent_again(drive, site, lower_limit):
    lower_limit("replay.MOST_ANSWER_BYTES", 10)
    site.pages["/check"] = FORM.format("delete", "Sure")
    (driver := drive(mode="ask")).opens(FORM.format("check", "Delete"))
    driver.says_yes = True
    driver.clicks("Delete")
    assert "no longer on it" in driver.clicks("Sure")
    assert [write.path for write in site.writes] == ["/check"]
