"""Installing and updating, from our kind of store and from a static one."""

import json

import pytest

from deskhand_cli.demo.sample import KEYWORDS, adapted_sample
from deskhand_dhp.files import read_zip
from deskhand_registry.browsing import connection
from tests.support.office import DECIDED
from tests.support.packages import REPORTS
from tests.support.server import DigitalHuman, Server
from tests.support.site import Reply
from tests.support.store import REAL_SPECS, Publisher, skill, store_package, with_stub_scripts
from tests.support.waiting import eventually


def add(server, url, **more):
    return f"/stores/{server.send('POST', '/stores', {'url': url, **more})['id']}"


def install(server, store, slug):
    return DigitalHuman(server, server.send("POST", f"{store}/installs", {"slug": slug})["id"])


@pytest.mark.slow
def test_a_digital_human_goes_from_one_deskhand_through_a_store_to_another(server, open_store, office, tmp_path):
    store = open_store(store_read_token="for-staff")
    token = store.cli("store", "publishers", "--add", "Finance IT").stdout.split()[-1]
    office.install_sample(server).run()
    assert server.cli("store", "add", f"{store.url}/store", "--name", "Company", "--token", token).returncode == 0
    exported = server.cli("export", "oa", "-o", tmp_path)
    assert "skills/oa-approve/index.js:6" in exported.stdout
    archive = tmp_path / "oa-approval-agent-1.0.0.dhpkg"
    assert read_zip(archive.read_bytes()) == adapted_sample(office.url)
    assert server.cli("store", "submit", archive, "--store", "company", input="n\n").returncode == 1
    assert "waits for a reviewer" in server.cli("store", "submit", "oa", "--store", "company", "--yes").stdout
    assert "pending" in server.cli("store", "publications", "--store", "company").stdout
    assert token.encode() not in server.stored_bytes()
    server.stop()

    second = Server(tmp_path / "second")
    try:
        assert "needs a token" in second.cli("store", "add", f"{store.url}/store").stderr
        second.cli("store", "add", f"{store.url}/store/index.json", "--token", "for-staff")
        assert "No store lists" in second.cli("store", "install", "oa-approval-agent", "--yes").stderr
        assert "oa-approval-agent" in store.cli("store", "queue").stdout
        assert "writes, as a declared action" in store.cli("store", "review", "oa-approval-agent").stdout
        assert "is listed" in store.cli("store", "approve", "oa-approval-agent").stdout

        assert "OA 审批助手" in second.cli("store", "search", "审批", "--locale", "zh").stdout
        installed = second.cli("store", "install", "oa-approval-agent", "--json", input="y\n")
        assert "Write with skills/oa-approve/index.js (at most 10 in a run; once for each todoId" in installed.stderr
        assert "It is installed" in second.cli("store", "install", "oa-approval-agent", "--yes").stderr
        it = DigitalHuman(second, second.get("/digital-humans")["items"][0]["id"])
        assert it.get()["mode"] == "rehearse"
        assert it.memory == {}
        assert it.get("/login")["signed_in_at"] is None
        it.change(config=KEYWORDS, mode="act")
        it.sign_in(office.login())
        assert [write["state"] for write in it.run()["writes"]] == ["verified"] * len(DECIDED)

        before = it.get(), it.memory, it.get("/login"), it.get("/ledger")
        wider = adapted_sample(office.url)
        wider["spec.yaml"] = wider["spec.yaml"].replace(b'"1.0.0"', b'"1.1"').replace(b"max_per_run: ", b"# ")
        publisher_token = {"Authorization": f"Bearer {token}"}
        parts = {"spec" if name == "spec.yaml" else name: data for name, data in wider.items()}
        store.http.post(f"{store.url}/store/apps", files=parts, headers=publisher_token).raise_for_status()
        store.cli("store", "approve", "oa-approval-agent@1.1")
        assert "1.1" in second.cli("store", "update").stdout
        refused = second.cli("store", "update", "oa", input="n\n")
        assert "(no cap;" in refused.stderr
        assert it.get()["package"]["version"] == "1.0.0"
        assert "from 1.0.0 to 1.1" in second.cli("store", "update", "oa", "--yes").stdout
        assert it.get()["config"] == before[0]["config"]
        assert it.get()["mode"] == "act"
        assert (it.memory, it.get("/login"), it.get("/ledger")) == before[1:]

        store.cli("store", "take-down", "oa-approval-agent@1.1", "--reason", "It has no cap.")
        second.clock.advance(minutes=15)
        eventually(lambda: it.get()["package"]["takedown"])
        assert "It has no cap." in it.get()["warnings"][0]["message"]
        assert "It has no cap." in second.cli("list").stderr
        assert "back at 1.0.0" in second.cli("store", "rollback", "oa").stdout
        assert it.get()["package"]["digest"] == before[0]["package"]["digest"]
        assert it.get()["package"]["takedown"] is None
        assert "taken down" in second.cli("store", "rollback", "oa").stderr
    finally:
        second.stop()


