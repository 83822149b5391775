"""With no policy, nothing is sent twice without the owner's yes, and "sent" means that the site took it."""

import json
import uuid

import httpx
import pytest

from deskhand_browser.network.answers import Answer
from deskhand_browser.network.rejections import rejection_in
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import Verify
from deskhand_runner.ledger.outcomes import read_back
from tests.support.approval_site import APPROVE, states
from tests.support.site import HANG_UP, Reply

pytestmark = pytest.mark.reuses_server

URL, NOW = "https://oa.invalid/api", 1_800_000_000
PAGE = """<p>Invoice 881 <button onclick="pay(881)">Pay</button><p>Invoice 882 <button onclick="pay(882)">Pay</button>
    <script>pay = (invoice) => fetch('/pay', {method: 'POST', body: JSON.stringify({invoice%s})})</script>"""


def post(body, url=URL, at=NOW):
    return WebRequest("POST", url, (body if isinstance(body, str) else json.dumps(body)).encode(), sent_at=at)


@pytest.mark.parametrize(
    "request_at",
    [
        lambda at: post({"variables": {"invoice": 881, "meta": {"timestamp": at}}}, at=at),
        lambda at: post("", f"{URL}?x=1&y=2" if at == NOW else f"{URL}?y=2&x=1"),
        lambda at: post("id=881", f"{URL}?t={at * 1000}", at),
        lambda at: post({"id": 881, "anyName": at * 1000}, at=at),
        lambda at: post({"id": 881, "requestId": f"9b1deb4d-3b7d-4bad-9bdd-2b{at}"}),
        lambda at: post({"jsonrpc": "2.0", "id": at, "method": "pay", "params": [881]}),
        lambda at: post([{"id": 881, "csrf": str(at)}]),
        lambda at: post({"fields": [{"name": "_token", "value": str(at)}, {"name": "id", "value": 881}]}),
        lambda at: post(f'data={{"id":881,"nonce":"{at}"}}&meta[timestamp]={at}'),
    ],
)
def test_what_changes_each_time_makes_no_other_request(request_at):
    assert request_at(NOW).fingerprint == request_at(NOW + 3600).fingerprint


@pytest.mark.parametrize("field", ["requestId", "due", "id"])
def test_an_items_number_or_date_does_make_another(field):
    one, other = (881, 882) if field != "due" else (NOW + 86_400, NOW + 172_800)
    assert post({field: one}).fingerprint != post({field: other}).fingerprint


def test_a_random_request_id_that_alone_names_the_item_makes_another():
    one, other = (post({"requestId": str(uuid.uuid4()), "decision": "approve"}) for _ in range(2))
    assert one.fingerprint != other.fingerprint


def test_a_page_that_retries_by_a_timer_gets_nothing_past_the_ledger(drive, site):
    site.pages["/next"] = Reply({}, 502)
    (driver := drive(mode="act")).opens("""<button onclick="go(3)">Go</button><script>
        const again = (tries) => tries && setTimeout(go, 50, tries - 1)
        go = (tries) => fetch('/next', {method: 'POST', body: 'id=881'}).finally(() => again(tries))</script>""")
    driver.is_asked("browser_click", uid=driver.uid("Go"))
    assert len(site.writes) == 1


def test_a_step_that_sends_one_request_twice_takes_one_yes_for_the_second(drive, site):
    site.pages["/pay"] = {}
    (driver := drive(mode="act")).opens(PAGE.replace("pay(881)", "pay(881).then(() => pay(881))") % "")
    driver.says_yes = True
    driver.clicks("Pay")
    assert len(driver.questions) == 1
    assert len(site.writes) == 2


def test_an_action_of_which_one_request_arrived_is_not_run_again(server, install, approval_site, site):
    site.pages |= {"/comment": {}, "/close": HANG_UP}
    both = "async () => { for (const path of ['/comment', '/close']) await fetch(path, {method: 'POST'}) }"
    install(approval_site.guarded(files={"skills/approve/index.js": both}, writes=2, verify=[])).run(["A"])
    assert states(server.answer(choice="No, it did not")) == ["failed"]
    assert len(site.seen("/comment")) == 1


def test_while_an_outcome_is_unknown_one_like_it_is_asked_about_and_one_for_another_item_is_not(drive, site, server):
    site.pages["/pay"] = HANG_UP
    (first := drive(mode="act")).opens(page := PAGE % ", unheardOf: Math.random().toString(36)")
    first.is_asked("browser_click", uid=first.uid("Pay"))
    server.send("POST", f"/runs/{first.run['id']}/stop")
    site.pages["/pay"] = {}
    (second := drive(first.digital_human)).opens(page)
    second.clicks("Pay", after="Invoice 882")
    assert "may have arrived" in second.is_asked("browser_click", uid=second.uid("Pay", after="Invoice 881"))["text"]
    assert [write.json["invoice"] for write in site.writes] == [881, 882]


