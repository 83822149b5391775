"""The browser tools. The browser service does the work; files come from and go to the workspace here."""

import asyncio
import json
import re
from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from deskhand_contracts import commands
from deskhand_contracts.browser import BrowserReply
from deskhand_contracts.commands import Arguments, Command, File, Milliseconds, Which
from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Call, Event, Returned
from deskhand_dhp.findings import did_you_mean
from deskhand_dhp.rules import INSTALLED_SKILLS, installed_path, packaged_path, same_script
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall
from deskhand_runner.digital_humans.secrets import without_placeholders
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import Tool, ToolError
from deskhand_runner.runs.context import RunContext

_TOUCHES = ("browser_click", "browser_fill", "browser_hover", "browser_press_key", "browser_handle_dialog")


class RunFile(Arguments):
    """Run a .js file of the workspace in the current page. It holds one async function, which gets params."""

    file: str
    params: dict[str, JsonValue] = {}
    timeout: Milliseconds = 60_000


class NewPage(Arguments):
    """Open an address in a new tab."""

    url: str


class SaveSnapshot(commands.Snapshot):
    file_path: str | None = None

    @model_validator(mode="after")
    def _all_count(self) -> Self:
        self.refuse("page", when=self.file_path, why="with filePath, which gets every page")
        return self


class SaveScreenshot(commands.Screenshot):
    file_path: str | None = None


class UploadFile(Arguments):
    """Give a file of the workspace to the input, button or area that takes it."""

    uid: Which
    file_path: str | Annotated[list[str], Field(min_length=1, max_length=20)]


