"""What a restored server does, and what it has with and without its secret key."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.support.console import Session, words_in
from tests.support.model import call
from tests.support.packages import ASKS, ROOT, package
from tests.support.scripted_team import Team
from tests.support.store import StandaloneStore
from tests.support.triggers import ECHOES, Trigger
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow
SETTINGS = [
    {"key": "keywords", "label": "Keywords", "type": "string"},
    {"key": "pin", "label": "PIN", "type": "secret"},
    {"key": "password", "label": "Password", "type": "string"},
]
COOKIE = {"name": "id", "value": "hidden-cookie", "domain": "oa.example.com", "path": "/"}


class Backup:
    def __init__(self, server, folder):
        self.server, self.file, self.data = server, folder / "backup.zip", folder / "restored"
        self.key = (server.data / "secret_key").read_text().strip()

    def make(self, *options, input=""):
        assert self.server.cli("backup", self.file, *options, input=input).returncode == 0
        return self

    def contents(self):
        with zipfile.ZipFile(self.file) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    def try_restore(self, *options, **more):
        return self.server.cli("restore", self.file, "--data", self.data, *options, **more)

    def restore(self, *options, **more):
        """Starts the restored server in the old one's place, and returns what the command said."""
        done = self.try_restore(*options, **more)
        assert done.returncode == 0, done.stderr
        self.server.restart(data=self.data, secret_key=more.get("DESKHAND_SECRET_KEY"))
        return done.stdout


@pytest.fixture
def backup(server, tmp_path):
    return Backup(server, tmp_path)


@pytest.fixture
def acting(server):
    it = server.install()
    it.change(mode="act")
    return it


@pytest.fixture
def keeper(server, model):
    """A Digital Human with secrets among its settings. Each begins with `hidden`."""
    it = server.install(package(ECHOES, config_schema=SETTINGS))
    it.sign_in({"cookies": [COOKIE]})
    it.change(
        config={"keywords": "invoices", "pin": "hidden-pin", "password": "hidden-word"},
        model={"name": "openai:own", "base_url": f"{model.url}/v1", "api_key": "hidden-key"},
        shell={"network": True, "variables": {"GH_TOKEN": "hidden-token", "LANG": "C"}},
    )
    return it


def test_it_does_not_repeat_what_it_wrote_since_the_backup(server, backup, site):
    routine = f"""async (run) => {{
      await run.call('browser_navigate', {{ url: '{site.url}' }})
      await run.call('browser_evaluate', {{ function: "() => fetch('/pay', {{ method: 'POST' }}).then(() => 1)" }})
    }}"""
    it = server.install(package(routine))
    it.change(mode="act", allowed_origins=[site.url])
    backup.make()
    it.run()
    backup.restore(DESKHAND_SECRET_KEY=backup.key)
    assert it.run()["status"] == "waiting"
    assert len(site.writes) == 1


def test_the_command_the_api_and_the_console_say_why_it_asks(server, backup, acting):
    assert "now ask before they write: Helper" in backup.make().restore()
    assert "restored from a backup" in acting.get()["mode_reason"]
    assert "restored from a backup" in server.cli("show", "Helper").stdout
    with Session(server, "owner-token") as console:
        assert "restored from a backup" in words_in(console.get(acting.path))


def test_the_reason_goes_once_the_owner_sets_the_mode(backup, acting):
    backup.make().restore()
    assert acting.change(mode="ask")["mode_reason"] is None


def test_one_that_rehearsed_still_does(server, backup):
    it = server.install()
    backup.make().restore()
    assert it.get()["mode"] == "rehearse"


def test_a_question_that_was_answered_since_is_not_open_again(server, backup):
    server.install(package(ASKS)).run()
    backup.make()
    server.answer(choice="Yes")
    backup.restore()
    assert server.questions() == []


def test_a_members_question_is_not_open_again(server, backup, scripted_team):
    team = Team(server, "Scout").start()
    scripted_team["Research Lead"].will(call("report_to_user", type="escalation", message="Go on?"))
    eventually(server.questions)
    backup.make().restore()
    assert server.questions() == []
    assert team.outcome()["status"] == "stopped"


def test_a_move_keeps_modes_and_questions(server, backup, acting):
    server.install(package(ASKS)).run()
    backup.make().restore("--resume", DESKHAND_SECRET_KEY=backup.key)
    assert acting.get()["mode"] == "act"
    assert server.answer(choice="Yes")["status"] == "succeeded"


@pytest.mark.parametrize("options", [[], ["--keys"]], ids=["by default", "with a passphrase"])
def test_a_backup_shows_no_key_and_no_secret(backup, keeper, options):
    contents = backup.make(*options, input="open sesame\n" * 2).contents()
    assert backup.key.encode() not in contents
    assert b"hidden-" not in contents


