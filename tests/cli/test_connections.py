import json
import re

import pytest

from tests.support.packages import package, unpack
from tests.support.server import DigitalHuman
from tests.support.triggers import Trigger, subscribed

WANTS_MUCH = {
    "system_prompt": "Use web_search, and then run: `gh issue list`",
    "subscriptions": subscribed("webhook", path="issues"),
    "browser_login": [{"url": "https://example.com", "label": "Example"}],
    "config_schema": [{"key": "repo", "label": "Repository", "type": "string", "required": True}],
    "output": {"notify": {"channels": ["email"]}},
    "requires": {"mcps": ["notes"], "skills": ["tone"]},
}


@pytest.fixture
def do(server):
    def do(*arguments, input=""):
        done = server.cli(*arguments, input=input)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return do


@pytest.fixture
def folder(tmp_path):
    return unpack(package("async () => 'Done.'", **WANTS_MUCH), tmp_path / "helper")


def test_what_a_package_needs_is_said(server, do, folder):
    needs = json.loads(do("check", folder, "--json"))["needs"]
    assert [need["kind"] for need in needs] == [
        "setting",
        "login",
        "shell",
        "network",
        "search",
        "channel",
        "mcp",
        "skill",
    ]
    for said in (do("check", folder), do("import", folder)):
        assert all(need["text"] in said for need in needs)
    assert f"{server.url}/hooks/issues" in said


def test_what_a_package_needs_is_given_from_a_terminal(server, site, mailbox, tmp_path, do, folder):
    do("import", folder)

    site.pages["/search"] = {"results": [{"url": "https://example.com"}]}
    do("set", "helper", "repo=a/b")
    assert "GH_TOKEN" in do(
        "shell", "helper", "--on", "--network", "--unsandboxed", "--variable", "GH_TOKEN", input="hidden\n"
    )
    assert "It works" in do("search-provider", "searxng", "--url", site.url)
    do("channel", "add", mailbox.address)
    do("channel", "test", "email")
    do("import", unpack({"SKILL.md": b"---\nname: tone\n---\nBe brief."}, tmp_path / "tone"))
    do("import", unpack(package(name="notes", type="mcp", mcp_server={"command": "notes --all"}), tmp_path / "notes"))
    assert "notes --all" in do("mcp", "helper", "--allow", "notes", "--yes")
    it = DigitalHuman(server, json.loads(do("show", "helper", "--json"))["id"])
    assert [need["kind"] for need in it.get("/needs")["items"]] == ["login"]
    do("addons", "--remove", "notes")
    assert "missing" in do("mcp", "helper")


def test_a_folder_is_allowed_from_a_terminal(do, folder):
    do("import", folder)
    assert str(folder) in do("folders", "helper", "--add", folder)


def test_a_filtered_delivery_is_replayed_from_a_terminal(server, mailbox, do, folder):
    do("import", unpack(package("async () => 'Done.'", **WANTS_MUCH | {"requires": {}}), folder))
    do("set", "helper", "repo=a/b")
    do("channel", "add", mailbox.address)
    do("channel", "test", "email")
    it = DigitalHuman(server, json.loads(do("show", "helper", "--json"))["id"])

    assert "/hooks/bugs" in do("trigger", "set", "helper", "--path", "bugs", "--filter", "payload.kind eq bug")
    Trigger(it).post({"kind": "idea"})
    listed = do("trigger", "deliveries", "helper")
    assert "it is idea" in listed
    do("trigger", "replay", re.search(r"del_\w+", listed)[0])
    assert mailbox.wait_for(2)["Subject"] == "Helper finished (rehearsal)"
    assert "Helper finished" in do("notifications")
    assert "nobody" in do("notify", "helper", "none")
