import pytest

from tests.support.approval_site import APPROVE, VERIFY, states
from tests.support.site import HANG_UP, Reply
from tests.support.standalone_service import standalone_service
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

ARRIVED, DID_NOT = "Yes, it went through", "No, it did not"


@pytest.mark.parametrize("fault", ["lost after", 502])
def test_an_action_that_the_site_committed_is_read_back_and_not_sent_again(install, approval_site, site, fault):
    approval_site.faults = [fault]
    run = install(approval_site.guarded()).run(["A"])
    assert run["status"] == "succeeded"
    assert states(run) == ["verified"]
    assert len(site.writes) == 1
    assert "All approved: [true]" in run["report"]


def test_after_a_lost_reply_absence_is_unknown_and_only_the_owner_can_have_it_sent_again(
    server, install, approval_site, outcome_after_read_back
):
    approval_site.faults = ["lost before"]
    run = outcome_after_read_back(install(approval_site.guarded(max_per_run=1)).start(["A"]))
    assert run["status"] == "waiting"
    assert states(run) == ["unknown"]
    run = server.answer(choice=DID_NOT)
    assert run["status"] == "succeeded"
    assert states(run) == ["failed", "verified"]
    assert approval_site.approved == ["A"]


@pytest.mark.parametrize("fault", ["lost after", 502])
def test_with_no_declarations_the_owner_is_asked_and_the_model_cannot_send_it_again(
    drive, install, approval_site, site, fault
):
    approval_site.faults = [fault]
    driver = drive(install(approval_site.package(None)))
    driver.does("browser_navigate", url=site.url)
    assert "Did this go through?" in driver.is_asked("browser_run", file=APPROVE, params={"id": "A"})["text"]
    assert "Do not send it again" in driver.gets_answer(ARRIVED)
    assert "may have arrived before" in driver.does("browser_run", file=APPROVE, params={"id": "A"})
    driver.does("browser_run", file=APPROVE, params={"id": "B"})
    run = driver.ends()
    assert run["status"] == "succeeded"
    assert states(run) == ["sent", "refused", "sent"]
    assert approval_site.approved == ["A", "B"]


def test_neither_chromium_nor_the_script_resends_when_a_reused_connection_closes(drive, site):
    site.pages["/pay"] = HANG_UP
    driver = drive(mode="act")
    driver.opens("<p>Page")
    retries = """async () => {
      await fetch('/')
      for (const n of '123') await fetch('/pay', { method: 'POST', body: `try=${n}` }).catch(() => {})
    }"""
    driver.is_asked("browser_evaluate", function=retries)
    assert len(site.writes) == 1


def test_an_outcome_that_stays_unknown_blocks_later_runs_until_it_is_released(server, install, approval_site):
    approval_site.faults = ["lost after"]
    helper = install(approval_site.package())
    first = helper.run(["A"])
    server.send("POST", f"/runs/{first['id']}/stop")
    assert states(helper.run(["A"])) == ["refused"]
    assert approval_site.approved == ["A"]
    server.send("POST", f"/writes/{first['writes'][0]['id']}/release")
    assert states(helper.run(["A"])) == ["sent"]


@pytest.mark.parametrize("declared", [True, False])
def test_a_write_that_a_stop_cuts_short_is_in_the_ledger(server, install, approval_site, declared, monkeypatch):
    monkeypatch.setattr("deskhand_browser.sessions.session.LAST_WRITE_SECONDS", 0.1)
    approval_site.faults = ["hangs after"]
    helper = install(approval_site.guarded() if declared else approval_site.package())
    run = helper.start(["A"])
    eventually(lambda: approval_site.approved)
    [write] = server.send("POST", f"/runs/{run['id']}/stop")["writes"]
    assert write["state"] == "unknown"
    assert write["method"] == "POST"
    assert write["blocks"] is True
    assert states(helper.run(["A"])) == ["refused"]
    assert approval_site.approved == ["A"]