def test_a_repeat_in_a_later_run_is_asked_about(drive, site):
    site.pages["/pay"] = {}
    (first := drive(mode="act")).opens(PAGE % ", csrf: Math.random()")
    first.clicks("Pay")
    first.ends()
    (second := drive(first.digital_human)).opens(site.pages["/"])
    assert "sent before" in second.is_asked("browser_click", uid=second.uid("Pay"))["text"]
    assert len(site.writes) == 1


def test_always_covers_that_request_and_not_its_address(drive, site):
    site.pages["/pay"] = {}
    (driver := drive(mode="act")).opens(PAGE % "")
    for number in (881, 882):
        driver.clicks("Pay", after=f"Invoice {number}")
    driver.is_asked("browser_click", uid=driver.uid("Pay", after="Invoice 881"))
    driver.gets_answer("Always")
    driver.clicks("Pay", after="Invoice 881")
    driver.is_asked("browser_click", uid=driver.uid("Pay", after="Invoice 882"))
    assert [write.json["invoice"] for write in site.writes] == [881, 882, 881, 881]


def test_a_graphql_query_is_repeated_with_no_question(drive, site):
    site.pages["/graphql"] = {"data": {}}
    (driver := drive(mode="act")).opens("<p>Page")
    ask = (
        "() => fetch('/graphql', {method: 'POST', body: JSON.stringify({query: '%s { bills }'})}).then((r) => r.status)"
    )
    assert [driver.evaluates(ask % "query") for _ in range(2)] == ["200", "200"]
    driver.evaluates(ask % "mutation")
    assert "sent before" in driver.is_asked("browser_evaluate", function=ask % "mutation")["text"]


def test_a_graphql_query_that_gets_a_502_has_no_unknown_outcome(drive, site):
    site.pages["/graphql"] = Reply({}, 502)
    (driver := drive(mode="act")).opens("<p>Page")
    ask = "() => fetch('/graphql', {method: 'POST', body: JSON.stringify({query: '{ bills }'})}).then((r) => r.status)"
    assert all(driver.evaluates(ask).startswith("502") for _ in range(2))


def test_one_step_with_many_lost_replies_brings_one_question(drive, site):
    site.pages |= {f"/pay/{number}": Reply({}, 503) for number in range(40)}
    (driver := drive(mode="act")).opens("""<button
        onclick="for (let n = 0; n < 40; n++) fetch(`/pay/${n}`, {method: 'POST'})">Pay all</button>""")
    assert "Did these 40 go through?" in driver.is_asked("browser_click", uid=driver.uid("Pay all"))["text"]
    driver.gets_answer("Yes, it went through")
    assert states(driver.ends()) == ["sent"] * 40


def test_two_keys_that_are_only_alike_are_asked_about(server, install, approval_site):
    run = install(approval_site.guarded()).run(["5003000000D8cuI", "5003000000D8cui"])
    assert run["status"] == "waiting"
    assert states(server.answer(choice="Yes")) == ["verified", "verified"]


def test_a_number_and_its_text_are_one_key(install, approval_site):
    assert states(install(approval_site.guarded()).run([1, "1"])) == ["verified", "refused"]


@pytest.mark.parametrize(("key", "listed"), [("1.10", "1.1"), ("12e3", 12000), ("T-1", "t-1")])
def test_proof_compares_exactly(key, listed):
    assert read_back(Verify(script="a.js"), [listed], [key]) == "contradicts"


def test_an_item_that_an_address_only_happens_to_hold_blocks_no_other(install, approval_site, site):
    site.pages["/v1/next"] = {}
    script = "async () => (await fetch('/v1/next', {method: 'POST'})).status"
    assert (
        states(install(approval_site.guarded(files={"skills/approve/index.js": script}, verify=[])).run([1, 2]))
        == ["sent"] * 2
    )


def test_an_action_that_is_renamed_forgets_nothing(install, approval_site):
    copy = {
        "skills/copy/index.js": approval_site.package()["skills/approve/index.js"]
        .decode()
        .replace("{ id, csrf }", "{ id, csrf, v: 2 }")
    }
    routine = (
        approval_site.package()["routine.js"]
        .decode()
        .replace(
            "'.claude/skills/approve/index.js'",
            "run.memory.handled ? '.claude/skills/copy/index.js' : '.claude/skills/approve/index.js'",
        )
    )
    helper = install(approval_site.guarded(routine, copy, name="Approve"))
    helper.run(["A"])
    helper.change(policy={"actions": [{"script": ".claude/skills/copy/index.js", "name": "Approve", "key": "id"}]})
    assert states(helper.run(["A", "B"])) == ["refused", "sent"]


