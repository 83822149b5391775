"""A rehearsal changes nothing, and hides nothing."""

from contextlib import closing

import pytest

from deskhand_contracts.links import looks_like_a_write
from tests.support.approval_site import states
from tests.support.waiting import eventually
from tests.support.websocket_server import WebSocketServer

pytestmark = pytest.mark.reuses_server

WRITES = """
    /wp-admin/post.php?post=1&action=trash&_wpnonce=ab12  /edit-comments.php?_wpnonce=a&action=-1&action2=spam&c[]=2
    /comment.php?action=approvecomment&c=2&_wpnonce=ab12  /list.php?action=trash&id=3  /flow?method=doApprove&id=3
    /doApprove.do?id=3  /delete/7  /claims/7/approve  /deleteUser?id=3  /user-delete?id=3  /index.php?r=post/delete&id=3
    /items?delete=7  /items/7?_method=DELETE  /claims/approve-all  /logout  /go?id=3&csrf_token=x  /like/3?sesskey=x
    /post.php/x.png?action=trash&post=1  /export-queue/cancel/9  /index.php?do=markRead&id=3
    /files/delete/7  /a.pdf?delete=1  /a.php?action=delete_list&id=7  /a.php?page=users&promote=7&_wpnonce=a
    /invoices/881/pay  /invoices/881/mark-paid  /cancel?order=7&sort=asc
"""
READS = """
    /claims?status=approved  /approval-history  /approve  /approve/list?page=2  /claims?page=2  /search?q=delete
    /edit-comments.php?s=pills&_wpnonce=a&action=-1&paged=1  /edit.php?post_status=trash  /post.php?post=1&action=edit
    /explore/64f1?xsec_token=AB12&xsec_source=pc_search  /f.pdf?X-Amz-Signature=ab&X-Amz-Security-Token=cd
    /file?id=3&nonce=ab&signature=cd  /export.php?download=1&_wpnonce=ab  /icons/delete.png?v=2  /archive/2026
    /wiki/Delete?version=2  /blog/how-to-delete-files-2026  /edit.php?trashed=1&ids=3  /issues?state=closed
    /authorize?client_id=a&nonce=b  /api?action=getApproveList  /search/delete  /mail/trash?page=2  /to-approve?page=1
    /list?annonce_id=7  /erase-personal-data.php?orderby=requester&order=asc&paged=2
"""


@pytest.mark.parametrize("address", WRITES.split())
def test_a_link_that_acts_is_a_write(address):
    assert looks_like_a_write(f"https://oa.invalid{address}")


@pytest.mark.parametrize("address", READS.split())
def test_a_link_that_only_shows_stays_a_read(address):
    assert not looks_like_a_write(f"https://oa.invalid{address}")


def test_a_link_that_acts_is_held_however_it_is_opened(driver, site):
    driver.opens("<a href=/delete/1>Remove</a>")
    driver.clicks("Remove")
    driver.does("browser_navigate", url=f"{site.url}/delete/2")
    driver.evaluates("() => new Promise((done) => Object.assign(new Image(), {onerror: done, src: '/delete/3'}))")
    for tool in ("browser_download", "WebFetch"):
        assert "looks like a write" in driver.does(tool, url=f"{site.url}/delete/4")
    assert states(driver.ends()) == ["held"] * 3
    assert [request.path for request in site.requests if "delete" in request.path] == []


def test_in_act_a_link_that_acts_is_recorded_and_not_opened_again_after_a_restart(drive, site, server):
    site.pages["/delete/1"] = "<p>Deleted"
    driver = drive(mode="act")
    driver.opens("<a href=/delete/1>Remove</a>")
    assert "Deleted" in driver.clicks("Remove")
    server.restart()
    eventually(lambda: server.get(f"/runs/{driver.run['id']}")["status"] == "running")
    driver.does("browser_snapshot")
    assert states(driver.ends()) == ["sent"]
    assert len(site.seen("/delete/1")) == 1


def test_a_held_form_leaves_the_page_as_it_was(driver):
    driver.opens("<form method=post><input title=Note name=note><button>Send</button></form>")
    driver.fills("Note", "Typed")
    driver.clicks("Send")
    assert 'textbox "Note": Typed' in driver.does("browser_snapshot")