def test_an_ordinary_restart_in_the_middle_of_a_script_does_not_repeat_its_write(server, drive, model, site):
    site.pages |= {"/pay": {}, "/slow": site.hang}
    driver = drive(mode="act")
    driver.opens("<p>Page")
    pays = "async () => { await fetch('/pay', { method: 'POST' }); await fetch('/slow') }"
    asked = len(model.requests)
    model.will([("browser_evaluate", {"function": pays})])
    eventually(lambda: site.seen("/slow"))
    server.restart()
    eventually(lambda: len(model.requests) > asked)
    assert b"Do not send it again" in model.requests[-1].body
    assert "may have arrived before" in driver.evaluates(pays)
    assert len(site.writes) == 1


def test_a_write_that_could_not_leave_has_failed_and_frees_its_item(install, approval_site, other_site):
    script = f"async () => fetch('{other_site.url}', {{ method: 'POST' }}).catch(() => ({{ success: false }}))"
    [write] = install(approval_site.guarded(files={"skills/approve/index.js": script})).run(["A"])["writes"]
    assert write["state"] == "failed"
    assert write["blocks"] is False
    assert "is blocked" in write["detail"]


def test_an_unknown_outcome_of_one_item_does_not_hold_up_the_next(install, approval_site):
    approval_site.faults = [502]
    assert states(install(approval_site.guarded()).run(["A", "B"])) == ["verified", "verified"]


def test_a_restart_finds_the_write_even_though_the_login_is_checked_first(
    server, install, approval_site, site, monkeypatch
):
    monkeypatch.setattr("deskhand_browser.sessions.session.LAST_WRITE_SECONDS", 0.1)
    approval_site.faults = ["hangs after"]
    run = install(approval_site.guarded(), policy={"signed_in": {"url": site.url, "selector": "button"}}).start(["A"])
    eventually(lambda: approval_site.approved)
    server.restart()
    assert states(server.outcome(run)) == ["verified"]
    assert approval_site.approved == ["A"]


def test_a_routines_allowed_write_whose_reply_is_lost_is_asked_about(server, install, approval_site):
    approval_site.faults = ["lost after"]
    install(approval_site.package(), "ask").run(["A"])
    assert states(server.answer(choice="Yes")) == ["unknown"]
    assert states(server.answer(choice=ARRIVED)) == ["sent"]
    assert approval_site.approved == ["A"]


def test_a_routine_with_no_declarations_learns_what_the_owner_said(server, install, approval_site):
    approval_site.faults = ["lost before", None, "lost after"]
    helper = install(approval_site.package())
    for item, choice in (("A", DID_NOT), ("B", ARRIVED)):
        helper.run([item])
        run = server.answer(choice=choice)
        assert run["status"] == "succeeded"
        assert "[true]" in run["report"]
    assert states(helper.run(["B"])) == ["refused"]
    assert approval_site.approved == ["A", "B"]


def test_after_a_lost_reply_an_item_that_is_absent_as_expected_is_still_unknown(install, approval_site):
    approval_site.faults = ["lost before"]
    run = install(approval_site.guarded(verify=VERIFY | {"expect": "absent"})).run(["A"])
    assert run["status"] == "waiting"
    assert states(run) == ["unknown"]


def test_a_question_about_a_calls_second_write_does_not_get_its_first_repeated(drive, site):
    site.pages |= {"/first": {}, "/second": Reply({}, 502)}
    driver = drive(mode="act")
    driver.opens("<p>Page")
    both = "async () => { for (const path of ['/first', '/second']) await fetch(path, { method: 'POST' }) }"
    driver.is_asked("browser_evaluate", function=both)
    assert "/first: sent" in driver.gets_answer(DID_NOT)
    driver.evaluates(both)
    assert len(site.seen("/first")) == 1


def test_a_call_that_arrives_after_its_run_was_stopped_does_nothing(tmp_path, site):
    session = "/sessions/run_1"
    call = {
        "id": "c1",
        "profile": "p",
        "command": {"do": "navigate", "url": site.url},
        "destinations": {"named": [site.url]},
    }
    with standalone_service("browser") as runner:
        assert runner.post(f"{session}/calls", json=call).json()["ok"]
        runner.delete(session, params={"for_good": True})
        assert not runner.post(f"{session}/calls", json=call | {"id": "c2"}).json()["ok"]
    assert len(site.seen("/")) == 1
