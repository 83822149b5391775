import subprocess
import sys

import pytest

from deskhand_runner.platform.sandbox import has_sandbox
from tests.support.packages import REPORTS, ROOT, package
from tests.support.processes import answers, free_port
from tests.support.waiting import eventually

SERVER = ROOT / "tests/support/notes_mcp_server.py"
KEY = {"key": "api_key", "label": "Key", "type": "string", "required": True}
REQUIRES = {"mcps": ["notes"]}
GUIDE = (
    b"\xef\xbb\xbf---\r\nname: tone\r\ndescription: Use when: writing to customers\r\n---\r\nBe brief $ARGUMENTS.\r\n"
)


def notes_package(version="1.0", **server):
    files = {"server.py": SERVER.read_text()}
    return package(None, files, name="notes", version=version, type="mcp", mcp_server=server, config_schema=[KEY])


def allow(it):
    [wanted] = it.get("/mcp-servers")["items"]
    it.owner.send("PUT", f"{it.path}/mcp-servers/notes", {"digest": wanted["digest"], "config": {"api_key": "k3y-k3y"}})


def offered(model):
    return {it["function"]["name"]: it["function"]["description"] for it in model.requests[-1].json["tools"]}


def test_a_skill_is_offered_by_its_description_and_loaded_on_demand(server, model, drive):
    it = server.install(package(requires={"skills": ["tone"]}))
    assert [need["text"] for need in it.get("/needs")["items"]] == ["the skill tone"]
    addon = server.upload("POST", "/addons", {"tone/SKILL.md": GUIDE, "tone/words.txt": b"Kindly"}).json()
    assert it.get("/needs")["items"] == []
    run = drive(it)
    assert "Use when: writing to customers" in offered(model)["Skill"]
    assert b"Be brief" not in model.requests[-1].body
    assert "Be brief today." in run.does("Skill", skill="tone", args="today")
    assert "Kindly" in run.does("Read", file_path=".claude/skills/tone/words.txt")
    server.send("DELETE", f"/addons/{addon['id']}")
    assert "Error" in run.does("Skill", skill="tone")


@pytest.mark.reuses_server
def test_a_bundled_server_needs_consent_to_its_files_and_its_writes_are_guarded(server, model, drive, tmp_path):
    def bundling(version):
        start = {
            "command": sys.executable,
            "args": ["server.py", str(notes)],
            "env": {"NOTES_KEY": "{{config.api_key}}"},
        }
        files = {f"mcps/notes/{name}": data for name, data in notes_package(version, **start).items()}
        return package(None, files, requires={"mcps": [{"id": "notes", "bundled": True}]})

    notes = tmp_path / "notes.txt"
    allow(it := server.install(bundling("1.0")))
    run = drive(it)
    assert run.does("mcp__notes__read_notes") == "None."
    assert "rehearsal" in run.does("add_note", text="Rehearsed.")
    seen = run.does("mcp__notes__look_around", path=str(server.data))
    assert seen.endswith("•••••• None")
    assert seen.startswith("['workspaces']") == has_sandbox()
    assert [write["state"] for write in run.ends()["writes"]] == ["held"]

    it.update(bundling("1.1"))
    assert [need["text"] for need in it.get("/needs")["items"]] == ["your consent to the MCP server notes"]
    allow(it)
    run = drive(it, mode="act")
    question = run.is_asked("mcp__notes__add_note", text="Once.", then_die=True)
    assert "Do not repeat it" in run.gets_answer(question["choices"][0])
    assert notes.read_text() == "Once."


def test_a_server_over_http_is_given_only_to_those_that_require_it(server, model, drive, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    server.upload(
        "POST", "/addons", notes_package(transport="streamable-http", command=f"{url}/mcp")
    ).raise_for_status()
    allow(it := server.install(package(requires=REQUIRES)))
    assert "The MCP server 'notes' did not start" in it.run()["reason"]

    command = [sys.executable, SERVER, tmp_path / "notes.txt", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: answers(url))
            run = drive(it, mode="act")
            assert run.does("mcp__notes__add_note", text="One.") == "Added."
            server.send("DELETE", f"{it.path}/mcp-servers/notes")
            assert "withdrawn" in run.does("mcp__notes__read_notes")
            assert [write["state"] for write in run.ends()["writes"]] == ["sent"]
            drive(server.install(package(), name="Other"))
            assert not any(name.startswith("mcp__") for name in offered(model))
        finally:
            process.kill()


@pytest.mark.reuses_server
@pytest.mark.parametrize("is_installed", [False, True])
def test_no_run_starts_without_a_server_that_it_requires(server, is_installed):
    if is_installed:
        server.upload("POST", "/addons", notes_package(command="notes")).raise_for_status()
    refused = server.http.post(f"{server.install(package(REPORTS, requires=REQUIRES)).path}/runs", json={})
    assert refused.status_code == 409
    assert "lack your consent: notes" in refused.json()["detail"]


@pytest.mark.reuses_server
def test_a_run_fails_if_its_server_has_changed_since_the_consent(server):
    server.upload("POST", "/addons", notes_package(command="notes")).raise_for_status()
    allow(it := server.install(package(REPORTS, requires=REQUIRES)))
    server.upload("POST", "/addons", notes_package("1.1", command="notes")).raise_for_status()
    run = it.run()
    assert run["status"] == "failed"
    assert "lack your consent: notes" in run["reason"]
