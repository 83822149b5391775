"""The file tools, with Claude Code's names and arguments. They read the workspace and the owner's folders."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, JsonValue

from deskhand_contracts.events import Call, Event
from deskhand_dhp.files import GUIDE
from deskhand_dhp.guides import description_in
from deskhand_dhp.rules import INSTALLED_SKILLS
from deskhand_runner.agent.tools import documents
from deskhand_runner.agent.tools.search import Glob, Grep, glob, grep
from deskhand_runner.platform.tools import Definition, Tool, ToolError, define, returned
from deskhand_runner.platform.workspaces.files import WorkspaceFiles

MAX_LISTED_SKILLS = 40


class Edit(BaseModel):
    """Replace exact text in a file."""

    file_path: str
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False


class Skill(BaseModel):
    """Read the instructions of an installed skill."""

    skill: str = Field(validation_alias=AliasChoices("skill", "command", "name"))
    args: str = ""


def file_tools(files: WorkspaceFiles, skills: Iterable[str]) -> list[Tool]:
    def tool(arguments: type[BaseModel], work: Callable[[WorkspaceFiles, Any], JsonValue]) -> Tool:
        async def run(call: Call, args: BaseModel) -> list[Event]:
            return returned(call, await asyncio.to_thread(work, files, args))

        return Tool(arguments.__name__, arguments, run)

    return [
        Tool("Read", documents.Read, partial(documents.read, files)),
        Tool("Write", documents.Write, partial(documents.write, files)),
        tool(Edit, _edit),
        tool(Glob, glob),
        tool(Grep, grep),
        replace(tool(Skill, _skill), definition=_with_skills(define("Skill", Skill), files, skills)),
    ]


def _edit(files: WorkspaceFiles, args: Edit) -> str:
    text, old, new = files.read_text(args.file_path), args.old_string, args.new_string
    if "\r\n" in text and "\r" not in old + new:
        # Read shows no carriage returns, so the decider cannot know of them.
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    count = text.count(old)
    if count == 0:
        raise ToolError(f"old_string is not in {args.file_path}.")
    if count > 1 and not args.replace_all:
        raise ToolError(f"old_string is in the file {count} times. Give more of its text, or set replace_all.")
    return f"Replaced {count} in {files.write(args.file_path, text.replace(old, new).encode())}."


def _skill(files: WorkspaceFiles, args: Skill) -> str:
    folder = f"{INSTALLED_SKILLS}{args.skill.strip('/').rpartition('/')[2]}"
    if not (path := files.locate(folder)).is_dir():
        raise ToolError(f"There is no skill '{args.skill}'. Its own are: {', '.join(files.skills) or 'none'}.")
    names = files.names_in(path)
    listing = f"Files in {folder}/: {', '.join(names)}"
    guide = files.read_text(f"{folder}/{GUIDE}").replace("$ARGUMENTS", args.args) if GUIDE in names else ""
    return f"{guide}\n\n{listing}".strip()


def _with_skills(definition: Definition, files: WorkspaceFiles, names: Iterable[str]) -> Definition:
    """Only what each is for is sent with every request. The rest is read when it is wanted."""
    lines = []
    for name in islice(dict.fromkeys(names), MAX_LISTED_SKILLS):
        with suppress(ToolError, OSError):
            lines.append(f"- {name}: {description_in(files.read(f'{INSTALLED_SKILLS}{name}/{GUIDE}'))}")
    return definition._replace(description="\n".join([definition.description, *lines]))
