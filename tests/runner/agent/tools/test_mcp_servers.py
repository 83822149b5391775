import json
import sys
from pathlib import Path

import certifi
import pytest

from tests.support.model import call, report, results_in
from tests.support.packages import ROOT, package


@pytest.fixture
def install(server):
    """Installs a Digital Human with the quirky server."""

    def install():
        start = {"command": sys.executable, "args": [str(ROOT / "tests/support/quirky_mcp_server.py")]}
        server.upload("POST", "/addons", package(name="notes", type="mcp", mcp_server=start)).raise_for_status()
        it = server.install(package(requires={"mcps": ["notes"]}, system_prompt="Use spare_149_, and save."))
        server.send("PUT", f"{it.path}/mcp-servers/notes", {"digest": it.get("/mcp-servers")["items"][0]["digest"]})
        return it

    return install


@pytest.fixture
def run(install, model):
    """Has it make these calls, and returns the model's last request."""

    def run(*replies):
        model.will(*replies, report())
        assert install().run()["status"] == "succeeded"
        return model.requests[-1]

    return run


def offered(request):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in request.json["tools"]}


@pytest.mark.reuses_server
def test_a_servers_schema_is_made_acceptable(run):
    assert offered(run())["mcp__notes__show"]["properties"]["tags"]["items"] == {"type": "string"}


@pytest.mark.reuses_server
def test_tools_after_an_empty_page_are_offered(run):
    assert "mcp__notes__network" in offered(run())


@pytest.mark.reuses_server
@pytest.mark.limit("model.MAX_OFFERED_TOOLS")
def test_of_too_many_tools_those_that_the_task_names_are_offered(run):
    names = offered(run())
    assert len(names) == 128
    assert "mcp__notes__spare_149_" in names
    assert "report_to_user" in names


@pytest.mark.reuses_server
def test_a_link_keeps_its_address(run):
    assert "[Plan](notes://plan)" in results_in(run(call("mcp__notes__show")))[0]


@pytest.mark.reuses_server
def test_a_picture_is_shown_to_the_model(run):
    assert b"data:image/png;base64,iVBORw==" in run(call("mcp__notes__show")).body


def test_a_server_is_told_of_the_companys_network(server, run, site, tmp_path):
    public = Path(certifi.where()).read_text()
    (ours := tmp_path / "ours.pem").write_text(public[: public.index("-----END")] + "-----END CERTIFICATE-----\n")
    server.restart(proxy=f"http://me:the-password@127.0.0.1:{site.port}", ca_file=ours)
    seen = json.loads(results_in(run(call("mcp__notes__network")))[0])
    assert seen["proxy"] == f"http://••••••@127.0.0.1:{site.port}"
    assert seen["authorities"] == public.count("BEGIN CERTIFICATE") + 1


@pytest.mark.reuses_server
def test_a_call_that_repeats_one_of_an_earlier_run_is_asked_about(install, drive):
    (first := drive(install(), mode="act")).does("mcp__notes__save", id=881)
    first.ends()
    (second := drive(first.digital_human)).does("mcp__notes__save", id=882)
    assert "sent before" in second.is_asked("mcp__notes__save", id=881)["text"]


@pytest.mark.reuses_server
def test_an_error_that_may_have_come_after_the_work_leaves_the_outcome_unknown(install, drive):
    run = drive(install(), mode="act")
    assert "No such tool" in run.does("mcp__notes__save", code=-32601, message="No such tool")
    for code, message in ((-32600, "Unexpected content type"), (-32602, "Output validation error")):
        assert run.is_asked("mcp__notes__save", code=code, message=message)["kind"] == "doubt"
        run.gets_answer("Yes, it went through")
    assert [write["state"] for write in run.ends()["writes"]] == ["failed", "sent", "sent"]
