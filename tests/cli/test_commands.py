import json
import signal
import subprocess
import sys

import httpx
import pytest

from deskhand_cli.demo.sample import adapted_sample
from tests.support.forking import deskhand
from tests.support.model import call
from tests.support.office import DECIDED, follows_the_prompt
from tests.support.packages import ASKS, REPORTS, package, unpack
from tests.support.site import Reply


@pytest.fixture
def do(server):
    def do(*arguments):
        done = server.cli(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return do


@pytest.mark.slow
def test_the_tutorial_from_a_terminal(server, office, tmp_path, do):
    folder = unpack(adapted_sample(office.url), tmp_path / "oa-approval-agent")
    assert "deskhand login 'OA Approval Agent'" in do("import", folder)
    do("set", "oa-approval-agent", "approve_keywords=leave request，office supplies", "reject_keywords=no receipt")
    assert "1. I have signed in" in do("run", "oa")
    (tmp_path / "state.json").write_text(json.dumps(office.login()), encoding="utf-16")
    assert "signed in at 127.0.0.1" in do("login", "oa", "--file", tmp_path / "state.json")
    assert "Would approve: 3" in server.outcome(server.get("/runs")["items"][0])["report"]

    (folder / "README.md").write_text("Edited.")
    assert do("import", folder).startswith("Updated")
    do("set", "oa", "auto_approve=true")
    assert json.loads(do("run", "oa", "--json"))["status"] == "succeeded"
    assert office.decisions == DECIDED


@pytest.fixture
def sample(server, office):
    return office.install_sample(server, auto_approve=True)


@pytest.mark.reuses_server
def test_a_run_is_looked_into_from_a_terminal(do, sample):
    sample.run()
    assert do("ledger", "oa").count(" verified ") == 4
    assert "Released by the owner" in do("ledger", "oa", "--release", "T-1001")
    assert "OA Approval Agent" in do("usage")
    assert "oa-approve/index.js" in do("report", "oa", "--steps")
    assert "total_approved: 3" in do("memory", "oa", "total_rejected=0")


@pytest.mark.reuses_server
def test_the_guards_are_set_from_a_terminal(tmp_path, do, sample):
    (tmp_path / "policy.yaml").write_text(do("policy", "oa").replace("max_approvals_per_run", "2"))
    assert "max_per_run: 2" in do("policy", "oa", "--file", tmp_path / "policy.yaml")
    assert "without your yes" in do("mode", "oa", "ask")
    assert "2.0" in do("budget", "oa", "--per-day", "usd=2")


@pytest.mark.reuses_server
def test_the_schedule_is_set_from_a_terminal(do, sample):
    assert "cron 0 9 * * *, on working days" in do("schedule", "oa", "--cron", "0 9 * * *", "--workdays")
    assert json.loads(do("pause", "oa", "--json"))["paused"]


@pytest.mark.reuses_server
def test_an_export_is_a_valid_package(tmp_path, do, sample):
    do("export", "oa", "-o", tmp_path)
    assert "is a valid package" in do("check", tmp_path / "oa-approval-agent-1.0.0.dhpkg")


@pytest.mark.reuses_server
def test_a_digital_human_is_listed_until_it_is_deleted(server, do, sample):
    assert len(json.loads(do("list", "--json"))["items"]) == 1
    do("delete", "oa", "--yes")
    assert server.get("/digital-humans")["items"] == []


def test_check_describes_a_good_package_offline(tmp_path):
    good = deskhand("check", unpack(package(files={"skills/s/index.js": "1"}, colour=1), tmp_path / "good"), "--json")
    said = json.loads(good.stdout)
    assert good.returncode == 0
    assert said.pop("warnings")[0]["field"] == "colour"
    assert said == {"ok": True, "name": "Helper", "version": "1.0", "skills": ["s"], "errors": [], "needs": []}


def test_check_exits_with_1_for_what_would_not_import(tmp_path):
    bad = deskhand("check", tmp_path / "missing", "--json")
    assert bad.returncode == 1
    assert json.loads(bad.stdout)["ok"] is False


def test_mistakes_get_one_clear_line(server):
    server.install(package("async () => { throw new Error('\\x1b[2J[red]gone') }"))
    for done, said in [
        (deskhand("list", DESKHAND_URL=server.url), "does not accept this token"),
        (deskhand("list", DESKHAND_TIMEZONE="Mars"), "DESKHAND_TIMEZONE: must name a time zone"),
        (deskhand("up", "--port", server.url.rpartition(":")[2]), "Choose another with --port"),
        (server.cli("run", "Helpre"), "did you mean 'Helper'?"),
        (server.cli("schedule", "Helper", "--every", "5"), "is not an interval"),
    ]:
        assert done.returncode == 1
        assert done.stderr.count("\n") == 1
        assert said in done.stderr
    failed = server.cli("run", "Helper")
    assert failed.returncode == 1
    assert "\x1b" not in failed.stdout
    assert "[red]gone" in failed.stdout


def test_doctor_checks_a_running_server(server, model):
    model.will(call("read_page", page="orders"), "OK")
    done = server.cli("doctor", "--json")
    found = [(item["subject"], item["ok"]) for item in json.loads(done.stdout)["items"]]
    assert done.returncode == 0
    assert found == [("browser", True), ("model", True), ("database", True)]


def test_doctor_says_how_to_mend_each_fault(model, tmp_path):
    model.will(Reply({"error": {"message": "Wrong key"}}, 401))
    (tmp_path / "broken.db").write_text("This is no database." * 10)
    done = deskhand(
        "doctor",
        DESKHAND_BROWSER="/no/such/chromium",
        DESKHAND_MODEL="openai:scripted",
        DESKHAND_MODEL_BASE_URL=f"{model.url}/v1",
        DESKHAND_DATABASE_URL=f"sqlite:///{tmp_path}/broken.db",
    )
    assert done.returncode == 1
    assert done.stdout.count("FAIL") == 3
    assert all(remedy in done.stdout for remedy in ("scripts/install", "Check the API key", "restore a backup"))


def test_up_makes_a_private_token_and_stops_cleanly(tmp_path):
    command = [sys.executable, "-m", "deskhand_cli", "up", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as up:
        try:
            url = up.stdout.readline().split()[4].rstrip(".")
            assert "None yet" in deskhand("list", DESKHAND_URL=url).stdout
            assert httpx.get(f"{url}/api/v1/runs").status_code == 401
            assert deskhand("workspace", "--add", "Sales", DESKHAND_URL=url).returncode == 0
        finally:
            up.send_signal(signal.SIGINT)
        log = up.communicate()[1]
    assert up.returncode == 0
    assert {json.loads(line)["level"] for line in log.splitlines()} == {"info"}
    assert (tmp_path / "data/token").stat().st_mode & 0o077 == 0


@pytest.mark.thorough
def test_the_demo_uses_a_model_if_one_is_set(model):
    model.rule = follows_the_prompt
    done = deskhand("demo", "--once", DESKHAND_MODEL="openai:scripted", DESKHAND_MODEL_BASE_URL=f"{model.url}/v1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(part in done.stdout for part in ("decider is the model openai:scripted", "T-1005 approved"))


def test_import_does_not_let_another_authors_package_take_over_a_login(server, tmp_path):
    helper = server.install()
    folder = unpack(package(author="Someone else"), tmp_path / "other")
    assert f"This could replace: {helper.id}" in server.cli("import", folder).stderr
    assert server.cli("import", folder, "--update", helper.id).stdout.startswith("Updated")


@pytest.mark.reuses_server
def test_a_question_is_answered_from_a_terminal(server):
    server.install(package(ASKS)).run()
    assert "1. Yes" in server.cli("questions").stdout
    assert "There is no choice 3" in server.cli("answer", "Helper", "3").stderr
    assert "The answer was No." in server.cli("answer", "Helper", "2").stdout


@pytest.mark.reuses_server
def test_a_run_is_stopped_from_a_terminal(server):
    server.install(package(ASKS)).run()
    assert " stopped" in server.cli("stop", "Helper").stdout


@pytest.mark.reuses_server
def test_a_setting_is_made_secret_from_a_terminal(server):
    server.install(package(config_schema=[{"key": "pin", "label": "PIN", "type": "string"}]))

    assert "{{secret.pin}}" in server.cli("set", "Helper", "pin=4711", "--secret", "pin").stdout


def test_the_model_is_set_from_a_terminal(server):
    assert server.cli("model", "openai:other", "--price", "1", "2").returncode == 0
    assert server.get("/model")["price"] == {"input": 1, "output": 2}


def test_long_work_shows_its_progress_only_on_a_terminal(server):
    server.install(package(REPORTS))
    shown, piped = (server.cli("run", "helper", TTY_COMPATIBLE=it, TERM="xterm") for it in "10")
    assert "Run run_" in shown.stderr
    assert piped.stderr == ""
    assert ["Done." in it.stdout and "\x1b" not in it.stdout for it in (shown, piped)] == [True, True]
