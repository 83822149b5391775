"""Packages that we did not write. Their sites are never visited: the model calls no tool that would."""

import json
import re
from datetime import datetime

import pytest
import yaml

from deskhand_runner.platform.tools import canonical_name
from tests.support.model import call, opening_of, report
from tests.support.server import DigitalHuman
from tests.support.store import REAL_SPECS, with_stub_scripts
from tests.support.triggers import Trigger
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not REAL_SPECS, reason="DHP_SPECS names no folder of specs")

TOOL = r"\b(?:browser_\w+|web_search|WebFetch|notify_channel|report_to_user|mcp__[\w-]+|Bash|Glob|Grep|Skill)\b"
EXAMPLES = {"number": 1, "boolean": True, "url": "https://example.com/"}


@pytest.mark.thorough
def test_each_imports_whole_and_is_started_by_its_own_trigger(server, model, tmp_path):
    model.rule = lambda _: report()
    for path in REAL_SPECS:
        spec, asked = yaml.safe_load(path.read_bytes()), len(model.requests)
        imported = server.upload("POST", "/digital-humans", with_stub_scripts(path)).json()
        assert [it for it in imported["warnings"] if not it["message"].startswith("is required")] == [], path.name
        it = DigitalHuman(server, imported["id"])
        required = [s for s in spec.get("config_schema", []) if s.get("required") and "default" not in s]
        config = {setting["key"]: EXAMPLES.get(setting["type"], str(tmp_path / "source")) for setting in required}
        (tmp_path / "source").mkdir(exist_ok=True)
        it.change(config=config, shell={"unsandboxed": True}, folders=[{"path": str(tmp_path / "source")}])

        [kind] = [subscription["source"]["type"] for subscription in spec["subscriptions"]] or ["manual"]
        if kind == "schedule":
            server.clock.set(datetime.fromisoformat(eventually(lambda it=it: it.get()["next_due"])[0]))
        elif kind == "webhook":
            Trigger(it).post({"action": "opened"})
        elif kind == "file":
            Trigger(it).until_it_works()
            (tmp_path / "source" / "main.py").write_text("pass")
        else:
            it.start()
        assert [(run["trigger"]["type"], run["status"]) for run in it.finished_runs(1)] == [(kind, "succeeded")]

        offered = {tool["function"]["name"] for tool in model.requests[asked].json["tools"]}
        named = set(map(canonical_name, re.findall(TOOL, spec["system_prompt"], re.ASCII)))
        assert named <= offered, path.name
        told = [note for note in server.get("/notifications")["items"] if note["subject_id"] == it.id]
        assert len(told) == spec.get("output", {}).get("notify", {}).get("system", False), path.name
        server.send("DELETE", it.path)


@pytest.mark.reuses_server
def test_the_issue_triager_runs_from_a_signed_delivery_to_an_email(server, model, mailbox):
    it = server.install(with_stub_scripts(next(path for path in REAL_SPECS if path.stem == "github-issue-triager")))
    assert [need["kind"] for need in it.get("/needs")["items"]] == ["setting", "shell", "network"]
    (gh := server.workspace() / "gh").write_text('#!/bin/sh\necho "$@" >> gh.log\n')
    gh.chmod(0o755)
    server.send("POST", "/channels", {"address": mailbox.address})
    shell = {"unsandboxed": True, "variables": {"PATH": f"{server.workspace()}:/usr/bin:/bin"}}
    it.change(config={"repo": "acme/shop", "webhook_path": "shop"}, shell=shell)
    hook = Trigger(it)
    assert hook.made["address"].endswith("/hooks/shop")

    labels = call("Bash", command='gh issue edit 7 --repo acme/shop --add-label "bug" 2>&1')
    model.will(*[labels, report("## Issue Triaged — #7")] * 2)
    for action in ("closed", "opened"):
        payload = {"action": action, "issue": {"number": 7, "title": "It crashes"}}
        hook.post(payload, {"X-GitHub-Event": "issues", "X-Hub-Signature-256": "sha256={}"})
    assert mailbox.wait_for(1)["Subject"] == "GitHub Issue Triager finished (rehearsal)"
    assert json.dumps(payload, separators=",:") in opening_of(model.requests[0])

    it.change(mode="act")
    server.send("POST", f"/deliveries/{hook.handled_deliveries(2)[1]['id']}/replay")
    text = mailbox.wait_for(2).get_body(["plain"]).get_content()
    assert text.split("\r\n\r\n")[:2] == ["**Writes, as Deskhand saw them: 1 sent**", "## Issue Triaged — #7"]
    assert text.split()[-1] == f"{server.url}/runs/{it.runs()[0]['id']}"
    assert (server.workspace() / "gh.log").read_text() == "issue edit 7 --repo acme/shop --add-label bug\n"
