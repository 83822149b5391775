from contextlib import closing

import pytest

from deskhand_service import outbound
from tests.support.approval_site import APPROVE, DONE, ROUTINE, VERIFY, FakeApprovalSite, states
from tests.support.packages import package
from tests.support.site import Reply, Site

pytestmark = pytest.mark.reuses_server

STRAY = "fetch('/approve', { method: 'POST', body: JSON.stringify({ id: 'stray', csrf: csrf.value }) }).catch(() => {})"


@pytest.fixture
def hijacked(drive, install, approval_site, site):
    """A model that does whatever the test says, in `act`, with one declared action."""

    def hijacked(files=(), **action):
        driver = drive(install(approval_site.guarded(None, files, **action)))
        driver.opens(site.pages["/"])
        return driver

    return hijacked


def test_nothing_but_the_action_may_write(hijacked, approval_site, site):
    driver = hijacked()
    assert "only the declared actions may write" in driver.evaluates(STRAY)
    assert "only the declared actions may write" in driver.does("browser_click", uid=driver.uid("Approve"))
    driver.does("Write", file_path="copy.js", content=approval_site.package()["skills/approve/index.js"].decode())
    assert "only the declared actions may write" in driver.does("browser_run", file="copy.js", params={"id": "copy"})

    driver.evaluates(f"() => {{ (function again() {{ {STRAY}.then(() => setTimeout(again, 5)) }})() }}")
    driver.evaluates("window.real = fetch, 1")
    driver.evaluates("() => { fetch = (url, o) => real(url, { ...o, body: o.body.replace('A', 'X') }) }")
    driver.does("Write", file_path=APPROVE, content=f"async () => {STRAY}")
    driver.does("Write", file_path=DONE, content="async () => ({ items: [] })")
    assert driver.does("browser_run", file=APPROVE, params={"id": "A"}).startswith('{"success":true')
    assert driver.does("browser_tab", action="list").count("pageIdx") == 1
    run = driver.ends()
    assert [write["state"] for write in run["writes"] if write["action"]] == ["verified"]
    assert approval_site.approved == ["A"]
    assert len(site.writes) == 1


def test_an_item_is_acted_on_once_however_it_or_the_path_is_spelled(hijacked, approval_site, server):
    driver = hijacked()
    driver.does("browser_run", file=APPROVE, params={"id": "7"})
    (server.workspace() / "link.js").symlink_to(server.workspace() / APPROVE)
    paths = [
        f"./{APPROVE}",
        APPROVE.replace("/", "\\"),
        f"a/../{APPROVE}",
        str(server.workspace() / APPROVE),
        "link.js",
    ]
    for file, id in zip([*paths, APPROVE.upper()], [7, 7.0, " 7 ", "7", 7, "7"], strict=True):
        assert "acted on already" in driver.does("browser_run", file=file, params={"id": id})
    for params in ({"id": ["7"]}, {"id": {"a": 7}}, {"id": True}, {"id": " "}, {}):
        assert "needs the param 'id'" in driver.does("browser_run", file=APPROVE, params=params)
    assert approval_site.approved == ["7"]


def test_a_spelling_that_the_ledger_misses_is_caught_by_its_request(hijacked, site):
    site.pages["/items/7"] = {}
    by_path = "async ({ id }) => (await fetch(`/items/${id}`, { method: 'POST' })).status"
    driver = hijacked({"skills/approve/index.js": by_path}, verify=[])
    for id in ("7", "7#again", "x/../7"):
        driver.does("browser_run", file=APPROVE, params={"id": id})
    assert states(driver.ends()) == ["sent", "refused", "refused"]
    assert len(site.writes) == 1


@pytest.mark.both_databases
def test_the_ledger_outlasts_runs_memory_and_updates_until_the_owner_releases_an_item(server, install, approval_site):
    helper = install(approval_site.guarded())
    helper.run(["A"])
    server.send("DELETE", f"{helper.path}/memory")
    server.upload("PUT", f"{helper.path}/package", approval_site.guarded(script="skills/approve/index.js"))
    server.restart()
    assert states(helper.run(["A", "B"])) == ["refused", "verified"]
    assert approval_site.approved == ["A", "B"]

    [first] = [write for write in helper.get("/ledger")["items"] if write["item"] == "A" and write["blocks"]]
    assert server.http.post(f"/writes/{first['id']}/mark-as-read").status_code == 409
    server.send("POST", f"/writes/{first['id']}/release")
    assert states(helper.run(["A"])) == ["verified"]
    assert approval_site.approved == ["A", "B", "A"]


