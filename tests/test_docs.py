import re
from typing import get_args

from deskhand_cli.main import COMMANDS, GROUPS, STORE_COMMANDS
from deskhand_contracts.writes import WriteState
from deskhand_dhp.policy import Action, Policy, Verify
from deskhand_dhp.spec import Spec
from deskhand_registry.review.rules import RULES
from deskhand_runner.app import ENDPOINTS
from deskhand_service.settings import Settings
from tests.support.cast import Team
from tests.support.packages import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
ALL = "\n".join(PAGES.values())


def page(name):
    return PAGES[ROOT / "docs" / name]


def test_the_settings_page_names_every_setting_and_no_other():
    assert set(re.findall(r"DESKHAND_([A-Z_]+)", page("settings.md"))) == set(map(str.upper, Settings.model_fields))


def test_the_api_page_names_every_route():
    paths = {re.sub(r"^/api/v1|:path", "", it.path) for it in ENDPOINTS if it.path.startswith("/api")}
    assert set(re.findall(r"`(?:GET|PUT|POST|PATCH|DELETE) (/[^`]*)`", page("api.md"))) == paths | {"/openapi.json"}


def test_the_spec_page_names_every_field():
    assert [field for field in Spec.model_fields if f"`{field}" not in page("spec.md")] == []


def test_the_tools_page_names_every_tool(server, cast):
    Team(server, "Scout").start()
    offered = cast["Research Lead"].tools
    assert offered
    assert [name for name in offered if f"`{name}`" not in page("tools.md")] == []


def test_commands_that_the_docs_name_exist():
    groups = {f"deskhand {name}": commands for name, (*_, commands) in GROUPS.items()}
    groups[f"deskhand(?! (?:{'|'.join(GROUPS)})\\b)"] = COMMANDS
    for prefix, commands in groups.items():
        assert set(re.findall(rf"\b{prefix} ([a-z-]+)", ALL)) <= {name for group in commands.values() for name in group}


def test_the_store_page_names_every_rule_and_command():
    commands = [f"deskhand store {name}" for group in STORE_COMMANDS.values() for name in group]
    assert [name for name in [*(f"`{rule}`" for rule in RULES), *commands] if name not in page("store.md")] == []


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            assert (path.parent / file).exists()
            headings = re.findall(r"^#+ (.*)", PAGES.get((path.parent / file).resolve(), text), re.MULTILINE)
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_guards_page_names_every_key_of_a_policy_and_every_state_of_a_write():
    words = [*Policy.model_fields, *Action.model_fields, *Verify.model_fields, *get_args(WriteState)]
    assert [word for word in words if f"`{word}" not in page("guards.md")] == []


def test_the_deployment_page_names_every_metric(server):
    names = re.findall(r"^# TYPE deskhand_(\w+)", server.http.get(f"{server.url}/metrics").text, re.MULTILINE)
    assert names
    assert [name for name in names if f"`{name}`" not in page("deployment.md")] == []
