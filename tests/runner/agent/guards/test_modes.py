import pytest

from tests.support.approval_site import states
from tests.support.packages import package

pytestmark = pytest.mark.reuses_server

AUTO = {"key": "auto", "label": "Auto", "type": "boolean", "default": True}
POST = "fetch('/api', { method: 'POST', body: JSON.stringify(%s) }).then((r) => r.status, (e) => e.message)"


def test_a_packages_switch_shows_the_mode(server):
    helper = server.install(package(config_schema=[AUTO], mode="act", deskhand={"act_when": "auto"}))

    def after(**change):
        changed = helper.change(**change)
        return changed["mode"], changed["config"]["auto"]

    assert after() == ("rehearse", False)
    assert after(config={"auto": True}) == ("act", True)
    assert after(mode="ask") == after(config={"auto": True}) == ("ask", True)
    assert after(config={"auto": "false"}) == ("rehearse", False)
    assert helper.try_change(mode="act", config={"auto": False}).status_code == 422


def test_a_package_cannot_loosen_its_own_guards(server):
    for block in ({"mode": "act"}, {"reads": [{"method": "POST", "url": "*"}]}):
        assert server.upload("POST", "/digital-humans", package(deskhand=block)).status_code == 422


def test_a_rehearsal_lists_what_it_held(server, approval_site, site):
    helper = server.install(approval_site.package())
    run = helper.run(["A"])
    assert run["status"] == "succeeded"
    assert states(run) == ["held"]
    assert site.writes == []
    assert helper.memory == {}
    assert f'held: `POST {site.url}/approve {{"id":"A","csrf":"••••••"}}`' in run["report"]
    assert f"deskhand mode {helper.id} act" in run["report"]


def test_a_rehearsal_does_not_make_the_real_run_skip_its_work(server, approval_site):
    helper = server.install(approval_site.package())
    helper.run(["A"])

    helper.change(mode="act")
    assert states(helper.run(["A"])) == ["sent"]
    assert approval_site.approved == ["A"]
    assert helper.memory == {"handled": ["A"]}


def test_what_a_report_only_package_adds_to_lists_is_forgotten_when_it_starts_to_act(server):
    marks = (
        "async (run) => run.call('memory_update', { append: { seen: [run.trigger.input] }, increment: { runs: 1 } })"
    )
    helper = server.install(package(marks, config_schema=[AUTO], deskhand={"act_when": "auto"}))
    server.send("PATCH", f"{helper.path}/memory", {"set": {"seen": ["by the owner"]}})
    helper.run("A"), helper.run("B")
    assert helper.memory == {"seen": ["by the owner", "A", "B"], "runs": 2}
    helper.change(config={"auto": True})
    assert helper.memory == {"seen": ["by the owner"], "runs": 2}


@pytest.mark.parametrize("mode", ["rehearse", "ask"])
@pytest.mark.slow
def test_background_traffic_is_held_silently(drive, site, mode):
    driver = drive(mode=mode)
    driver.opens("""<button>Nothing</button><script>
      const beat = (path) => fetch(path, { method: 'POST' }).catch(() => { window.beats = (window.beats ?? 0) + 1 })
      navigator.sendBeacon('/loaded'); setInterval(() => beat('/beat'), 20); setTimeout(() => beat('/late'), 400)
    </script>""")
    driver.evaluates("new Promise((resolve) => setTimeout(resolve, 600))")
    driver.does("browser_click", uid=driver.uid("Nothing"))
    assert int(driver.evaluates("beats")) > 5
    driver.does("memory_update", set={"kept": True})
    run = driver.ends()
    assert run["status"] == "succeeded"
    assert run["writes"] == []
    assert run["report"] == "All done."
    assert site.writes == []
    assert sorted(write["url"].rpartition("/")[2] for write in run["background"]) == ["beat", "late", "loaded"]
    assert driver.digital_human.memory == {"kept": True}


def test_a_held_write_is_visible_to_the_model_even_if_it_comes_late(driver, site):
    driver.opens("<p>Page")
    assert "did not leave" in driver.evaluates("() => { navigator.sendBeacon('/quiet'); return 'fine' }")
    driver.evaluates("() => { setTimeout(() => fetch('/late', { method: 'DELETE' }), 200) }")
    assert "/late did not leave" in driver.does("browser_wait", timeout=800)
    driver.does("memory_update", set={"done": True})
    assert driver.does("memory_read", field="done") == "true"
    assert states(driver.ends()) == ["held", "held"]
    assert driver.digital_human.memory == {}
    assert site.writes == []


def test_marking_a_request_as_a_read_lets_that_operation_through_and_no_other(driver, server, site):
    site.pages["/api"] = {}
    driver.opens("<p>Page")
    driver.evaluates(POST % "{ op: 'search', page: 1 }")
    [held] = server.get(f"/runs/{driver.run['id']}")["writes"]
    assert server.cli("allow", held["id"]).returncode == 0

    assert driver.evaluates(POST % "{ op: 'search', page: 2 }") == "200"
    assert "did not leave" in driver.evaluates(POST % "{ op: 'approve', page: 2 }")
    assert [request.json for request in site.writes] == [{"op": "search", "page": 2}]


def test_a_stricter_mode_holds_at_once(drive, site):
    site.pages["/api"] = {}
    driver = drive(mode="act")
    driver.opens("<p>Page")
    assert driver.evaluates(POST % "1") == "200"
    driver.digital_human.change(mode="rehearse")
    assert "did not leave" in driver.evaluates(POST % "2")
    assert len(site.writes) == 1


def test_a_looser_mode_waits_for_the_next_run(drive, site):
    site.pages["/api"] = {}
    driver = drive(mode="rehearse")
    driver.digital_human.change(mode="act")
    driver.opens("<p>Page")
    assert "did not leave" in driver.evaluates(POST % "3")
    assert site.writes == []


def test_in_ask_a_routines_step_is_redone_for_it(server, install, approval_site):
    assert install(approval_site.package(), "ask").run(["A"])["status"] == "waiting"
    run = server.answer(choice="Yes")
    assert run["status"] == "succeeded"
    assert states(run) == ["sent"]
    assert approval_site.approved == ["A"]


@pytest.mark.both_databases
def test_in_ask_an_action_is_asked_about_before_its_call(server, install, approval_site, site):
    install(approval_site.guarded(), "ask").run(["A", "B"])
    assert (
        server.questions()[0]["text"]
        == 'May it do this? `Approve: A`\n\n- `.claude/skills/approve/index.js {"id":"A"}`'
    )
    assert site.writes == []
    server.restart()
    assert server.answer(choice="Yes")["status"] == "waiting"
    run = server.answer(text="Perhaps, if it is cheap")
    assert run["status"] == "succeeded"
    assert states(run) == ["verified", "refused"]
    assert approval_site.approved == ["A"]


def test_tools_that_the_owner_took_away_are_neither_offered_nor_run(drive, model, server):
    driver = drive(tools_off=["files", "browser", "web"])
    offered = [tool["function"]["name"] for tool in model.requests[0].json["tools"]]
    assert offered == ["memory_read", "memory_update", "notify_channel", "report_to_user"]
    assert "taken Write away" in driver.does("mcp__any__Write", file_path="a", content="")
    assert not (server.workspace() / "a").exists()


def test_a_request_whose_body_no_rule_can_read_is_not_marked_in_one_step(driver, server):
    driver.opens("<p>Page")
    driver.evaluates(POST % "[{ op: 'search' }]")
    assert server.http.post(f"/writes/{driver.ends()['writes'][0]['id']}/mark-as-read").status_code == 409