@pytest.mark.skipif(not REAL_SPECS, reason="DHP_SPECS names no folder of the protocol's own specs")
@pytest.mark.thorough
def test_the_protocols_own_packages_install_from_a_static_store(server, static):
    for path in REAL_SPECS:
        static.put(with_stub_scripts(path))
    store = add(server, static.url)
    for path in REAL_SPECS:
        assert server.get(f"{store}/offer", slug=path.stem)["checksum"] == "verified"
        it = install(server, store, path.stem)
        assert read_zip(server.http.get(f"{it.path}/package").content) == with_stub_scripts(path)
    assert server.get("/offers", q="小红书")["items"][0]["slug"] == "xiaohongshu-ai-engager"


def test_what_a_static_store_serves_is_checked_and_comes_whole_or_not_at_all(server, static):
    def requiring(slug, *skills):
        return store_package(slug, requires={"skills": list(skills)})

    bundled = {"requires": {"skills": [{"id": "a", "bundled": True, "files": ["index.js"]}]}}
    script = {"skills/a/index.js": "async () => 1"}
    static.put(store_package("plain", routine=REPORTS, files={"README.md": "# Hello"}))
    static.put(store_package("unlisted-file", files={"assets/a.txt": "a"}))
    static.put(store_package("no-sum"), checksum=None)
    (static.put(store_package("changed", files=script, **bundled)) / "skills/a/index.js").write_text("async () => 2")
    (static.put(store_package("lost-file", files=script, **bundled)) / "skills/a/index.js").unlink()
    static.put(store_package("other-version"), version="9")
    static.put(store_package("escapes"), path="../../outside")
    static.put(skill("tools/count", requires={"skills": ["add"]}))
    static.put(skill("add", requires={"skills": ["tools/count"]}))
    static.put(requiring("with-skills", "tools/count"))
    static.put(requiring("lacks-a-skill", "add", "missing"))
    store = add(server, static.url)

    offers = {slug: server.get(f"{store}/offer", slug=slug) for slug in ("plain", "unlisted-file", "no-sum")}
    assert [offer["checksum"] for offer in offers.values()] == ["verified", "unverifiable", "absent"]
    assert offers["plain"]["readme"] == "# Hello"
    assert "cannot be verified" in server.cli("store", "show", "unlisted-file").stdout
    for slug, words in {
        "changed": "do not match",
        "lost-file": "has no skills/a/index.js",
        "other-version": "its spec says 1.0",
        "escapes": "does not list",
        "lacks-a-skill": "requires the skill 'missing'",
        "add": "installed as an add-on",
    }.items():
        assert words in server.http.post(f"{store}/installs", json={"slug": slug}).json()["detail"]
    static.put(store_package("plain", description="Swapped."))
    stale = {"slug": "plain", "digest": offers["plain"]["provenance"]["digest"]}
    assert "other files" in server.http.post(f"{store}/installs", json=stale).json()["detail"]
    assert server.get("/digital-humans")["items"] == []
    assert list(server.workspace().iterdir()) == []

    it = install(server, store, "with-skills")
    assert it.get()["package"]["provenance"]["skills"] == {"tools/count": "1.0", "add": "1.0"}
    assert it.get()["warnings"] == []
    static.put(skill("add", "1.1", "async () => 2"))
    server.send("POST", f"{it.path}/update")
    assert (server.workspace() / ".claude/skills/add/index.js").read_text() == "async () => 2"
    assert (
        "takes no submissions"
        in server.cli("store", "set", store[8:], "--token", "t").stderr
        + server.cli("store", "publications", "--store", store[8:]).stderr
    )


@pytest.mark.both_databases(quick="both")
def test_a_search_covers_every_store_and_outlives_one(server, static):
    publisher = Publisher(server)
    chinese = {"zh-CN": {"name": "报销审批", "description": "每天检查 ＯＡ 里的单据。"}}
    publisher.publish(store_package("expenses", description="Checks 100% of invoices.", i18n=chinese))
    static.put(store_package("invoices", store={"slug": "invoices", "category": "data", "tags": ["Ärger"]}), icon=None)
    static.put(store_package("nameless"), name="")
    add(server, static.url, name="Static")

    def found(**query):
        return [(it["slug"], it["name"]) for it in server.get("/offers", **query)["items"]]

    assert found(q="INVOICE") == [("invoices", "Invoices"), ("expenses", "Expenses")]
    assert found(q="审批　oa", locale="zh-TW") == [("expenses", "报销审批")]
    assert found(q="%") == found(store_id="own") == [("expenses", "Expenses")]
    assert found(q="ärger") == found(category="data") == found(limit=1, after="1") == [("invoices", "Invoices")]
    assert server.get("/offers", category="data")["categories"] == {"data": 1, "other": 1}
    assert server.http.post("/stores", json={"url": f"{static.url}/"}).status_code == 409
    assert "ends in /store" in server.cli("store", "add", server.url).stderr

    static.close()
    publisher.http.post("/my/publications/expenses/unpublish")
    assert found() == [("invoices", "Invoices")]
    assert "cannot be reached" in server.get("/offers")["problems"]["Static"]
    assert server.cli("store", "remove", "static", "--yes").returncode == 0
    assert found() == []


