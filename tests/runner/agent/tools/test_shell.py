import shutil
from contextlib import closing

import pytest

from deskhand_runner.platform import sandbox
from tests.support.model import call
from tests.support.packages import package
from tests.support.site import Site
from tests.support.tls import Authority
from tests.support.waiting import eventually

ANYWHERE = {"unsandboxed": True}

needs_a_sandbox = pytest.mark.skipif(not sandbox.has_sandbox(), reason="bubblewrap does not work here")


@pytest.fixture
def no_sandbox(tmp_path):
    """As in a container, where bubblewrap is there and fails."""
    (tmp_path / "bwrap").symlink_to(shutil.which("false"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(tmp_path), prepend=":")
        sandbox.has_sandbox.cache_clear()
        yield
    sandbox.has_sandbox.cache_clear()


@pytest.mark.reuses_server
def test_the_shell_is_off_until_granted_and_without_a_sandbox_until_that_is_accepted(server, model, drive, no_sandbox):
    it = server.install(package(permissions=["bash"]))
    for shell in (None, {"network": True}):
        run = drive(it, mode="act", shell=shell)
        assert "Bash" not in [tool["function"]["name"] for tool in model.requests[-1].json["tools"]]
        assert "has not granted the shell" in run.does("Bash", command="touch refused")
        assert [need["kind"] for need in it.get("/needs")["items"]] == ["shell"]
        run.ends()
    run = drive(it, shell=ANYWHERE)
    assert run.does("Bash", command="ls; echo no >&2; exit 3") == "Error: Exit code 3.\nno\n"
    assert it.get("/needs")["items"] == []
    it.change(shell=None)
    assert "taken the shell away" in run.does("Bash", command="ls")


@needs_a_sandbox
@pytest.mark.reuses_server
def test_a_command_sees_the_workspace_and_the_named_folders_and_nothing_of_deskhand(server, site, drive, tmp_path):
    for name in ("source", "out", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
    folders = [{"path": str(tmp_path / "source")}, {"path": str(tmp_path / "out"), "writable": True}]
    run = drive(mode="act", folders=folders, shell={})
    run.digital_human.change(shell={"variables": {"GH_TOKEN": "ghp_0123456789", "REGION": "prod"}})

    run.does("Bash", command=f"cd {tmp_path}; cat */file > $OLDPWD/seen; for f in */file; do echo -n ! >> $f; done")
    assert (server.workspace() / "seen").read_text() == "outsource"
    assert [(tmp_path / name / "file").read_text() for name in ("source", "out")] == ["source", "out!"]
    assert "source" in run.does("Read", file_path=str(tmp_path / "source" / "file"))
    assert run.does("Bash", command=f"find {server.data} -type f").strip() == str(server.workspace() / "seen")
    variables = run.does("Bash", command="cat /proc/*/environ | tr '\\0' '\\n'; echo ${#GH_TOKEN}")
    assert "DESKHAND" not in variables
    assert "GH_TOKEN=$GH_TOKEN" in variables
    assert "\n14\n" in variables
    assert "REGION=prod" in variables
    assert b"ghp_0123456789" not in server.stored_bytes()

    run.digital_human.change(shell={"variables": {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "outside")}})
    run.does("Bash", command="mkfifo pipe")
    assert list(tmp_path.glob("outside*")) == []
    assert "not an ordinary file" in run.does("Write", file_path="pipe", content="")

    connects = f"echo > /dev/tcp/127.0.0.1/{site.port}"
    assert "Exit code 1" in run.does("Bash", command=connects)
    promises = (run.digital_human.change(policy={"origins": []}, shell={"network": on}) for on in (False, True))
    assert [it["guarantees"][-1]["enforced"] for it in promises] == [True, False]
    assert "sent before" in run.is_asked("Bash", command=connects)["text"]
    assert "Error" not in run.gets_answer("Yes")
    assert [write["state"] for write in run.ends()["writes"][-2:]] == ["failed", "sent"]


@pytest.mark.reuses_server
def test_a_command_obeys_the_mode_and_the_policy(server, drive):
    run = drive(shell=ANYWHERE)
    assert "rehearsal" in run.does("Bash", command="touch rehearsed")
    assert [write["state"] for write in run.ends()["writes"]] == ["held"]

    run = drive(run.digital_human, mode="ask")
    for name, choice in (("refused", -1), ("allowed", 0)):
        question = run.is_asked("Bash", command=f"touch {name}")
        assert f"touch {name}" in question["text"]
        run.gets_answer(question["choices"][choice])
    run.digital_human.change(mode="act", policy={"actions": []})
    assert "only the declared actions may write" in run.does("Bash", command="touch beside")
    assert [write["state"] for write in run.ends()["writes"]] == ["refused", "sent", "refused"]
    assert [path.name for path in server.workspace().glob("[a-z]*")] == ["allowed"]


@pytest.mark.limit("shell.MAX_OUTPUT_BYTES")
def test_a_command_that_was_stopped_or_cut_off_is_asked_about_and_not_run_again(server, model, drive):
    run = drive(mode="act", shell=ANYWHERE)
    assert len(run.does("Bash", command="seq 100000; touch $'odd\\xff'")) < 30_000
    assert "odd" in run.does("Glob", pattern="*")
    question = run.is_asked("Bash", command="yes")
    assert "stopped after 16 MB of output" in run.gets_answer(question["choices"][1])
    model.will(call("Bash", command="sleep 1000", timeout=7000))
    server.clock.pass_sleep_of(7)
    assert "stopped after 7 s" in eventually(server.questions)[0]["text"]
    run.gets_answer(question["choices"][1])

    command = "test -e log || { echo once > log; sleep 1000; }; echo again >> log"
    model.will(call("Bash", command=command))
    eventually((log := server.workspace() / "log").exists)
    server.restart()
    assert "echo once" in eventually(server.questions)[0]["text"]
    assert "Do not repeat it" in run.gets_answer(question["choices"][0])
    assert "may have arrived before" in run.does("Bash", command=command)
    assert log.read_text() == "once\n"
    run.ends()
    assert "Error" not in drive(run.digital_human).does("Bash", command=command)


@needs_a_sandbox
@pytest.mark.skipif(not shutil.which("curl", path="/usr/bin"), reason="curl is not installed")
def test_a_command_with_the_network_trusts_the_companys_authority(server, drive, tmp_path):
    company = Authority(tmp_path / "company")
    with closing(Site(company.server_context())) as intranet:
        intranet.pages["/"] = "The canteen is closed."
        server.restart(ca_file=company.file)
        run = drive(mode="act", shell={"network": True})
        assert "canteen" in run.does("Bash", command=f"curl -sS {intranet.url}")


def test_the_proxys_password_is_hidden_in_what_a_command_prints_or_saves(server, drive, site):
    server.restart(proxy=f"http://me:the%20password@127.0.0.1:{site.port}")
    run = drive(mode="act", shell=ANYWHERE | {"network": True})
    printed = run.does("Bash", command="echo $https_proxy | tee saved.txt; printf 'me:the pass%s' word | base64")
    assert printed == f"http://••••••@127.0.0.1:{site.port}\n••••••\n"
    assert f"http://••••••@127.0.0.1:{site.port}" in run.does("Read", file_path="saved.txt")
