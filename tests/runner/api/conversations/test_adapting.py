import pytest

from deskhand_cli.demo.sample import KEYWORDS
from deskhand_dhp.files import read_path
from tests.support.desk import Desk
from tests.support.office import DECIDED
from tests.support.packages import ROOT, package, unpack, zipped
from tests.support.server import DigitalHuman

pytestmark = pytest.mark.reuses_server

SAMPLE = read_path(ROOT / "examples/oa-approval-agent")
PLACEHOLDER = "https://your-oa.example.com"


def sign_in(server, talk, state, origin):
    server.send("PUT", f"{talk.speaker}/login", state | {"sign_in": {"origins": [origin]}})


def test_adapt_the_digital_human_in_the_folder_to_our_approval_system(server, converse, office, site):
    talk = converse()
    added = [server.upload("POST", f"{talk.path}/folders", SAMPLE, name="oa-approval-agent").json() for _ in "12"]
    assert [it["name"] for it in added] == ["oa-approval-agent", "oa-approval-agent-2"]
    talk.says(
        f"Adapt the Digital Human in the oa-approval-agent folder to our approval system at {office.url}. The list of "
        "pending items comes from GET /api/todo/list and approving one sends POST /api/todo/approve. Update the three "
        "scripts, browser_login and the address in the first step of system_prompt, and keep the rest of the spec."
    )
    assert "placeholder" in str(talk.does("package_check", folder="oa-approval-agent")["warnings"])
    for name in (name for name, data in SAMPLE.items() if PLACEHOLDER.encode() in data):
        path = f"oa-approval-agent/{name}"
        talk.does("Edit", file_path=path, old_string=PLACEHOLDER, new_string=office.url, replace_all=True)
    assert talk.does("package_check", folder="oa-approval-agent")["warnings"] == []
    assert "Log in, or show it once" in talk.does("package_rehearse", folder="oa-approval-agent")

    sign_in(server, talk, office.login(), office.url)
    talk.does("browser_navigate", url=office.url)
    assert talk.does("browser_run", file="oa-approval-agent/skills/oa-todo-list/index.js")["todos"]
    assert server.get(talk.speaker)["effective_policy"]["origins"] == []
    assert talk.does("browser_navigate", url=site.url).startswith("Error")
    rehearsed = talk.does("package_rehearse", folder="oa-approval-agent", config=KEYWORDS | {"auto_approve": True})
    assert (rehearsed["status"], "4 held" in rehearsed["report"], office.decisions) == ("succeeded", True, [])
    talk.does("package_propose", folder="oa-approval-agent")
    talk.replies()
    assert (server.get("/digital-humans")["items"], server.get("/runs")["items"]) == ([], [])
    assert read_path(server.workspace() / "oa-approval-agent") == {
        name: data.replace(PLACEHOLDER.encode(), office.url.encode()) for name, data in SAMPLE.items()
    }

    installed = DigitalHuman(server, talk.confirms()["target_id"])
    server.send("DELETE", talk.path)
    assert installed.get()["mode"] == "rehearse"
    installed.change(mode="act", config=KEYWORDS)
    installed.run()
    assert sorted(office.decisions) == DECIDED


def test_a_draft_cannot_call_a_write_a_read(server, converse, site):
    desk, talk = Desk(site), converse().says()
    routine = """async (run) => {
      await run.call('browser_navigate', { url: run.config.site })
      return run.call('browser_run', { file: '.claude/skills/approve/index.js', params: { id: 1 } })
    }"""
    unpack(desk.package(routine, reads=[{"url": f"{site.url}/approve"}]), server.workspace() / "draft")
    sign_in(server, talk, {"cookies": []}, site.url)
    assert "1 held" in talk.does("package_rehearse", folder="draft")["report"]
    talk.does("browser_navigate", url=site.url)
    talk.does("browser_run", file="draft/skills/approve/index.js", params={"id": 1})
    run = talk.replies()
    assert ([write["state"] for write in run["writes"]], site.writes) == (["held"], [])
    assert "deskhand mode" not in run["report"]


def test_what_is_wrong_with_a_folder_is_said_and_the_guide_s_example_is_a_package(server, converse):
    talk = converse().says()
    unpack(package(version=""), server.workspace() / "broken")
    assert "spec.yaml:3" in talk.does("package_check", folder="broken")
    assert "no folder" in talk.does("package_check", folder="missing")
    for name, data in (("../out", zipped(package())), (".claude", zipped(package())), ("fine", b"not a zip")):
        assert server.http.post(f"{talk.path}/folders", content=data, params={"name": name}).status_code == 422

    _, spec, _, routine, _ = talk.does("package_guide").split("```")
    scripts = {f"skills/{id}/index.js": b"async () => ({})" for id in ("list", "approve")}
    files = {"spec.yaml": spec.removeprefix("yaml").encode(), "routine.js": routine.removeprefix("js").encode()}
    unpack(files | scripts, server.workspace() / "example")
    assert all("placeholder" in warning for warning in talk.does("package_check", folder="example")["warnings"])