def test_an_update_needs_consent_only_if_it_widens_or_replaces_edits(server):
    publisher, origins = Publisher(server), {"origins": ["https://oa.acme.com"]}
    publisher.publish(store_package(deskhand=origins))
    it, from_a_file = install(server, "/stores/own", "helper"), server.install(store_package(deskhand=origins))

    def update(**body):
        return server.http.post(f"{it.path}/update", json=body)

    assert update().status_code == server.http.post(f"{it.path}/rollback").status_code == 409
    first = publisher.publish(store_package(version="2", description="Reworded.", deskhand=origins))
    assert it.get()["package"]["later_version"] == "2"
    assert update().json()["package"]["version"] == "2"

    it.change(policy=origins)
    publisher.publish(store_package(version="3"))
    shown = it.get("/update")["offer"]["provenance"]["digest"]
    assert [error["message"] for error in update().json()["errors"]] == ["Open any public site"]
    publisher.publish(store_package(version="4", permissions=["bash"]))
    assert update(consent=shown).status_code == 409
    assert it.get()["package"]["version"] == "2"
    assert update(consent=it.get("/update")["offer"]["provenance"]["digest"]).status_code == 200

    server.upload(
        "PUT", f"{it.path}/package", edited := store_package(version="4", permissions=["bash"], description="Mine.")
    )
    publisher.publish(store_package(version="5"))
    assert "changes that were made" in update().json()["errors"][0]["message"]
    update(consent=it.get("/update")["offer"]["provenance"]["digest"])
    server.send("POST", f"{it.path}/rollback")
    assert read_zip(server.http.get(f"{it.path}/package").content) == edited

    fresh = install(server, "/stores/own", "helper")
    server.cli("store", "take-down", "helper@5", "--reason", "Worse.")
    assert "from 5 to 4" in server.cli("store", "update", fresh.id, "--yes").stdout
    server.send("POST", f"{first}/take-down", {"reason": "Leaks.", "all_versions": True})
    assert it.get()["package"]["takedown"] == "helper 4 (This Deskhand): Leaks."
    assert from_a_file.get()["package"]["takedown"] == "helper 1.0 (This Deskhand): Leaks."

    reader = {"Authorization": f"Bearer {server.send('POST', '/tokens', {'name': 'A', 'scopes': ['read']})['token']}"}
    paths = ("/offers", "/submissions", first, f"{it.path}/package", "/static-store", "/publishers")
    assert [server.http.get(path, headers=reader).status_code for path in paths] == [200, *[403] * 5]


@pytest.mark.limit("connection.MAX_REPLY_BYTES")
def test_a_store_gets_no_more_than_it_should(server, site, static):
    site.pages["/index.json"] = Reply("", 302, {"Location": f"{static.url}/index.json"})
    assert "redirects to" in server.cli("store", "add", site.url, "--token", "secret").stderr
    site.pages["/index.json"] = " " * (connection.MAX_REPLY_BYTES + 1)
    assert "sends more than" in server.cli("store", "add", site.url).stderr
    site.pages["/index.json"] = "[" * 100_000
    assert "has no index" in server.cli("store", "add", site.url).stderr

    index = json.dumps({"apps": [None, {"slug": "\ud83d"}]})
    site.pages["/index.json"] = lambda asked: Reply(
        index, 304 if "If-None-Match" in asked.headers else 200, {"ETag": '"1"'}
    )
    add(server, site.url)
    assert server.get("/offers") == {"items": [], "next": None, "categories": {}, "problems": {}}
    assert site.requests[-1].headers["If-None-Match"] == '"1"'


def test_a_store_that_is_added_again_updates_what_came_from_it_and_counts_only_installs(server):
    publisher = Publisher(server)
    publisher.publish(store_package())
    store = add(server, publisher.url)
    server.get(f"{store}/offer", slug="helper")
    it, _ = install(server, store, "helper"), install(server, "/stores/own", "helper")
    server.send("DELETE", store)
    assert "Add it again" in server.http.get(f"{it.path}/update").json()["detail"]

    add(server, publisher.url)
    publisher.publish(store_package(version="1.1"))
    assert server.send("POST", f"{it.path}/update")["package"]["version"] == "1.1"
    assert [one["installs"] for one in publisher.http.get("/my/publications").json()["publications"]] == [2]
