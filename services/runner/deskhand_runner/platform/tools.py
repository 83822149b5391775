"""The one interface that tools offer and that guards wrap."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol, cast

from pydantic import BaseModel, JsonValue, ValidationError

from deskhand_contracts.common import MAX_DEPTH, depth_of, well_formed
from deskhand_contracts.events import Call, Event, Returned
from deskhand_dhp.findings import did_you_mean, findings_of
from deskhand_sentences.coded import code_of, coded
from deskhand_service.errors import Invalid

_OTHER_NAMES = {"browser_wait": "browser_wait_for", "web_fetch": "WebFetch", "WebSearch": "web_search", "bash": "Bash"}
# These fill a command in; a decider never gives them.
_INTERNAL_FIELDS = ("do", "whole")


class ToolError(Exception):
    """Its message goes to the decider, and says what to do instead."""


class OutcomeUnknown(Exception):
    """A write may or may not have had its effect."""


class Definition(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


class Tools(Protocol):
    @property
    def definitions(self) -> Sequence[Definition]: ...

    async def call(self, call: Call) -> list[Event]:
        """What came of the call: its `Returned`, with anything else. To ask or to stop the run, it raises `Halt`."""


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[BaseModel]
    """Its docstring is the tool's description."""
    run: Callable[[Call, Any], Awaitable[list[Event]]]
    definition: Definition | None = None
    """If it is not the one that follows from its arguments."""
    is_listed: bool = True
    """If not, it is for routines, and no model is told of it."""


class Toolbox:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        listed = (tool for tool in self._tools.values() if tool.is_listed)
        self.definitions = [tool.definition or define(tool.name, tool.arguments) for tool in listed]

    async def call(self, call: Call) -> list[Event]:
        if call.tool not in self._tools:
            names = [tool.name for tool in self.definitions]
            hint = did_you_mean(call.tool, names) or "."
            return refused(call, f"There is no tool '{call.tool}'{hint} The tools are: {', '.join(names)}.")
        tool = self._tools[call.tool]
        try:
            return await tool.run(call, arguments_of(call, tool.arguments))
        except (ToolError, Invalid) as error:
            return refused(call, str(error))
        except OSError as error:
            return refused(call, f"{call.tool} failed: {error.strerror}.")


def checked_arguments(args: object) -> dict[str, JsonValue] | str:
    """A decider's arguments if they can be recorded, or else what is wrong with them."""
    if not isinstance(args, dict):
        return "The arguments must be one JSON object. If they were cut off, send shorter ones."
    if depth_of(args) > MAX_DEPTH:
        return f"The arguments are nested more than {MAX_DEPTH} levels deep."
    return cast(dict[str, JsonValue], well_formed(args))


def arguments_of(call: Call, shape: type[BaseModel]) -> Any:
    if call.fault:
        raise ToolError(call.fault)
    try:
        # Models fill in null for what they mean to leave out.
        return shape.model_validate({name: value for name, value in call.args.items() if value is not None})
    except ValidationError as invalid:
        faults = "; ".join(map(str, findings_of(invalid)))
        if any(error["type"] == "extra_forbidden" for error in invalid.errors()):
            faults += f". It takes: {', '.join(define(call.tool, shape).schema['properties'])}."
        raise ToolError(f"The arguments of {call.tool} are wrong. {faults}") from None


def returned(call: Call, value: JsonValue) -> list[Event]:
    return [Returned(call_id=call.id, value=well_formed(value))]


def refused(call: Call, why: str) -> list[Event]:
    return [Returned(call_id=call.id, ok=False, value=coded(str(well_formed(why)), code_of(why)))]


def canonical_name(name: str) -> str:
    """Prompts also write a tool as mcp__<server>__<tool>."""
    plain = name.split("__", 2)[-1] if name.startswith("mcp__") else name
    return _OTHER_NAMES.get(plain, plain)


def name_among(tools: Sequence[Definition], name: str) -> str:
    """A prompt may name a server's tool without its server, which works unless one of ours has that name."""
    if any(tool.name == name for tool in tools):
        return name
    of_servers = (it.name for it in reversed(tools) if it.name.startswith("mcp__") and canonical_name(it.name) == name)
    return next(of_servers, canonical_name(name))


@cache
def define(name: str, arguments: type[BaseModel]) -> Definition:
    schema = arguments.model_json_schema()
    lean = _lean(schema, schema.get("$defs", {}))
    lean.pop("description", None)
    for field in _INTERNAL_FIELDS:
        lean["properties"].pop(field, None)
    return Definition(name, " ".join((inspect.getdoc(arguments) or "").split()), lean)


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """A schema without what a model does not need. It is sent, and paid for, with every request."""
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    lean: dict[str, Any] = {key: schema[key] for key in ("type", "enum", "required", "description") if key in schema}
    if "anyOf" in schema:
        # The first form is the one to teach. The others are accepted all the same.
        lean |= _lean(schema["anyOf"][0], definitions)
    if "items" in schema:
        lean["items"] = _lean(schema["items"], definitions)
    if "properties" in schema:
        lean["properties"] = {name: _lean(field, definitions) for name, field in schema["properties"].items()}
    elif schema.get("type") == "object":
        lean["additionalProperties"] = True
    return lean