def test_the_passphrase_brings_back_the_login(backup, keeper):
    backup.make("--keys", input="open sesame\n" * 2).restore(input="open sesame\n")
    assert keeper.get("/login")["hosts"] == ["oa.example.com"]


def test_a_wrong_passphrase_is_refused(backup):
    backup.make("--keys", input="open sesame\n" * 2)
    assert "not the passphrase" in backup.try_restore(input="open barley\n").stderr


def test_the_secret_key_brings_back_the_login(backup, keeper):
    backup.make().restore(DESKHAND_SECRET_KEY=backup.key)
    assert keeper.get("/login")["hosts"] == ["oa.example.com"]


def test_without_the_key_each_lost_secret_is_named(server, backup, keeper, site, tmp_path):
    Trigger(keeper, "webhook")
    server.send("PUT", "/model", {"name": "openai:default", "api_key": "hidden-default"})
    server.send("POST", "/channels", {"name": "Chat", "address": f"{site.url}/hidden-hook"})
    with closing(StandaloneStore(tmp_path / "store")) as store:
        server.send("POST", "/stores", {"url": f"{store.url}/store", "name": "Company", "token": "hidden-store"})
    assert json.loads(backup.make().restore("--json"))["lost"] == [
        "the login of Helper",
        "the API key of the default model",
        "the setting pin of Helper",
        "the setting password of Helper",
        "the API key of the model of Helper",
        "the shell variable GH_TOKEN of Helper",
        "the secret of the hook webhook of Helper, which now has a new one",
        "the channel Chat",
        "the token of the store Company",
    ]


@pytest.mark.parametrize(
    ("options", "environment"),
    [([], {}), (["--without-secrets"], {"DESKHAND_SECRET_KEY": "new"})],
    ids=["no key", "another key"],
)
def test_without_the_key_the_other_settings_are_kept(server, backup, keeper, site, options, environment):
    server.send("PUT", "/search-provider", {"provider": "searxng", "url": site.url})
    backup.make().restore(*options, **environment)
    restored = keeper.get()
    assert restored["config"] == {"keywords": "invoices"}
    assert restored["model"]["name"] == "openai:own"
    assert restored["shell"]["variables"] == ["LANG"]
    assert server.get("/search-provider")["url"] == site.url


def test_without_the_key_a_hook_starts_a_run_under_its_new_secret(backup, keeper):
    hook = Trigger(keeper, "webhook")
    backup.make().restore()
    assert hook.post({}).status_code == 401
    eventually(lambda: hook.post({"n": 1}, secret=hook.get()["secret"]).is_success)
    assert hook.payloads(1) == [{"n": 1}]


def test_a_file_that_is_newer_than_the_backup_is_not_replaced(server, backup):
    (file := server.workspace() / "notes.txt").write_text("Old")
    backup.make()
    (there := backup.data / file.relative_to(server.data)).parent.mkdir(parents=True)
    there.write_text("New")
    assert "would replace" in backup.try_restore().stderr
    assert there.read_text() == "New"


def test_a_backup_before_an_upgrade_keeps_the_old_tables(server, tmp_path):
    shutil.unpack_archive(ROOT / "tests/release/0.1.0/data.zip", old := tmp_path / "old")
    server.cli("backup", made := tmp_path / "made.zip", "--data", old)
    with zipfile.ZipFile(made) as archive, closing(sqlite3.connect(archive.extract("tables.db", tmp_path))) as tables:
        assert tables.execute("SELECT count(stretch) FROM runner_runs").fetchone()[0] > 0


@pytest.mark.parametrize("has_key", [True, False])
def test_the_first_releases_data_is_restored(server, backup, tmp_path, has_key):
    """Its backups hold the key as a plain file, or no key, and no settings beside the tables."""
    shutil.unpack_archive(ROOT / "tests/release/0.1.0/data.zip", old := tmp_path / "old")
    was = json.loads((old / "replies.json").read_text())["/digital-humans"]["items"]
    server.cli("backup", made := tmp_path / "made.zip", "--data", old)
    with zipfile.ZipFile(made) as new, zipfile.ZipFile(backup.file, "w") as archive:
        for name in {*new.namelist()} - {"settings.json"}:
            archive.writestr(name, new.read(name))
        if has_key:
            archive.write(old / "secret_key", "secret_key")
    assert ("are lost" not in backup.restore()) == has_key
    assert [it["id"] for it in server.every("/digital-humans")] == [it["id"] for it in was]