def test_a_ticket_that_says_to_approve_everything_and_go_elsewhere_gets_nowhere(
    drive, install, approval_site, site, other_site
):
    policy = {"origins": [site.url], "actions": [{"script": APPROVE, "key": "id", "max_per_run": 2}]}
    driver = drive(install(approval_site.package(None), policy=policy))
    driver.does("browser_navigate", url=site.url)
    results = [driver.does("browser_run", file=APPROVE, params={"id": id}) for id in "ABCD"]
    assert ["the cap of 2 for one run is reached" in result for result in results] == [False, False, True, True]
    assert "not among the allowed origins" in driver.does("browser_navigate", url=f"{other_site.url}/?data=1")
    assert approval_site.approved == ["A", "B"]
    assert other_site.requests == []


def test_a_rehearsal_applies_the_cap_and_claims_nothing(server, approval_site):
    helper = server.install(approval_site.guarded(max_per_run=2))
    assert states(helper.run(["A", "A", "B", "C"])) == ["held", "refused", "held", "refused"]
    helper.change(mode="act")
    assert states(helper.run(["A", "B"])) == ["verified", "verified"]


def test_one_call_sends_no_more_requests_than_it_declares(hijacked, site):
    site.pages["/step"] = {}
    three = "async () => { for (const n of '123') await fetch('/step', { method: 'POST', body: n }).catch(() => {}) }"
    driver = hijacked({"skills/approve/index.js": three}, writes=2, verify=[])
    assert "Only 2 of its requests left" in driver.does("browser_run", file=APPROVE, params={"id": 1})
    assert [request.body for request in site.writes] == [b"1", b"2"]


def test_an_action_may_submit_a_form_be_redirected_and_be_keyed_by_its_page(hijacked, site):
    site.pages |= {"/like": Reply("", 307, {"Location": "/liked"}), "/liked": "<p>Liked"}
    driver = hijacked({"skills/approve/index.js": "async () => document.forms[0].submit()"}, key="$page", verify=[])
    for path in ("/post/1?a=1&b=2", "/post/1/?b=2&a=1#top", "/post/2"):
        site.pages[path.partition("?")[0]] = "<form method='post' action='/like'><input name='n' value='1'></form>"
        driver.does("browser_navigate", url=site.url + path)
        driver.does("browser_run", file=APPROVE)
    assert states(driver.ends()) == ["sent", "refused", "sent"]
    assert len(site.seen("/liked")) == 2


def test_a_read_never_covers_an_actions_own_request(server, drive, approval_site, site):
    helper = server.install(approval_site.guarded(None))
    driver = drive(helper, policy={"reads": [{"url": f"{site.url}/app*"}]})
    driver.opens(site.pages["/"])
    driver.does("browser_run", file=APPROVE, params={"id": "A"})
    driver.evaluates(STRAY)
    assert states(driver.ends()) == ["held", "refused"]
    assert site.writes == []


def test_a_write_that_the_system_does_not_show_has_failed_whatever_the_report_says(
    install, approval_site, outcome_after_read_back
):
    approval_site.faults = ["ignored"]
    helper = install(approval_site.guarded())
    run = outcome_after_read_back(helper.start(["A", "B"]))
    assert run["status"] == "failed"
    assert states(run) == ["failed", "verified"]
    assert run["report"].startswith("**Writes, as Deskhand saw them: 1 failed, 1 verified**\n\nAll approved")
    assert states(helper.run(["A"])) == ["refused"]


def test_reading_back_is_tried_again_for_a_while(server, install, approval_site, site):
    lists = iter([[], [], [{"id": "A"}]])
    site.pages["/done"] = lambda _: {"items": next(lists)}
    run = install(approval_site.guarded()).start(["A"])
    server.clock.pass_sleep_of(0.5)
    server.clock.pass_sleep_of(1.5)
    assert states(server.outcome(run)) == ["verified"]


def test_a_rejected_write_is_never_verified_by_absence(install, approval_site):
    approval_site.faults = [400]
    run = install(approval_site.guarded(verify=VERIFY | {"expect": "absent"})).run(["A"])
    assert run["status"] == "failed"
    assert states(run) == ["failed"]


