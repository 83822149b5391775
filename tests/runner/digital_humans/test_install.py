import pytest

from deskhand_dhp.files import read_zip
from deskhand_dhp.package import read_package
from tests.support.office import cookie_state
from tests.support.packages import ASKS, REPORTS, SPEC, package, scheduled, zipped

READS_ITS_SKILL = "async (run) => run.call('Read', { file_path: '.claude/skills/list/index.js' })"
CITY = {"key": "city", "label": "City", "type": "string", "required": True}


def with_skill(source, **spec):
    return package(READS_ITS_SKILL, {"skills/list/index.js": source}, **spec)


def on_shelf(server):
    shelf = server.workspace() / ".claude/skills"
    return {str(path.relative_to(shelf)): path.read_text() for path in shelf.rglob("*") if path.is_file()}


def test_a_bare_spec_is_imported(server):
    spec = "\n".join(f"{key}: {value}" for key, value in SPEC.items())
    reply = server.http.post("/digital-humans", content=spec, headers={"Content-Type": "application/yaml"})
    assert reply.status_code == 201
    assert reply.json()["name"] == "Helper"
    assert reply.json()["warnings"] == []


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (with_skill("1", version=""), "spec.yaml:3: version: must not be empty"),
        (with_skill("1") | {"../x": b""}, "'..' is not allowed"),
        (with_skill("1", type="skill"), "a Digital Human's is 'automation'"),
    ],
)
def test_a_bad_package_leaves_nothing_behind(server, files, said):
    reply = server.upload("POST", "/digital-humans", files)
    assert reply.status_code == 422
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert said in reply.json()["detail"]
    assert server.get("/digital-humans")["items"] == []
    assert on_shelf(server) == {}


def test_an_update_that_fails_halfway_puts_the_files_back(server):
    helper = server.install(with_skill("old"))
    (server.workspace() / ".claude/skills/zebra").write_text("in the way")
    files = with_skill("new", version="2") | {"skills/zebra/a.js": b""}
    reply = server.upload("PUT", f"{helper.path}/package", files, consent=read_package(files).digest)
    assert reply.status_code == 409
    assert "cannot be put in the workspace" in reply.json()["detail"]
    assert on_shelf(server) == {"list/index.js": "old", "zebra": "in the way"}
    assert helper.get()["package"]["version"] == "1.0"


@pytest.mark.both_databases(quick="both")
def test_an_update_at_the_same_version_loses_nothing(server):
    helper = server.install(with_skill("old", config_schema=[CITY]) | {"skills/gone/index.js": b""})
    helper.change(config={"city": "上海"})
    helper.sign_in(cookie_state(id="1"))
    server.send("PATCH", f"{helper.path}/memory", {"set": {"seen": [1]}})
    helper.run()

    # Even a setting that one version drops is there when the next has it again.
    helper.update(with_skill("between"))
    updated = helper.update(with_skill("new", config_schema=[CITY]))
    assert updated["config"] == {"city": "上海"}
    assert helper.memory == {"seen": [1]}
    assert helper.get("/login")["hosts"] == ["127.0.0.1"]
    assert on_shelf(server) == {"list/index.js": "new"}
    helper.run()
    assert [run["report"] for run in helper.runs()] == ["1\tnew", "1\told"]


def test_two_packages_with_one_skill_id_each_keep_their_own(server):
    first, twin, other = (server.install(with_skill(source)) for source in ("first", "first", "other"))
    twin.update(with_skill("twin"))
    assert [it.run()["report"] for it in (first, twin, other)] == ["1\tfirst", "1\ttwin", "1\tother"]

    server.send("DELETE", first.path)
    assert other.run()["report"] == "1\tother"
    assert sorted(on_shelf(server).values()) == ["other", "twin"]


def test_a_missing_required_setting_is_named_and_keeps_it_from_running(server):
    helper = server.install(package(REPORTS, config_schema=[CITY], subscriptions=scheduled(every="1h")))
    assert helper.get()["state"] == "needs_settings"
    assert helper.get()["missing_settings"] == ["city"]
    refused = server.http.post(f"{helper.path}/runs")
    assert refused.status_code == 409
    assert "city" in refused.json()["detail"]
    server.clock.advance(hours=1)
    [skipped] = helper.finished_runs(1)
    assert skipped["status"] == "skipped"
    assert "city" in skipped["reason"]

    assert helper.try_change(config={"city": "Oslo", "town": "Oslo"}).status_code == 422
    assert helper.get()["config"] == {}
    helper.change(config={"city": "Oslo"})
    assert helper.run()["status"] == "succeeded"


def test_workspaces_keep_their_files_apart(server):
    server.send("POST", "/workspaces", {"name": "财务"})
    assert server.http.post("/workspaces", json={"name": "财务"}).status_code == 409
    helper = server.install(with_skill("1"), workspace="财务")
    assert (server.workspace("财务") / ".claude/skills/list/index.js").exists()
    assert on_shelf(server) == {}
    assert server.get("/digital-humans", workspace="default")["items"] == []
    assert server.http.delete("/workspaces/财务").status_code == 409
    server.send("DELETE", helper.path)
    assert server.http.delete("/workspaces/财务").status_code == 204


@pytest.mark.both_databases(quick="both")
def test_deleting_takes_its_questions_along_and_leaves_its_runs(server):
    helper = server.install(package(ASKS))
    run = helper.run()
    server.send("DELETE", helper.path)
    assert server.questions() == []
    assert [server.http.get(path).status_code for path in (helper.path, f"/runs/{run['id']}")] == [404, 200]


def test_an_import_repeated_with_its_key_makes_one(server):
    def send(files):
        return server.http.post("/digital-humans", content=zipped(files), headers={"Idempotency-Key": "k"})

    assert send(package()).json()["id"] == send(package()).json()["id"]
    assert send(package(version="2")).status_code == 422


def test_export_gives_the_files_as_they_were_imported(server):
    files = with_skill("1", store={"slug": "team/helper"})
    reply = server.http.get(f"{server.install(files).path}/export")
    assert read_zip(reply.content) == files
    assert 'filename="helper-1.0.dhpkg"' in reply.headers["Content-Disposition"]
