import pytest
from playwright.sync_api import expect

from deskhand_cli.demo.sample import adapted_sample
from tests.support.console import Session, follow, press, words_in
from tests.support.packages import package, unpack, zipped

BROKEN = b"name: Helper\nversion: '1.0'\nauthor: Me\ndescription: Helps.\ntype: robot\nsystem_prompt: Help.\n"


def drop(page, path):
    devtools = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})


def test_an_error_points_at_its_line_and_the_mended_folder_can_be_dropped(page, server, tmp_path):
    page.goto("/new")
    drop(page, unpack({"spec.yaml": BROKEN}, tmp_path / "helper"))
    expect(page.get_by_role("alert")).to_contain_text("spec.yaml:5")
    expect(page.locator("mark")).to_contain_text("type: robot")
    assert server.get("/digital-humans")["items"] == []

    drop(page, unpack(adapted_sample("http://127.0.0.1:9") | {".DS_Store": b"\0"}, tmp_path / "helper"))
    expect(page.locator("h1")).to_have_text("OA Approval Agent")
    assert (server.workspace() / ".claude/skills/oa-approve/index.js").exists()


def test_a_package_that_is_installed_already_is_asked_about(page, server):
    helper = server.install()
    page.goto("/new")
    archive = {"name": "助手.dhpkg", "mimeType": "", "buffer": zipped(package(version="1.1"))}
    page.get_by_label("Choose a file").set_input_files(archive)
    press(page, "Update Helper to 1.1")
    expect(page.locator(".toast")).to_contain_text("Updated")
    [it] = server.get("/digital-humans")["items"]
    assert it["id"] == helper.id
    assert it["package"]["version"] == "1.1"


def test_one_is_written_in_a_form_with_its_schedule(page, server):
    page.goto("/new")
    follow(page, "Write one")
    page.get_by_label("Name", exact=True).fill("2027")
    page.get_by_label("Instructions").fill("Read the tickets:\n  - never close one\n# Report")
    page.get_by_label("By time").check()
    for day in ("Mon", "Sat", "Sun"):
        page.get_by_label(day, exact=True).uncheck()
    expect(page.locator(".due time").first).to_have_text("Tomorrow 09:00")
    press(page, "Create")
    expect(page.locator("h1")).to_have_text("2027")
    [it] = server.get("/digital-humans")["items"]
    assert it["mode"] == "rehearse"
    assert it["schedules"][0]["cron"] == "0 9 * * 2,3,4,5"


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.zip", b"PK\x03\x04 cut short", "zip"),
        ("spec.yaml", b"", "spec.yaml"),
        ("a.yaml", b"name: [\nversion: 1", "starts on line 1"),
        ("../spec.yaml", BROKEN, ".."),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(server, name, data, said):
    with Session(server, "owner-token") as session:
        reply = session.submit("/new/import", [("files", (name, data))])
    assert reply.status_code == 422, reply.text
    assert said in words_in(reply), reply.text
