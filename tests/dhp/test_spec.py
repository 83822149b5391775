import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from deskhand_dhp.config import ConfigError, Setting, change_config, effective_config, missing_settings
from deskhand_dhp.files import read_path
from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import read_package
from deskhand_dhp.spec import Spec
from deskhand_dhp.translation import translated
from tests.dhp.test_yaml import VALUES
from tests.support.packages import ROOT, package
from tests.support.store import REAL_SPECS, with_stub_scripts

HEAD = "name: A\nversion: 1.10\nauthor: B\ndescription: C\ntype: automation\nsystem_prompt: D\n"


def read(more="", **files):
    return read_package({"spec.yaml": (HEAD + more).encode(), **files})


@pytest.mark.parametrize("path", REAL_SPECS, ids=lambda path: path.stem)
def test_the_protocols_own_specs_are_read(path):
    written = yaml.safe_load(path.read_bytes())
    found = read_package(with_stub_scripts(path))
    assert found.spec.system_prompt == written["system_prompt"]
    assert [w for w in found.warnings if "known field" in w.message or "ignored" in w.message] == []
    assert Spec.model_validate_json(found.spec.model_dump_json()) == found.spec


def test_an_unquoted_version_stays_as_written():
    assert read().spec.version == "1.10"


def test_an_unknown_key_is_kept_and_warned_about():
    found = read("subscription: []")
    assert found.spec.model_extra == {"subscription": []}
    assert list(map(str, found.warnings)) == [
        "spec.yaml:7: subscription: is not a known field; did you mean 'subscriptions'?"
    ]


def test_old_spellings_are_understood():
    spec = read(
        "inputs: [{key: feed, label: F, type: url}]\nrequired_mcps: [ai-browser]\nrequires: {skill: [s]}\n"
        "subscriptions: [{type: schedule, config: {every: 5m}, input: feed}]"
    ).spec
    assert spec.config_schema[0].key == "feed"
    assert spec.requires.mcps[0].id == "ai-browser"
    assert spec.requires.skills[0].id == "s"
    assert spec.subscriptions[0].source.config.every == "5m"
    assert spec.subscriptions[0].config_key == "feed"


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (
            "config_schema:\n- key: a\n  label: A\n  type: colour",
            "spec.yaml:10: config_schema[0].type: must be 'string'",
        ),
        ("inputs:\n- key: a\n  type: text", "spec.yaml:8: config_schema[0].label: is required"),
        ("config_schema: [{key: a, label: A, type: select}]", "options: is required for a select"),
        (
            "subscriptions:\n- type: schedule\n  config:\n    every: 5s",
            ":10: subscriptions[0].source.config.every: '5s'",
        ),
        ("subscriptions: [{type: schedule, config: {cron: '61 * * * *'}}]", "is not a cron expression"),
        ("subscriptions: [{type: schedule}]", "needs 'every' or 'cron'"),
        ("subscriptions: [{type: file, config_key: x}]", "config_key: 'x' is not a setting"),
        ("subscriptions: [{id: a, type: file}, {id: a, type: file}]", "subscriptions[1].id: 'a' is used twice"),
        (
            "requires: {skills: [{id: s, bundled: true, files: [index.js]}]}",
            "has no skills/s/index.js; give the folder",
        ),
        ("requires: {skills: [{id: s, files: [../x]}]}", "'..' is not allowed"),
        ("browser_login: [{url: 'javascript:1', label: A}]", "starts with http"),
        ("store: {slug: Not A Slug}", "store.slug: must be lower-case"),
        ("deskhand: {routine: r.js}", "deskhand.routine: the package has no r.js"),
        ("deskhand: {origin: []}", "deskhand.origin: is not a known field; did you mean 'origins'?"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_field(more, said):
    with pytest.raises(PackageError) as refused:
        read(more)
    assert said in str(refused.value)


def test_a_skill_without_instructions_is_kept():
    assert read(**{"skills/s/index.js": b"1"}).skills == {"s": {"index.js": b"1"}}


def test_every_placeholder_address_in_the_sample_is_named():
    files = read_path(ROOT / "examples/oa-approval-agent")
    lines = [(name, n, line) for name in files for n, line in enumerate(files[name].splitlines(), start=1)]
    expected = {(name, number) for name, number, line in lines if b"your-oa.example.com" in line}
    assert {(warning.file, warning.line) for warning in read_package(files).warnings} == expected
    assert len(expected) >= 6


def test_a_real_address_is_no_placeholder():
    script = b"fetch('https://yourkit.com/', 'https://counterexample.com/', 'https://oa.corp.cn/example.json')"
    assert read(**{"skills/s/index.js": script}).warnings == []


def test_translation_takes_the_locale_then_the_language_then_the_original():
    spec = read("i18n: {zh-CN: {description: 简}, zh-TW: {description: 繁}}").spec
    assert [translated(spec, tag).description for tag in ("zh_tw", "zh-SG", "fr")] == ["繁", "简", "C"]


SETTINGS = [
    Setting(key="on", label="On", type="boolean", default="false"),
    Setting(key="limit", label="Limit", type="number", default=10),
    Setting(key="size", label="Size", type="select", options=[{"label": "One", "value": 1}]),
    Setting(key="site", label="Site", type="url", required=True),
    Setting(key="mail", label="Mail", type="email"),
]


def test_settings_take_their_types_and_defaults():
    config = change_config(SETTINGS, {"limit": 3}, {"limit": None, "size": "1"})
    assert effective_config(SETTINGS, config) == {"on": False, "limit": 10, "size": 1}
    assert missing_settings(SETTINGS, config) == ["site"]


@pytest.mark.parametrize(
    "change",
    [
        {"on": "maybe"},
        {"limit": "ten"},
        {"limit": True},
        {"limit": "nan"},
        {"size": 2},
        {"site": "oa"},
        {"mail": "a"},
        {"limt": 1},
    ],
)
def test_a_value_that_does_not_fit_is_named(change):
    with pytest.raises(ConfigError) as refused:
        change_config(SETTINGS, {}, change)
    assert [error.field for error in refused.value.errors] == list(change)


@given(st.sampled_from([*Spec.model_fields, "inputs", "required_skills"]), VALUES)
def test_any_value_in_any_field_is_read_or_refused(field, value):
    try:
        spec = read_package(package(**{field: value})).spec
    except PackageError as refusal:
        assert all(error.line and error.field for error in refusal.errors)
    else:
        assert Spec.model_validate_json(spec.model_dump_json()) == spec


def test_a_script_that_cannot_run_is_warned_about_with_its_line():
    [warning] = read(**{"skills/s/index.js": "// Lists.\nasync () => {\n  return “a”\n}".encode()}).warnings
    assert str(warning).startswith("skills/s/index.js:3: will not run: SyntaxError")


def test_a_number_stays_a_number_where_other_types_are_allowed_too():
    block = "deskhand: {actions: [{script: a.js, max_per_run: 1}]}"
    spec = read(
        f"{block}\ninputs: [{{key: a, label: A, type: select, options: [{{label: 1, value: 1}}]}}]", **{"a.js": b""}
    ).spec
    assert [repr(spec.deskhand.actions[0].max_per_run), repr(spec.config_schema[0].options[0].value)] == ["1", "1"]
