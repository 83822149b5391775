"""The tools of the MCP servers that a Digital Human requires, and that its owner has consented to."""

import asyncio
import base64
import hashlib
import re
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from pydantic import BaseModel

from deskhand_contracts.common import compact_json, well_formed
from deskhand_contracts.events import Call, Event, Returned
from deskhand_dhp.config import effective_config
from deskhand_runner.agent.tools.mcp.schemas import acceptable
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.mcp_servers import Required
from deskhand_runner.digital_humans.permissions import permissions_of
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import Definition, OutcomeUnknown, Tool, ToolError
from deskhand_runner.runs.context import RunContext
from deskhand_service.errors import Conflict

MAX_RESULT_CHARACTERS = 200_000

_LONGEST_NAME = 64
_PICTURE_SUFFIXES = {"image/png": "png", "image/jpeg": "jpg", "image/webp": "webp", "image/gif": "gif"}
_HOW_TO_LOOK = "`deskhand mcp NAME` shows its command or address."
_CONNECTION = "deskhand_runner.agent.tools.mcp.connection"


class _Anything(BaseModel):
    """The server checks the arguments."""


@dataclass
class ServerTools:
    context: Context
    run: RunContext
    tools: list[Tool] = field(default_factory=list)
    writing: set[str] = field(default_factory=set)
    """All but those that their server marks as read-only."""

    writing_here: set[str] = field(default_factory=set)
    """Of those, the ones whose server runs on this machine."""

    async def start(self, servers: list[Required], stack: AsyncExitStack) -> None:
        run, row = self.run, self.run.digital_human
        for required in servers:
            if (permission := required.permission_in(permissions_of(row, self.context.vault))) and required.package:
                connection = await asyncio.to_thread(import_module, _CONNECTION)
                # Only a server that came with the package may have the package's settings.
                config = effective.config(row, self.context.vault) if required.is_bundled else {}
                config |= effective_config(required.package.spec.config_schema, config | permission.config)
                try:
                    client, offered = await stack.enter_async_context(
                        connection.connected(self.context.settings, run.files.root, required.package, config)
                    )
                except connection.NotStarted as failure:
                    said = self.run.secrets.redactor.text(str(failure))
                    said = said if len(said) < 1000 else f"{said[:200]} … {said[-800:]}"
                    raise Conflict(f"The MCP server '{required.id}' did not start: {said} {_HOW_TO_LOOK}") from None
                for tool in offered:
                    self._add(required, client, tool)

    def _add(self, required: Required, client: Any, tool: Any) -> None:
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{required.id.rpartition('/')[2]}__{tool.name}")
        if len(name) > _LONGEST_NAME or any(other.name == name for other in self.tools):
            name = f"{name[: _LONGEST_NAME - 8]}{hashlib.sha256(f'{required.id} {tool.name}'.encode()).hexdigest()[:8]}"
        definition = Definition(name, (tool.description or "")[:2000], acceptable(tool.input_schema))
        self.tools.append(Tool(name, _Anything, partial(self._call, required, client, tool.name), definition))
        if not (tool.annotations and tool.annotations.read_only_hint):
            self.writing.add(name)
            if required.package and (server := required.package.spec.mcp_server) and server.transport == "stdio":
                self.writing_here.add(name)

    async def _call(self, required: Required, client: Any, name: str, call: Call, _: object) -> list[Event]:
        row, _mode = await self.run.as_it_is_now()
        if not required.permission_in(permissions_of(row, self.context.vault)):
            raise ToolError(f"The owner has withdrawn their consent to '{required.id}'.")
        try:
            result = await client.call_tool(name, call.args)
        except Exception as error:
            said = self.run.secrets.redactor.text(f"The server failed: {import_module(_CONNECTION).cause_of(error)}")
            is_clear = call.tool not in self.writing or _was_turned_away(error)
            raise (ToolError if is_clear else OutcomeUnknown)(said[:1000]) from None
        returned, texts = Returned(call_id=call.id, ok=not result.is_error), []
        for number, part in enumerate(result.content, start=1):
            if picture := await self._saved_picture(part, f"pictures/{self.run.id}-{call.id}-{number}"):
                returned.image = returned.image or picture
            texts.append(f"[A picture, saved as {picture}]" if picture else _text_of(part))
        text = self.run.secrets.redactor.text("\n".join(texts) or compact_json(result.structured_content))
        returned.value = well_formed(text[:MAX_RESULT_CHARACTERS])
        return [returned]

    async def _saved_picture(self, part: Any, stem: str) -> str | None:
        """Its name in the workspace. The call has been made by now, so a picture that cannot be kept is no error."""
        content = getattr(part, "resource", part)
        data = getattr(content, "data", None) or getattr(content, "blob", None)
        if data and (suffix := _PICTURE_SUFFIXES.get(content.mime_type)):
            with suppress(ToolError, OSError, ValueError):
                return await asyncio.to_thread(self.run.files.write, f"{stem}.{suffix}", base64.b64decode(data))
        return None


def _was_turned_away(error: Exception) -> bool:
    """The client itself says -32600 of an answer that it cannot read. Servers say -32602 of a tool's output too."""
    code, words = getattr(error, "code", None), str(error).lower()
    has_no_session = code == -32600 and "session terminated" in words
    has_wrong_arguments = code == -32602 and "output" not in words
    return code == -32601 or has_no_session or has_wrong_arguments


def _text_of(part: Any) -> str:
    content = getattr(part, "resource", part)
    if part.type == "resource_link":
        return " ".join(filter(None, [f"[{part.name}]({part.uri})", part.description]))
    if hasattr(content, "text"):
        return str(content.text)
    about = " ".join(str(fact) for fact in (getattr(content, "uri", None), content.mime_type) if fact)
    return f"[{part.type}, which cannot be shown: {about}]"