def test_what_a_click_sent_is_not_offered_as_a_read_and_takes_a_confirmation(driver, server):
    driver.opens("<form method=post action=/list><input type=hidden name=op value=search><button>Go</button></form>")
    driver.clicks("Go")
    run = driver.ends()
    refused = server.cli("allow", id := run["writes"][0]["id"])
    assert "deskhand allow" not in run["report"]
    assert refused.returncode == 1
    assert '/list with {"op":"search"} would then really be sent, even in a rehearsal' in " ".join(
        refused.stderr.split()
    )
    assert server.cli("allow", id, "--it-only-reads").returncode == 0


def test_what_a_page_needs_to_load_is_offered_and_is_then_listed_as_it_passes(drive, server, site):
    page = "<script>fetch('/api', {method: 'POST', body: 'view=mine'})</script>"
    site.pages["/api"] = {}
    (first := drive()).opens(page)
    run = first.ends()
    assert f"deskhand allow {run['background'][0]['id']}" in run["report"]
    server.send("POST", f"/writes/{run['background'][0]['id']}/mark-as-read")
    (second := drive(first.digital_human)).opens(page)
    assert f"declared reads**\n- `POST {site.url}/api view=mine`" in second.ends()["report"]


def test_what_a_click_queued_is_work_and_a_heartbeat_or_a_preview_is_not(driver):
    driver.opens("""<button onclick="queue.push(881); changed = true">Pay</button><script>queue = []; changed = false
        const send = (path, body) => fetch(path, {method: 'POST', body}).catch(() => {}); let count = 0
        send('/sync', JSON.stringify({count: ++count, queue}))
        setInterval(() => send('/sync', JSON.stringify({count: ++count, queue: queue.splice(0)})), 300)
        setInterval(() => changed && send('/ticket/4', 'summary=Hello&preview=1'), 300)
        setInterval(() => changed && send('/ajax', `action=heartbeat&screen=${count}`), 300)</script>""")
    driver.clicks("Pay")
    [held] = driver.ends()["writes"]
    assert "[881]" in held["body"]


@pytest.mark.slow
def test_in_act_a_heartbeat_is_noted_once(drive, site):
    site.pages["/beat"] = {}
    driver = drive(mode="act")
    driver.opens(
        "<script>let n = 1; setInterval(() => fetch('/beat', {method: 'POST', body: `n=${n++}`}), 30)</script>"
    )
    eventually(lambda: len(site.writes) > 5)
    assert len(driver.ends()["background"]) == 1


@pytest.fixture
def chat_in(drive, site):
    def chat_in(mode):
        reads = [{"method": "WEBSOCKET", "url": f"{chat.url}/"}]
        driver = drive(mode=mode, policy={"reads": reads, "origins": [site.url, chat.url.replace("ws", "http")]})
        driver.opens(f"""<p id=said></p><button onclick="say({{cmd: 2}})">Approve</button><script>
            socket = new WebSocket("{chat.url}"); say = (it) => socket.send(JSON.stringify(it))
            socket.onopen = () => say({{cmd: 1}}); socket.onmessage = (e) => said.textContent = e.data</script>""")
        driver.does("browser_wait_for", text="Heard 1")
        return driver, chat.heard

    with closing(WebSocketServer()) as chat:
        yield chat_in


def test_a_page_loads_over_an_allowed_websocket_and_a_clicks_message_is_held(chat_in):
    driver, heard = chat_in("rehearse")
    driver.clicks("Approve")
    assert [(write["state"], write["body"]) for write in driver.ends()["writes"]] == [("held", '{"cmd":2}')]
    assert heard == [{"cmd": 1}]


def test_the_models_code_cannot_pass_a_message_off_as_a_ping(chat_in):
    driver, heard = chat_in("rehearse")
    driver.evaluates("() => { setTimeout(socket.send.bind(socket, JSON.stringify({type: 'ping', id: 7}))) }")
    driver.does("browser_wait_for", timeout=300)
    assert states(driver.ends()) == ["held"]
    assert heard == [{"cmd": 1}]


@pytest.mark.parametrize("mode", ["ask", "act"])
def test_a_clicks_message_is_sent_once_and_recorded(chat_in, mode):
    driver, heard = chat_in(mode)
    driver.says_yes = True
    driver.clicks("Approve")
    driver.does("browser_wait_for", text="Heard 2")
    assert states(driver.ends()) == ["sent"]
    assert len(driver.questions) == (mode == "ask")
    assert heard == [{"cmd": 1}, {"cmd": 2}]
