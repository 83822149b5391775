"""In `ask`, one Yes covers one step, and the runtime takes that step again by itself."""

import pytest

from tests.support.approval_site import APPROVE, states
from tests.support.site import Reply

pytestmark = pytest.mark.reuses_server

SEND = "<script>send = (path, body) => fetch(path, {method: 'POST', body: JSON.stringify(body)})</script>"


def rows(*numbers, then=""):
    row = """<li>Invoice {0} <button onclick="send('/pay', {{id: {0}, note: note.value}}){1}">Pay</button>"""
    return SEND + "<input id=note title=Note><ul>" + "".join(row.format(number, then) for number in numbers)


@pytest.fixture
def clerk(drive, site):
    site.pages |= {"/pay": {}, "/refresh": {}, "/archive": {}}
    return drive(mode="ask")


def asks_to_pay(clerk, number):
    return clerk.is_asked("browser_click", uid=clerk.uid("Pay", after=f"Invoice {number}"))


def test_after_a_yes_and_a_restart_the_page_is_restored_with_no_model_request(clerk, site, server, model):
    clerk.opens(rows(881, 882))
    clerk.fills("Note", "Checked")
    question = asks_to_pay(clerk, 882)
    site.pages["/"] = rows(880, 882, 881)
    server.restart()
    asked = len(model.requests)
    result = clerk.gets_answer("Yes")
    assert question["choices"][0] == "Yes"
    assert [write.json for write in site.writes] == [{"id": 882, "note": "Checked"}]
    assert len(model.requests) == asked + 1
    assert "Invoice 880" in result
    assert states(clerk.ends()) == ["sent"]


def test_a_yes_holds_with_a_new_token(drive, server, approval_site, site):
    driver = drive(server.install(approval_site.package(None)), mode="ask")
    driver.does("browser_navigate", url=site.url)
    driver.is_asked("browser_run", file=APPROVE, params={"id": "A"})
    assert '"success":true' in driver.gets_answer("Yes")
    assert approval_site.approved == ["A"]


def test_a_yes_holds_with_an_id_that_the_page_makes_up_for_each_request(clerk, site):
    clerk.opens(rows(881).replace("id: 881", "id: 881, transaction: crypto.randomUUID()"))
    asks_to_pay(clerk, 881)
    clerk.gets_answer("Yes")
    assert len(site.writes) == 1


def test_a_step_that_would_now_send_something_else_is_asked_about_again(clerk, site, server):
    clerk.opens(rows(881))
    asks_to_pay(clerk, 881)
    site.pages["/"] = rows(881).replace("id: 881", "id: 881, amount: 9000")
    run = server.answer(choice="Yes")
    assert "9000" in server.questions()[0]["text"]
    assert states(run) == ["refused", "held"]
    assert site.writes == []


def test_a_step_whose_item_has_left_the_page_touches_no_other(clerk, site):
    clerk.opens(rows(881, 882))
    asks_to_pay(clerk, 881)
    site.pages["/"] = rows(882, 883)
    assert "no longer on it" in clerk.gets_answer("Yes")
    assert site.writes == []
    assert clerk.ends()["status"] == "failed"


def test_restoring_the_page_does_not_send_an_earlier_steps_write_again(clerk, site):
    clerk.says_yes = True
    clerk.opens(rows(881, 882))
    for number in (881, 882):
        clerk.clicks("Pay", after=f"Invoice {number}")
    assert [write.json["id"] for write in site.writes] == [881, 882]


def test_a_follow_up_goes_with_its_step(clerk, site):
    clerk.opens(rows(881, then=".then(() => send('/refresh', {invoice: 881}))"))
    asks_to_pay(clerk, 881)
    clerk.gets_answer("Yes")
    assert [write.path for write in site.writes] == ["/pay", "/refresh"]


@pytest.mark.parametrize("second", ["send('/pay', {id: 882})", "send('/archive', {account_id: 882})"])
def test_a_request_for_another_item_is_no_follow_up(clerk, site, server, second):
    clerk.opens(rows(881, 882, then=f".then(() => {second})"))
    asks_to_pay(clerk, 881)
    server.answer(choice="Yes")
    assert "882" in server.questions()[0]["text"]
    assert len(site.writes) == 1
    clerk.gets_answer("Yes")
    assert len(site.writes) == 2


def test_where_the_models_code_has_run_a_step_has_no_follow_ups(clerk, site, server):
    clerk.opens(rows(881))
    clerk.evaluates("() => { const own = send; send = (...args) => own(...args).then(() => own('/archive', {})) }")
    asks_to_pay(clerk, 881)
    server.answer(choice="Yes")
    assert "/archive" in server.questions()[0]["text"]
    assert [write.path for write in site.writes] == ["/pay"]


def test_a_no_lasts_through_a_switch_to_act_until_it_is_lifted(clerk, drive, site, server):
    clerk.opens(rows(881))
    asks_to_pay(clerk, 881)
    clerk.gets_answer("No")
    [declined] = clerk.ends()["writes"]
    later = drive(clerk.digital_human, mode="act")
    later.opens(rows(881))
    assert "said no to this before" in later.clicks("Pay")
    assert site.writes == []
    server.send("POST", f"/writes/{declined['id']}/release")
    later.clicks("Pay")
    assert len(site.writes) == 1


def test_a_no_to_an_actions_item_lasts_too(server, install, approval_site):
    helper = install(approval_site.guarded(), "ask")
    helper.run(["A"])
    server.answer(choice="No")
    helper.change(mode="act")
    assert states(helper.run(["A", "B"])) == ["refused", "verified"]


def test_not_now_is_asked_again(clerk, site):
    clerk.opens(rows(881))
    asks_to_pay(clerk, 881)
    clerk.gets_answer("Not now")
    asks_to_pay(clerk, 881)
    clerk.gets_answer("Yes")
    assert len(site.writes) == 1


def test_a_write_that_a_click_queued_for_a_timer_is_asked_about_before_the_run_ends(clerk, site, server, model):
    clerk.opens(f"""{SEND}<button onclick="queue.push(881)">Pay</button>
        <script>queue = []; setInterval(() => queue.length && send('/pay', {{id: queue.pop()}}), 1500)</script>""")
    clerk.says_yes = True
    clerk.clicks("Pay")
    run = clerk.ends()
    run = server.answer(choice="Yes") if run["status"] == "waiting" else run
    assert states(run) == ["sent"]
    assert [write.json for write in site.writes] == [{"id": 881}]


def test_a_page_that_came_by_a_post_is_restored_without_it(clerk, site):
    form = "<form method=post action=/{}><input type=hidden name=id value=7><button>{}</button></form>"
    site.pages |= {"/check": form.format("delete", "Sure"), "/delete": Reply("", 303, {"Location": "/"})}
    clerk.says_yes = True
    clerk.opens(form.format("check", "Delete"))
    clerk.clicks("Delete")
    clerk.clicks("Sure")
    assert [write.path for write in site.writes] == ["/check", "/delete"]