class BrowserTools:
    def __init__(self, context: Context, run: RunContext, browser: Browser) -> None:
        self._context = context
        self._run = run
        self._browser = browser

    def tools(self) -> list[Tool]:
        return [
            Tool("browser_navigate", commands.Navigate, self._send),
            Tool("browser_new_page", NewPage, self._new_page),
            Tool("browser_run", RunFile, self._run_file),
            Tool("browser_wait_for", commands.WaitFor, self._send),
            Tool("browser_snapshot", SaveSnapshot, self._snapshot),
            Tool("browser_screenshot", SaveScreenshot, self._screenshot),
            Tool("browser_click", commands.Click, self._send),
            Tool("browser_scroll", commands.Scroll, self._send),
            Tool("browser_handle_dialog", commands.HandleDialog, self._send),
            Tool("browser_hover", commands.Hover, self._send),
            Tool("browser_fill", commands.Fill, self._send),
            Tool("browser_press_key", commands.PressKey, self._send),
            Tool("browser_upload_file", UploadFile, self._upload),
            Tool("browser_evaluate", commands.Evaluate, self._send),
            Tool("browser_tab", commands.Tab, self._send),
            Tool("browser_inspect", commands.Inspect, self._send),
            Tool("browser_download", commands.Download, self._download),
            Tool("browser_items", commands.Items, self._read_items, is_listed=False),
            Tool("browser_read_item", commands.ReadItem, self._read_items, is_listed=False),
        ]

    async def _send(self, call: Call, command: Command) -> list[Event]:
        return [_result(call, await self._perform(call, command))]

    async def _read_items(self, call: Call, command: commands.Items | commands.ReadItem) -> list[Event]:
        """A routine opens and types what these give, so a page must not be able to name a secret in it."""
        reply = await self._perform(call, command)
        reply.value = json.loads(without_placeholders(compact_json(reply.value))) if reply.ok else reply.value
        return [_result(call, reply)]

    async def _new_page(self, call: Call, args: NewPage) -> list[Event]:
        return await self._send(call, commands.Tab(action="new", url=args.url))

    async def _run_file(self, call: Call, args: RunFile) -> list[Event]:
        rules, script = await EffectivePolicy.now(self._context.db, self._run), self._run.files.script_name(args.file)
        actions = rules.policy.actions or []
        action = next((action for action in actions if same_script(action.script, script)), None)
        declared = [verify.script for action in actions for verify in action.verify]
        name = action.script if action else next((name for name in declared if same_script(name, script)), None)
        source = await asyncio.to_thread(self._source, args.file, script, name)
        command = commands.RunScript(source=source, params=args.params, timeout=args.timeout)
        return [_result(call, await self._browser.send(GuardedCall(call.id, command, rules, script, action)))]

    def _source(self, file: str, script: str, declared: str | None) -> str:
        """What a policy declares comes from the installed version, since a decider can write to the workspace."""
        package = self._run.package
        if not script.lower().endswith(".js"):
            raise ToolError(f"Path not allowed: {file} is not a .js file.")
        # Any run in the workspace may write outside the shelf, so a file there must not stand in for the package's.
        is_packaged = not script.startswith(INSTALLED_SKILLS) and packaged_path(script) in package.files
        if not (declared or is_packaged) and self._run.files.stored(file).exists():
            return self._run.files.read_text(file)
        if packaged_path(declared or script) not in package.files:
            bundled = [installed_path(name) for name in package.files if re.fullmatch(r"skills/.*\.js", name)]
            raise ToolError(f"File not found: {file}{did_you_mean(script, bundled)}")
        return package.script(declared or script)

    async def _upload(self, call: Call, args: UploadFile) -> list[Event]:
        workspace, files = self._run.files, []
        for path in [args.file_path] if isinstance(args.file_path, str) else args.file_path:
            files.append(File(name=workspace.locate(path).name, data=await asyncio.to_thread(workspace.read, path)))
            if sum(len(file.data) for file in files) > commands.MAX_FILE_BYTES:
                raise ToolError(f"Together the files are larger than {commands.MAX_FILE_BYTES >> 20} MB.")
        return await self._send(call, commands.Upload(uid=args.uid, files=files))

    async def _snapshot(self, call: Call, args: SaveSnapshot) -> list[Event]:
        command = commands.Snapshot(verbose=args.verbose, page=args.page, whole=bool(args.file_path))
        reply = await self._perform(call, command)
        if reply.ok and args.file_path:
            reply.value = await self._keep(args.file_path, str(reply.value).encode())
        return [_result(call, reply)]

    async def _screenshot(self, call: Call, args: SaveScreenshot) -> list[Event]:
        reply = await self._perform(call, commands.Screenshot.model_validate(args.model_dump(exclude={"file_path"})))
        result = _result(call, reply)
        if reply.file:
            name = args.file_path or f"screenshots/{self._run.id}-{call.id}.{args.format}"
            result.value = await self._keep(name, reply.file.data)
            result.image = None if args.file_path else name
        return [result]

    async def _download(self, call: Call, command: commands.Download) -> list[Event]:
        reply = await self._perform(call, command)
        if reply.file:
            # The site chose the name, so it may hold anything.
            name = PurePosixPath(re.sub(r"[^\w .()-]", "_", reply.file.name)[-80:].strip(". ") or "download")
            if self._run.files.stored(f"downloads/{name}").exists():
                name = name.with_stem(f"{name.stem[:40]}-{self._run.id[-8:]}-{call.id}")
            reply.value = await self._keep(f"downloads/{name}", reply.file.data)
        return [_result(call, reply)]

    async def _keep(self, name: str, data: bytes) -> JsonValue:
        return {"filePath": await asyncio.to_thread(self._run.files.write, name, data), "bytes": len(data)}

    async def _perform(self, call: Call, command: Command) -> BrowserReply:
        rules = await EffectivePolicy.now(self._context.db, self._run)
        return await self._browser.send(GuardedCall(call.id, command, rules, needs_its_page=self._goes_on(call)))

    def _goes_on(self, call: Call) -> bool:
        """Whether it is a routine's step that is wrong without those before it. A model sees the page, and notices."""
        transcript = self._run.transcript
        if call.tool == "browser_items" and not call.args.get("url") and transcript.results:
            return transcript.decider == "routine" and transcript.calls[len(transcript.results) - 1].tool in _TOUCHES
        return call.item is not None and call.tool in _TOUCHES


def _result(call: Call, reply: BrowserReply) -> Returned:
    return Returned(
        call_id=call.id, **{name: getattr(reply, name) for name in ("ok", "value", "notes", "url", "view", "steps")}
    )
