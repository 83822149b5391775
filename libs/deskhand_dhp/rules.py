"""Rules that tie a spec's fields to each other and to the package's files."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from deskhand_dhp.findings import FieldPath, did_you_mean
from deskhand_dhp.policy import ITEM, Policy
from deskhand_dhp.spec import Spec
from deskhand_sentences.catalogue import Say

INSTALLED_SKILLS = ".claude/skills/"
IF_ALONE = "; give the folder or zip that holds the spec and its scripts"
CATEGORIES = ("shopping", "news", "content", "dev-tools", "productivity", "data", "social", "other")

_SCRIPT_IN_PROMPT = re.compile(r"\.claude/skills/[\w./-]{1,200}?\.js\b")


class Fault(NamedTuple):
    path: FieldPath
    message: str
    fatal: bool = True


def packaged_path(script: str) -> str:
    """Where the package keeps a file that is named by its place in the workspace."""
    return script.removeprefix(".claude/") if script.startswith(INSTALLED_SKILLS) else script


def installed_path(script: str) -> str:
    return f".claude/{script}" if script.startswith("skills/") else script


def same_script(one: str | None, other: str | None) -> bool:
    return bool(one and other and packaged_path(one.casefold()) == packaged_path(other.casefold()))


def spec_faults(spec: Spec, files: Collection[str]) -> Iterator[Fault]:
    yield from _required_by_type(spec)
    yield from _settings(spec)
    yield from _subscriptions(spec)
    yield from _bundled_files(spec, files)
    for fault in policy_faults(spec.deskhand, spec, files):
        yield fault._replace(path=("deskhand", *fault.path))
    yield from _unknown_keys(spec, ())
    if spec.store.category not in (None, *CATEGORIES):
        yield Fault(("store", "category"), f"a store lists only: {', '.join(CATEGORIES)}", fatal=False)


def policy_faults(policy: Policy, spec: Spec, files: Collection[str]) -> Iterator[Fault]:
    def script(path: FieldPath, name: str) -> Iterator[Fault]:
        if packaged_path(name) not in files:
            yield Fault(path, f"the package has no {packaged_path(name)}{_if_alone(files)}")
        elif not name.endswith(".js"):
            yield Fault(path, "must be a .js file")

    def setting(path: FieldPath, key: str, kind: str) -> Iterator[Fault]:
        keys = [setting.key for setting in spec.config_schema if setting.type == kind]
        if key not in keys:
            yield Fault(path, f"'{key}' is not a {kind} setting{did_you_mean(key, keys)}")

    if policy.routine:
        yield from script(("routine",), policy.routine)
    if policy.act_when:
        yield from setting(("act_when",), policy.act_when, "boolean")
    for index, read in enumerate(policy.reads or []):
        if not read.body and re.fullmatch(r"(\w+://[^/]*)?[/*]*\*", read.url):
            message = "lets every such request leave in every mode, a rehearsal too; name the path"
            yield Fault(("reads", index, "url"), message)
    actions = policy.actions or []
    yield from _repeats([packaged_path(it.script or str(n)) for n, it in enumerate(actions)], "actions", "script")
    # Two scripts may share a name, and so their items. The gate knows an action's requests by its name alone.
    for index, action in enumerate(actions):
        if action.request and any(it.name == action.name for it in actions[:index] if it.request):
            yield Fault(("actions", index, "name"), f"'{action.name}' is the name of another action too")
        if action.script:
            yield from script(("actions", index, "script"), action.script)
        for number, request in enumerate(action.request):
            if not re.match(r"(https?|wss?)://[^/{]+/|\*", request.url):
                message = "must be a whole address, such as https://oa.example.com/claims/{item}"
                yield Fault(("actions", index, "request", number, "url"), message)
        if isinstance(action.max_per_run, str):
            yield from setting(("actions", index, "max_per_run"), action.max_per_run, "number")
        if action.verify and not action.names_an_item:
            needed = "the action's 'key'" if action.script else f"{ITEM} in the action's 'request'"
            yield Fault(("actions", index, "verify"), f"needs {needed}, to know what to look for")
        for verify in action.verify:
            if verify.script:
                yield from script(("actions", index, "verify"), verify.script)
            if action.names_an_item and len(verify.fields) != max(len(action.key), 1):
                yield Fault(("actions", index, "verify"), "needs one 'field' for each part of the action's 'key'")


def _required_by_type(spec: Spec) -> Iterator[Fault]:
    if spec.type != "skill" and not spec.author:
        yield Fault(("author",), Say.REQUIRED())
    if spec.type == "automation" and not spec.system_prompt.strip():
        is_there = "system_prompt" in spec.model_fields_set
        yield Fault(("system_prompt",), Say.PROMPT_IS_EMPTY() if is_there else "is required for type 'automation'")
    if spec.type == "mcp" and not spec.mcp_server:
        yield Fault(("mcp_server",), "is required for type 'mcp'")
    if spec.type == "extension":
        yield Fault(("type",), "'extension' is reserved, and nothing runs it")


def _settings(spec: Spec) -> Iterator[Fault]:
    yield from _repeats([setting.key for setting in spec.config_schema], "config_schema", "key")
    for index, setting in enumerate(spec.config_schema):
        if setting.type == "select" and not setting.options:
            yield Fault(("config_schema", index, "options"), "is required for a select")
            continue
        try:
            setting.default = setting.parse(setting.default)
        except ValueError as error:
            setting.default = None
            yield Fault(("config_schema", index, "default"), f"is ignored: it {error}", fatal=False)


def _subscriptions(spec: Spec) -> Iterator[Fault]:
    yield from _repeats([subscription.id for subscription in spec.subscriptions], "subscriptions", "id")
    keys = [setting.key for setting in spec.config_schema]
    for index, subscription in enumerate(spec.subscriptions):
        key, kind = subscription.config_key, subscription.source.type
        if key and key not in keys:
            message = f"'{key}' is not a setting{did_you_mean(key, keys)}"
            yield Fault(("subscriptions", index, "config_key"), message)
        if kind in ("custom", "wecom"):
            message = f"nothing fires a '{kind}' source; start its runs yourself"
            yield Fault(("subscriptions", index, "source", "type"), message, fatal=False)


def _bundled_files(spec: Spec, files: Collection[str]) -> Iterator[Fault]:
    folders = {name.split("/")[1] for name in files if name.startswith("skills/") and name.count("/") > 1}
    for index, skill in enumerate(spec.requires.skills):
        path, folder = ("requires", "skills", index), f"skills/{skill.folder}/"
        if skill.folder not in folders and skill.bundled:
            wanted = next((name for name in skill.files if name.endswith(".js")), "")
            yield Fault(path, f"the package has no {folder}{wanted}{_if_alone(files)}")
        elif skill.folder in folders:
            for position, name in enumerate(skill.files):
                if folder + name not in files:
                    message = f"the package has no {folder}{name}"
                    yield Fault((*path, "files", position), message, fatal=name != "SKILL.md")
    required = {skill.folder for skill in spec.requires.skills}
    for script in sorted(set(_SCRIPT_IN_PROMPT.findall(spec.system_prompt))):
        skill_id = script.split("/")[2]
        if packaged_path(script) not in files and (skill_id in folders or skill_id not in required):
            yield Fault(("system_prompt",), f"calls {script}, which the package does not hold", fatal=False)


def _if_alone(files: Collection[str]) -> str:
    is_bare_spec = len(files) == 1 and next(iter(files)).startswith("spec.y")
    return IF_ALONE if is_bare_spec else ""


def _repeats(values: list[Any], section: str, key: str) -> Iterator[Fault]:
    seen = set()
    for index, value in enumerate(values):
        if value is not None and value in seen:
            yield Fault((section, index, key), f"'{value}' is used twice")
        seen.add(value)


def _unknown_keys(value: Any, path: FieldPath) -> Iterator[Fault]:
    if isinstance(value, BaseModel):
        if getattr(value, "type", None) in ("custom", "wecom"):
            return
        known = type(value).model_fields
        for key in value.model_extra or {}:
            yield Fault((*path, key), f"is not a known field{did_you_mean(key, known)}", fatal=False)
        value = {key: getattr(value, key) for key in known}
    if isinstance(value, dict | list):
        for place, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unknown_keys(item, (*path, place))