def test_a_released_item_stays_released_when_the_policy_changes(server, install, approval_site, site):
    site.pages["/log"] = {}
    twice = "async ({ id }) => { for (const n of '12') await fetch('/log', {method: 'POST', body: `id=${id}&n=${n}`}) }"
    helper = install(approval_site.package(files={"skills/approve/index.js": twice}))
    helper.run(["A"])
    helper.change(policy={"actions": [action := {"script": APPROVE, "key": "id", "writes": 2}]})
    assert server.cli("ledger", helper.id, "--release", "A").returncode == 0
    helper.change(policy={"actions": [action | {"max_per_run": 5}]})
    assert states(helper.run(["A"])) == ["sent"]


def test_what_a_script_sent_counts_for_an_action_that_is_keyed_by_its_page(install, approval_site):
    helper = install(approval_site.package())
    helper.run(["A"])
    helper.change(policy={"actions": [{"script": APPROVE, "key": "$page"}]})
    assert states(helper.run(["B"])) == ["refused"]


def test_a_read_covers_no_action_whose_body_is_longer_than_the_journal_keeps(drive, server, approval_site, site):
    body = "JSON.stringify({note: 'x'.repeat(3000), op: 'save'})"
    script = f"async () => fetch('/api', {{method: 'POST', body: {body}}}).then((r) => r.status, () => 'held')"
    helper = server.install(approval_site.guarded(None, {"skills/approve/index.js": script}))
    driver = drive(helper, policy={"reads": [{"url": f"{site.url}/api", "body": {"op": "save"}}]})
    driver.opens("<p>Page")
    driver.does("browser_run", file=APPROVE, params={"id": "A"})
    driver.evaluates(script)
    assert site.writes == []


def answered(body, status=200, **headers):
    kind = "text/html" if isinstance(body, str) else "application/json"
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    found = rejection_in(post("title=Hi"), Answer(status, "", httpx.Headers({"content-type": kind, **headers}), data))
    return found and found.kind


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ({"success": False}, "error"),
        ({"errcode": 40014, "errmsg": "invalid access_token"}, "error"),
        ({"data": None, "errors": [{"message": "No"}]}, "error"),
        ({"data": {"pay": {"userErrors": [{"message": "No"}]}}}, "error"),
        ({"code": 500, "msg": "系统异常"}, "error"),
        ({"status": "error"}, "error"),
        ([{"jsonrpc": "2.0", "error": {"code": -1}}], "error"),
        ({"success": 0}, "error"),
        ({"code": 500, "msg": "操作未成功"}, "error"),
        ({"code": 1}, "unclear"),
        ({"code": 20000, "message": "Saved"}, None),
        ({"success": True, "error": {"code": 0, "message": ""}}, None),
        ("<span class=text-danger>*</span><form><input name=title></form>", None),
        ("<p>Order placed. Choose a password</p><input type=password name=word>", None),
        ("<p class=errornote>Please correct this.</p><form><input name=title></form>", "error"),
        ("<form><input name=user><input type=password name=word>Log in</form>", "sign_in"),
        ({"code": 200, "error": None}, None),
        ({"errcode": 0, "errmsg": "ok"}, None),
        ({"code": 1, "msg": "操作成功"}, None),
        ({"id": 7, "status": 404, "errors": []}, None),
        ({"id": 7, "state": "failed"}, None),
        ({"status": "rejected"}, None),
        ("<p class=error hidden>No</p><a class=danger>Delete</a><form><input name=title></form>", None),
        ("<p class=success>Saved</p><p class=warning>Old version</p><form><input name=title></form>", None),
    ],
)
def test_what_an_answer_with_a_good_status_says(body, kind):
    assert answered(body) == kind


def test_a_redirect_to_the_sign_in_page_is_a_refusal():
    assert answered("", 302, location="/wp-login.php?next=/") == "sign_in"
    assert answered("", 302, location="/users/7/login-history") is None


def test_a_refusal_inside_a_200_fails_the_write_and_the_run(install, approval_site, site):
    site.pages["/approve"] = {"success": False, "message": "Over the limit"}
    run = install(approval_site.package()).run(["A"])
    assert run["status"] == "failed"
    assert "Over the limit" in run["writes"][0]["detail"]


def test_a_run_whose_writes_were_all_refused_has_not_succeeded(install, approval_site):
    run = install(approval_site.guarded(max_per_run=0)).run(["A"])
    assert run["status"] == "skipped"
    assert run["report"].startswith("**Writes, as Deskhand saw them: 1 refused**")
