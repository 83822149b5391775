import json
import re
import shlex
from itertools import takewhile
from typing import get_args

from deskhand_cli.demo.sample import adapted_sample
from deskhand_cli.main import GROUPS
from deskhand_contracts.writes import WriteState
from deskhand_dhp.policy import Action, Policy, Verify
from deskhand_dhp.spec import Spec
from deskhand_registry.review.rules import RULES
from deskhand_runner.app import ENDPOINTS
from deskhand_service.settings import Settings
from tests.release.surface import commands
from tests.support.packages import ROOT, unpack
from tests.support.scripted_team import Team

PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]}
ALL = "\n".join(PAGES.values())


def page(name):
    return PAGES[ROOT / "docs" / name]


def test_the_settings_page_names_every_setting_and_no_other():
    assert set(re.findall(r"DESKHAND_([A-Z_]+)", page("settings.md"))) == set(map(str.upper, Settings.model_fields))


def test_the_api_page_names_every_route():
    paths = {re.sub(r"^/api/v1|:path", "", it.path) for it in ENDPOINTS if it.path.startswith("/api")}
    assert set(re.findall(r"`(?:GET|PUT|POST|PATCH|DELETE) (/[^`]*)`", page("api.md"))) == paths | {"/openapi.json"}


def test_the_spec_page_names_every_field():
    schema, text = Spec.model_json_schema(), page("spec.md") + page("guards.md") + page("actions.md")
    fields = {field for shape in [schema, *schema["$defs"].values()] for field in shape.get("properties", [])}
    named = {word for code in re.findall(r"`+([^`]+)`+", text) for word in re.findall(r"\w+", code)}
    assert fields - named == set()


def test_the_tools_page_names_every_tool(server, scripted_team):
    Team(server, "Scout").start()
    offered = scripted_team["Research Lead"].tools
    assert offered
    assert [name for name in offered if f"`{name}`" not in page("tools.md")] == []


def examples_in(text):
    """The arguments of each `deskhand` command in its shell blocks."""
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"(?:^|\s)deskhand ([a-z].*)", block, re.MULTILINE):
            yield list(takewhile(lambda word: word not in ("&", "&&", ">", "|"), shlex.split(line, comments=True)))


def test_the_commands_page_has_every_command_and_no_other():
    assert set(re.findall(r"^\| `(deskhand [a-z -]*[a-z])", page("commands.md"), re.MULTILINE)) == set(commands())


def test_commands_and_flags_that_the_docs_name_exist():
    known = commands()
    for code in re.findall(r"`(deskhand [a-z][^`]*)`", ALL):
        words, flags = code.replace(",", "").split(), re.findall(r"--[a-z-]+", code)
        command = known.get(" ".join(words[:3])) or known.get(" ".join(words[:2]))
        assert command or (len(words) == 2 and words[1] in GROUPS), code
        assert not flags or {*flags} <= {"--help", *(it for p in command.params for it in p.opts + p.secondary_opts)}, (
            code
        )


def test_every_example_of_a_command_is_taken_by_it():
    known, examples = commands(), list(examples_in(ALL))
    assert len(examples) > 70
    for words in examples:
        length = 2 if words[0] in GROUPS else 1
        name = " ".join(["deskhand", *words[:length]])
        known[name].make_context(name, words[length:])  # Raises for a wrong flag, value or number of arguments.


def test_the_scripts_page_s_commands_run_as_they_are_written(server, office, tmp_path, monkeypatch):
    unpack(adapted_sample(office.url), tmp_path / "oa-approval-agent")
    (tmp_path / "state.json").write_text(json.dumps(office.login()))
    monkeypatch.chdir(tmp_path)
    for words in examples_in(page("scripts.md").partition("## 2.")[2].replace("~/", "")):
        without_a_window = ["--file", "state.json"] if words == ["login", "oa"] else []
        done = server.cli(*words, *without_a_window)
        assert done.returncode == 0, (words, done.stderr)
    [it] = server.get("/digital-humans")["items"]
    assert it["mode"] == "act"
    assert "Would approve: 3" in it["last_run"]["report"]


def test_the_store_page_names_every_rule():
    assert [rule for rule in RULES if f"`{rule}`" not in page("store.md")] == []


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            assert (path.parent / file).exists()
            headings = re.findall(r"^#+ (.*)", PAGES.get((path.parent / file).resolve(), text), re.MULTILINE)
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_guards_page_names_every_key_of_a_policy_and_every_state_of_a_write():
    words = [*Policy.model_fields, *Action.model_fields, *Verify.model_fields, *get_args(WriteState)]
    assert [word for word in words if f"`{word}" not in page("guards.md") + page("actions.md")] == []


def test_the_deployment_page_names_every_metric(server):
    names = re.findall(r"^# TYPE deskhand_(\w+)", server.http.get(f"{server.url}/metrics").text, re.MULTILINE)
    assert names
    assert [name for name in names if f"`{name}`" not in page("deployment.md")] == []