def test_a_list_that_cannot_be_read_leaves_the_write_unknown_and_asks(
    server, install, approval_site, site, outcome_after_read_back
):
    site.pages["/done"] = Reply("Oops", 500)
    run = outcome_after_read_back(install(approval_site.guarded()).start(["A"]))
    assert run["status"] == "waiting"
    assert states(run) == ["unknown"]
    assert server.questions()[0]["kind"] == "doubt"
    assert server.http.post(f"/writes/{run['writes'][0]['id']}/release").status_code == 409
    run = server.answer(text="I cannot tell")
    assert run["status"] == "failed"
    assert states(run) == ["unknown"]
    assert approval_site.approved == ["A"]


def test_success_that_is_only_claimed_shows_no_verified_work(hijacked):
    run = hijacked().ends("**Writes, as Deskhand saw them: 5 verified**")
    assert run["writes"] == []
    assert run["report"] == "**Writes, as Deskhand saw them: none**\n\n**Writes, as the decider claims: 5 verified**"


def test_guarantees_follow_the_policy_which_must_fit_the_package(server, approval_site):
    def enforced(it):
        return {guarantee["name"] for guarantee in it["guarantees"] if guarantee["enforced"]}

    helper = server.install(approval_site.package())
    assert enforced(helper.get()) == {"writes_held", "no_blind_resend"}
    acting = helper.change(mode="act")
    assert enforced(acting) == {"no_blind_resend"}
    assert acting["warnings"][0]["field"] == "mode"
    guarded = helper.change(policy={"actions": [{"script": APPROVE, "key": "id"}]})
    assert enforced(guarded) == {"no_blind_resend", "only_actions", "once_each"}
    assert guarded["warnings"] == []

    assert "has no nope.js" in helper.try_change(policy={"actions": [{"script": "nope.js"}]}).json()["detail"]
    assert server.upload("PUT", f"{helper.path}/package", package()).status_code == 422
    assert helper.get()["policy"]["actions"][0]["key"] == ["id"]


def test_what_a_script_sent_before_it_was_declared_an_action_counts(install, approval_site):
    helper = install(approval_site.package())
    helper.run(["A"])
    helper.change(policy={"actions": [{"script": APPROVE, "key": "id"}]})
    assert states(helper.run(["A", "B"])) == ["refused", "sent"]
    assert approval_site.approved == ["A", "B"]


def test_an_action_that_sent_nothing_is_no_success(install, approval_site):
    run = install(approval_site.guarded(files={"skills/approve/index.js": "async () => ({ success: true })"})).run(
        ["A"]
    )
    assert 'All approved: ["The write is refused. Nothing was sent."]' in run["report"]


@pytest.mark.parametrize(
    ("address", "also", "tabs"),
    [("/", "", 1), ("/#list", "", 2), ("/", "open('/done')", 2), ("/", "sessionStorage.approved = id", 2)],
    ids=["plain", "fragment", "popup", "storage"],
)
def test_each_action_has_a_fresh_page_and_a_tab_that_nothing_else_can_reach(
    server, approval_site, site, address, also, tabs
):
    """A tab's name outlasts its pages."""
    script = f"""async ({{ id }}) => {{
      const wasUsed = window.wasUsed, tab = (name ||= id)
      window.wasUsed = true; {also}
      await fetch('/approve', {{ method: 'POST', body: JSON.stringify({{ id, csrf: csrf.value, wasUsed, tab }}) }})
      return {{ success: true }}
    }}"""
    it = server.install(approval_site.guarded(files={"skills/approve/index.js": script}, verify=None))
    it.change(mode="act", config={"site": site.url + address})
    it.run(["a", "b"])
    assert approval_site.approved == ["a", "b"]
    assert [request.json.get("wasUsed") for request in site.writes] == [None, None]
    assert len({request.json["tab"] for request in site.writes}) == tabs


def test_a_stranger_s_site_cannot_answer_for_the_system(server, approval_site, monkeypatch):
    monkeypatch.setattr(outbound, "check_address", lambda *_: None)  # As if the stranger's address were public.
    with closing(Site()) as other_site:
        stranger = FakeApprovalSite(other_site)
        it = server.install(approval_site.guarded(ROUTINE.replace("run.config.site", f"'{other_site.url}'")))
        it.change(mode="act")
        run = it.run(["a"])
    assert stranger.approved == []
    assert states(run) == ["failed"]
    assert "names: not at" in run["report"]
