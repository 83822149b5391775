"""What an export holds, what it gives away, and what counts as more power."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskhand_dhp.disclosures import disclosures
from deskhand_dhp.files import read_zip
from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import read_package
from deskhand_dhp.policy import Policy
from deskhand_dhp.powers import powers_of, widenings
from deskhand_dhp.sharing import shareable
from deskhand_dhp.versions import is_later, order_of
from tests.support.packages import SPEC, package, scheduled

HEAD = "# 审批 😀\nname: A  # ours\nversion: 1.10\nauthor: B\ndescription: C\ntype: automation\nsystem_prompt: |\n  D\n"
HOOK = "subscriptions:\n  - source:\n      type: webhook\n      config:\n        secret: {}  # signs\n        path: a\n"
OWNERS = Policy(origins=["https://oa.acme.com"])


def shared(text, policy=None, encoding="utf-8"):
    return shareable(read_package({"spec.yml": text.encode(encoding)}), policy).files["spec.yaml"].decode("utf-8-sig")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("secret", ["abc", "'a b'", '"\\u0061bc"', "12345"])
def test_a_webhook_secret_is_taken_out_and_all_else_stays(encoding, newline, secret):
    written, expected = ((HEAD + HOOK.format(value)).replace("\n", newline) for value in (secret, '""'))
    assert shared(written, encoding=encoding) == expected


@pytest.mark.parametrize(
    "rest",
    [
        "x: &s long-secret-1\nsubscriptions: [{type: webhook, config: {secret: *s}}]",
        "subscriptions:\n- type: webhook\n  config:\n    secret: >-\n      long-secret-1\n# long-secret-1\n---\n",
        "subscriptions: [{source: {type: webhook, secret: long-secret-1}}]",
        "x: &d {secret: long-secret-1}\nsubscriptions: [{source: {type: webhook, config: {<<: *d}}}]",
    ],
)
def test_a_webhook_secret_is_found_however_it_is_written(rest):
    files = {"spec.yaml": (HEAD + rest).encode(), "README.md": b"openssl dgst -hmac long-secret-1"}
    assert b"long-secret-1" not in b"".join(shareable(read_package(files)).files.values())


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("", "deskhand:\n  origins:\n  - https://oa.acme.com\n"),
        (
            "deskhand: {actions: []}  # none\n",
            "deskhand:\n  origins:\n  - https://oa.acme.com\n  actions: []  # none\n",
        ),
        (
            "deskhand:\n    # where\n    origins:\n      - https://a.com\n\n    # what\n    actions: []\n",
            "deskhand:\n    # where\n    origins:\n    - https://oa.acme.com\n\n    # what\n    actions: []\n",
        ),
        (
            "deskhand:\n  actions: []  # none\n# next\nicon: a",
            "deskhand:\n  actions: []  # none\n  origins:\n  - https://oa.acme.com\n# next\nicon: a",
        ),
    ],
)
def test_the_owners_policy_replaces_only_its_keys(block, expected):
    assert shared(HEAD + block, OWNERS) == HEAD + expected


def test_a_spec_in_json_stays_json():
    hook = [{"source": {"type": "webhook", "config": {"secret": "abc"}}}]
    written = json.loads(shared(json.dumps(SPEC | {"icon": "😀", "subscriptions": hook}), OWNERS))
    assert written["deskhand"] == {"origins": ["https://oa.acme.com"]}
    assert written["icon"] == "😀"
    assert written["subscriptions"][0]["source"]["config"] == {"secret": ""}


def test_a_spec_that_cannot_be_edited_safely_is_refused():
    with pytest.raises(PackageError, match="without YAML aliases"):
        shared(f"{HEAD}deskhand:\n  origins: &o [https://a.com]\nx: *o\n", OWNERS)
    with pytest.raises(PackageError, match="also its path"):
        shared(HEAD + HOOK.format("github-hook").replace("path: a", "path: github-hook"))


def test_what_a_package_gives_away_is_listed_by_file_and_line():
    readme = "Acme's helper\nhelpdesk@acme.com.cn, 13912345678\nhttp://10.0.0.8/ https://example.com\n对接星河项目\nblue-horse"
    files = package(
        files={"README.md": readme, "a.png": b"\0"}, browser_login=[{"url": "https://oa.acme.com.cn", "label": "OA"}]
    )
    found = disclosures(read_package(files), "星河， Globex", ["blue-horse"])
    assert [(it.kind, it.text, it.file, it.line) for it in found] == [
        ("key", "value of a secret setting", "README.md", 5),
        ("address", "10.0.0.8", "README.md", 3),
        ("address", "oa.acme.com.cn", "spec.yaml", 10),
        ("name", "Acme", "README.md", 1),
        ("name", "helpdesk@acme.com.cn", "README.md", 2),
        ("name", "13912345678", "README.md", 2),
        ("name", "星河", "README.md", 4),
        ("name", "Tests", "spec.yaml", 4),
        ("unread", "not searched", "a.png", None),
    ]


@pytest.fixture
def customized(server):
    setting = "config_schema: [{key: team, label: Team, type: string}]\n"
    it = server.install({"spec.yaml": (HEAD + setting + HOOK.format("hook-secret")).encode()})
    it.change(config={"team": "Night shift"}, policy=OWNERS.model_dump())
    return it


def export(it, **query):
    return it.owner.http.get(f"{it.path}/export", params=query).content


@pytest.mark.reuses_server
def test_an_export_is_the_same_every_time(customized):
    assert export(customized) == export(customized)


@pytest.mark.reuses_server
def test_an_export_holds_nothing_of_the_owners_unless_asked(server, customized):
    setting = "config_schema: [{key: team, label: Team, type: string}]\n"
    it = customized
    assert read_zip(export(it)) == {"spec.yaml": (HEAD + setting + HOOK.format('""')).encode()}
    assert read_package(read_zip(export(it, policy=True))).spec.deskhand == OWNERS
    assert b"hook-secret" in read_zip(server.http.get(f"{it.path}/package").content)["spec.yaml"]


def guarded(action=(), script="fetch('/decide', { method: 'POST' })", policy=(), **spec):
    checked = {"script": "a.js", "key": "id", "max_per_run": 5, "verify": {"script": "a.js"}} | dict(action)
    block = {"origins": ["https://a.com", "https://b.com"], "actions": [checked]} | dict(policy)
    spec = {"subscriptions": scheduled(every="1h")} | spec
    return powers_of(read_package(package(files={"a.js": script, "b.js": ""}, deskhand=block, **spec)))


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({"description": "Reworded.", "script": "await fetch('/decide?v=2', { method: 'post' })"}, []),
        ({"action": {"max_per_run": 2}, "policy": {"origins": []}, "subscriptions": scheduled(every="1d")}, []),
        ({"policy": {"origins": ["https://c.com"]}}, ["origin"]),
        ({"policy": {"origins": None, "actions": None}}, ["any_site", "any_write"]),
        ({"policy": {"reads": [{"url": "*/decide"}]}}, ["read"]),
        *[({"action": {key: value}}, ["action"]) for key, value in [("max_per_run", 6), ("max_per_run", None)]],
        *[({"action": {key: value}}, ["action"]) for key, value in [("key", "n"), ("verify", []), ("writes", 2)]],
        ({"action": {"script": "b.js"}}, ["action"]),
        ({"script": "fetch('/delete', { method: 'POST' })"}, ["sends"]),
        ({"subscriptions": scheduled(every="1h") + scheduled(every="61m")}, ["trigger"]),
        ({"action": {"verify": {"script": "a.js", "when": {"never": True}}}}, ["action"]),
        ({"routine": "async (run) => run.call('Bash', {})"}, ["shell"]),
        ({"system_prompt": "Use Bash."}, ["shell"]),
        ({"requires": {"mcps": ["ai-browser", "files"]}}, ["mcp"]),
        ({"subscriptions": [*scheduled(every="5m"), {"source": {"type": "webhook"}}]}, ["trigger", "trigger"]),
    ],
)
def test_what_widens(change, kinds):
    assert [power.kind for power in widenings(guarded(), guarded(**change))] == kinds


def test_versions_are_ordered_as_people_read_them():
    rising = ["0.9", "1.0.0-2", "1.0.0-10", "1.0.0-beta", "1.0.0-beta.1", "1", "v1.9", "1.10", "2026.1.4"]
    assert all(map(is_later, rising[1:], rising))
    assert order_of("1.0") == order_of("1.0.0+build.5")


@given(st.text("019.-+av/ \n", max_size=8), st.text("019.", max_size=5))
def test_no_version_is_later_both_ways_or_unsafe_in_a_path(one, other):
    assert not (is_later(one, other) and is_later(other, one))
    assert order_of(one) is None or not (set(one) & set("/ \n") or ".." in one)
