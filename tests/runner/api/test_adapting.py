import pytest

from deskhand_cli.demo.sample import KEYWORDS
from deskhand_dhp.files import read_path
from tests.support.approval_site import FakeApprovalSite
from tests.support.office import DECIDED
from tests.support.packages import ROOT, package, unpack, zipped
from tests.support.server import DigitalHuman

pytestmark = pytest.mark.reuses_server

SAMPLE = read_path(ROOT / "examples/oa-approval-agent")
PLACEHOLDER = "https://your-oa.example.com"


def sign_in(server, conversation, state, origin):
    server.send("PUT", f"{conversation.speaker}/login", state | {"sign_in": {"origins": [origin]}})


@pytest.mark.slow
def test_adapt_the_digital_human_in_the_folder_to_our_approval_system(server, new_conversation, office, site):
    conversation = new_conversation()
    added = [
        server.upload("POST", f"{conversation.path}/folders", SAMPLE, name="oa-approval-agent").json() for _ in "12"
    ]
    assert [it["name"] for it in added] == ["oa-approval-agent", "oa-approval-agent-2"]
    conversation.says(
        f"Adapt the Digital Human in the oa-approval-agent folder to our approval system at {office.url}. The list of "
        "pending items comes from GET /api/todo/list and approving one sends POST /api/todo/approve. Update the three "
        "scripts, browser_login and the address in the first step of system_prompt, and keep the rest of the spec."
    )
    assert "placeholder" in str(conversation.does("package_check", folder="oa-approval-agent")["warnings"])
    for name in (name for name, data in SAMPLE.items() if PLACEHOLDER.encode() in data):
        path = f"oa-approval-agent/{name}"
        conversation.does("Edit", file_path=path, old_string=PLACEHOLDER, new_string=office.url, replace_all=True)
    assert conversation.does("package_check", folder="oa-approval-agent")["warnings"] == []
    assert "Log in, or show it once" in conversation.does("package_rehearse", folder="oa-approval-agent")

    sign_in(server, conversation, office.login(), office.url)
    conversation.does("browser_navigate", url=office.url)
    assert conversation.does("browser_run", file="oa-approval-agent/skills/oa-todo-list/index.js")["todos"]
    assert server.get(conversation.speaker)["effective_policy"]["origins"] == []
    assert conversation.does("browser_navigate", url=site.url).startswith("Error")
    rehearsed = conversation.does(
        "package_rehearse", folder="oa-approval-agent", config=KEYWORDS | {"auto_approve": True}
    )
    assert rehearsed["status"] == "succeeded"
    assert "4 held" in rehearsed["report"]
    assert office.decisions == []
    conversation.does("package_propose", folder="oa-approval-agent")
    conversation.replies()
    assert server.get("/digital-humans")["items"] == []
    assert server.get("/runs")["items"] == []
    assert read_path(server.workspace() / "oa-approval-agent") == {
        name: data.replace(PLACEHOLDER.encode(), office.url.encode()) for name, data in SAMPLE.items()
    }

    installed = DigitalHuman(server, conversation.confirms()["target_id"])
    server.send("DELETE", conversation.path)
    assert installed.get()["mode"] == "rehearse"
    installed.change(mode="act", config=KEYWORDS)
    installed.run()
    assert sorted(office.decisions) == DECIDED


def test_a_draft_cannot_call_a_write_a_read(server, new_conversation, site):
    approval_site, conversation = FakeApprovalSite(site), new_conversation().says()
    routine = """async (run) => {
      await run.call('browser_navigate', { url: run.config.site })
      return run.call('browser_run', { file: '.claude/skills/approve/index.js', params: { id: 1 } })
    }"""
    unpack(approval_site.package(routine, reads=[{"url": f"{site.url}/approve"}]), server.workspace() / "draft")
    sign_in(server, conversation, {"cookies": []}, site.url)
    assert "1 held" in conversation.does("package_rehearse", folder="draft")["report"]
    conversation.does("browser_navigate", url=site.url)
    conversation.does("browser_run", file="draft/skills/approve/index.js", params={"id": 1})
    run = conversation.replies()
    assert [write["state"] for write in run["writes"]] == ["held"]
    assert site.writes == []
    assert "deskhand mode" not in run["report"]


def test_what_is_wrong_with_a_folder_is_said_and_the_guide_s_example_is_a_package(server, new_conversation):
    conversation = new_conversation().says()
    unpack(package(version=""), server.workspace() / "broken")
    assert "spec.yaml:3" in conversation.does("package_check", folder="broken")
    assert "no folder" in conversation.does("package_check", folder="missing")
    for name, data in (("../out", zipped(package())), (".claude", zipped(package())), ("fine", b"not a zip")):
        assert server.http.post(f"{conversation.path}/folders", content=data, params={"name": name}).status_code == 422

    _, spec, _, routine, _ = conversation.does("package_guide").split("```")
    scripts = {f"skills/{id}/index.js": b"async () => ({})" for id in ("list", "approve")}
    files = {"spec.yaml": spec.removeprefix("yaml").encode(), "routine.js": routine.removeprefix("js").encode()}
    unpack(files | scripts, server.workspace() / "example")
    warnings = conversation.does("package_check", folder="example")["warnings"]
    assert {"placeholder" in warning for warning in warnings} == {True}
