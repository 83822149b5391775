import sqlite3
import zipfile
from contextlib import closing

import psycopg
import pytest

from tests.support.office import DECIDED
from tests.support.packages import package
from tests.support.scripted_team import Team
from tests.support.waiting import eventually


def run(server, command, *arguments, url=None, **environment):
    return server.cli(command, *arguments, DESKHAND_DATABASE_URL=url or "", **environment)


def seed(server, office, scripted_team):
    sample = office.install_sample(server, auto_approve=True)
    assert sample.run()["status"] == "succeeded"
    team = Team(server, "Scout").start()
    (server.workspace() / "报告.txt").write_text("Kept")
    (server.workspace() / "link").symlink_to(server.data / "secret_key")
    scripted_team["Research Lead"].does("team_post_finding", ref="报告.txt")
    return sample, team


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.slow
def test_a_running_server_moves_to_postgresql_and_back_and_is_still_signed_in(
    server, database_url, office, scripted_team, tmp_path
):
    server.restart(database_url=None)
    (tmp_path / "passphrase").write_text("open sesame\n")
    locked = ["--passphrase-file", tmp_path / "passphrase"]
    sample, team = seed(server, office, scripted_team)
    before, source = {path: sample.get(path) for path in ("/ledger", "/memory", "/runs", "/login")}, None
    for number, url in enumerate([database_url, None]):
        file, data = tmp_path / f"{number}.zip", tmp_path / f"restored{number}"
        made = run(server, "backup", file, "--data", server.settings["data"], *locked, url=source)
        assert made.returncode == 0, made.stderr
        assert file.stat().st_mode & 0o777 == 0o600, made.stderr
        if url:
            with closing(psycopg.connect(url, autocommit=True)) as used:
                used.execute("DROP SCHEMA public, dbos CASCADE; CREATE SCHEMA public")
        restored = run(server, "restore", file, "--data", data, *locked, url=url)
        assert restored.returncode == 0, restored.stderr
        server.restart(data=data, database_url=(source := url))
        assert {path: sample.get(path) for path in before} == before
        assert [path.name for path in server.workspace().iterdir() if path.is_file()] == ["报告.txt"]
        [output] = team.listed("outputs")
        assert server.http.get(f"/runs/{team.run['id']}/outputs/{output['id']}/file").text == "Kept"
        assert "not resumed" in team.outcome()["reason"]
        sample.change(mode="act")
        new = office.add("Leave request: one day", "Sales")
        assert sample.run()["status"] == "succeeded"
        assert office.decisions == [
            *DECIDED,
            *[(f"T-{1007 + n}", "approved") for n in range(number)],
            (new.id, "approved"),
        ]
        before = {path: sample.get(path) for path in before}


def test_what_cannot_be_restored_is_named_and_leaves_nothing(server, tmp_path):
    server.install()
    file, keyless, new = tmp_path / "a.zip", tmp_path / "keyless.zip", tmp_path / "new"
    run(server, "backup", file)
    run(server, "backup", keyless, "--no-keys")
    key = (server.data / "secret_key").read_text().strip()
    with zipfile.ZipFile(keyless) as archive, zipfile.ZipFile(later := tmp_path / "later.zip", "w") as spoiled:
        with closing(sqlite3.connect(tables := archive.extract("tables.db", tmp_path))) as database, database:
            database.execute("UPDATE runner_version SET version_num = '9999'")
        spoiled.write(tables, "tables.db")
        spoiled.writestr("manifest.json", archive.read("manifest.json"))
    (cut := tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-100])

    for command, said, environment in (
        (["backup", file], "exists already", {}),
        (["backup", tmp_path / "b.zip", "--data", new], "no Deskhand's data", {}),
        (["backup", server.workspace() / "b.zip"], "not in a workspace", {}),
        (["restore", file], "Another Deskhand is running", {}),
        (["restore", cut, "--data", new], "no whole backup", {}),
        (["restore", later, "--data", new], "a later Deskhand", {}),
        (["restore", file, "--data", new], "another secret key", {"DESKHAND_SECRET_KEY": "other"}),
    ):
        refused = run(server, *command, **environment)
        assert refused.returncode == 1, refused.stderr
        assert said in refused.stderr, refused.stderr
    assert run(server, "restore", keyless, "--data", new, DESKHAND_SECRET_KEY=key).returncode == 0
    assert "has been used" in run(server, "restore", file, "--data", new).stderr


def test_restored_files_start_no_run(server, tmp_path):
    (server.workspace() / "old.txt").write_text("Old")
    it = server.install(package("async (run) => run.trigger.payload.relativePath"))
    server.send("POST", "/triggers", {"target_id": it.id, "type": "file"})

    def is_watched(since=None):
        return server.get("/triggers", target_id=it.id)["items"][0]["checked_at"] not in (None, since)

    eventually(is_watched)
    checked_at = server.get("/triggers", target_id=it.id)["items"][0]["checked_at"]
    run(server, "backup", tmp_path / "a.zip")
    server.stop()
    server.data.rename(tmp_path / "before")
    run(server, "restore", tmp_path / "a.zip")
    server.clock.advance(seconds=1)
    server.start()
    eventually(lambda: is_watched(checked_at))
    (server.workspace() / "new.txt").write_text("New")
    assert [run["words"] for run in it.finished_runs(1)] == ["new.txt"]
