"""`Bash`. The guards decide whether a command runs, and this runs it."""

import asyncio
import os
import signal
import tempfile
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from deskhand_contracts.events import Call, Event, Returned
from deskhand_contracts.permissions import Folder
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.permissions import ShellPermission, permissions_of
from deskhand_runner.digital_humans.secrets import Secrets
from deskhand_runner.platform import sandbox
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.network_variables import network_variables
from deskhand_runner.platform.tools import OutcomeUnknown, Tool, ToolError, define
from deskhand_runner.runs.context import RunContext
from deskhand_service.background import first_of

NAME = "Bash"
MAX_MILLISECONDS = 600_000
MAX_OUTPUT_BYTES = 16 * 1024 * 1024
SHOWN_CHARACTERS = 28_000
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Bash(BaseModel):
    """Run a shell command in the workspace. Nothing of one call, such as its folder, lasts to the next."""

    command: str = Field(min_length=1, max_length=30_000, pattern=r"^[^\x00]*$")
    timeout: Annotated[float, AfterValidator(lambda ms: min(max(ms, 1), MAX_MILLISECONDS))] = Field(
        120_000, description="In ms"
    )


class ShellTool:
    def __init__(self, context: Context, run: RunContext) -> None:
        self._context = context
        self._run = run

    def tool(self) -> Tool:
        row, definition = self._run.digital_human, define(NAME, Bash)
        permission = permissions_of(row, self._context.vault).shell or ShellPermission()
        facts = [definition.description, f"It has {'the' if permission.network else 'no'} network."]
        facts += [f"It can {'change' if folder.writable else 'read'} {folder.path}." for folder in row.folders]
        facts += [f"These variables are set: {', '.join(permission.variables)}."] if permission.variables else []
        return Tool(NAME, Bash, self._execute, definition._replace(description=" ".join(facts)))

    async def _execute(self, call: Call, args: Bash) -> list[Event]:
        with tempfile.TemporaryDirectory(prefix="deskhand-shell-") as certificates:
            return await self._run_command(call, args, await asyncio.to_thread(Path(certificates).resolve))

    async def _run_command(self, call: Call, args: Bash, certificates: Path) -> list[Event]:
        run = self._run
        row, _ = await run.as_it_is_now()
        secrets = effective.secrets(row, self._context.vault, self._context.settings.proxy)
        process, output = await self._start(row, secrets, args.command, certificates), bytearray()
        deadline = self._context.clock.now() + timedelta(milliseconds=args.timeout)
        try:
            is_late = await first_of(_read(process, output), self._context.clock.sleep_until(deadline))
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            # Outside a sandbox, a child that has left the group may keep the output open for ever.
            with suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), 5)
        if is_late or len(output) > MAX_OUTPUT_BYTES:
            limit = f"{args.timeout / 1000:g} s" if is_late else f"{MAX_OUTPUT_BYTES >> 20} MB of output"
            raise OutcomeUnknown(f"It was stopped after {limit}")
        # Before it is cut, so that no half of a secret is left.
        text = await asyncio.to_thread(secrets.redactor.text, output.decode(errors="replace"))
        ending, is_ok = f"Exit code {process.returncode}.", process.returncode == 0
        value = _ends_of(text) if is_ok else f"{ending}\n{_ends_of(text)}"
        return [Returned(call_id=call.id, ok=is_ok, value=value)]

    async def _start(
        self, row: DigitalHumanRow, secrets: Secrets, command: str, certificates: Path
    ) -> asyncio.subprocess.Process:
        run, settings = self._run, self._context.settings
        permissions = permissions_of(row, self._context.vault)
        if not (permissions.shell and permissions.may_use_the_shell):
            raise ToolError("The owner has taken the shell away.")
        variables = {"PATH": USUAL_PATH, "HOME": "/tmp", "LANG": "C.UTF-8", "TZ": settings.timezone}
        folders = [*row.folders]
        if permissions.shell.network:
            variables |= await asyncio.to_thread(network_variables, settings, certificates)
            folders.append(Folder(path=str(certificates)))
        variables |= {name: str(secrets.put_in(value)) for name, value in permissions.shell.variables.items()}
        start = partial(
            asyncio.create_subprocess_exec,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            cwd=run.files.root,
            start_new_session=True,
        )
        if not sandbox.has_sandbox():
            return await start("bash", "-c", command, env=variables)
        box = sandbox.for_the_shell(settings, run.files.root, folders, network=permissions.shell.network)
        with sandbox.handing_over(variables) as file:
            return await start(*box, "--args", str(file), "--", "bash", "-c", command, env={}, pass_fds=[file])


async def _read(process: asyncio.subprocess.Process, output: bytearray) -> None:
    while process.stdout and (chunk := await process.stdout.read(1 << 16)):
        output += chunk
        if len(output) > MAX_OUTPUT_BYTES:
            return
    await process.wait()


def _ends_of(text: str) -> str:
    if (left_out := len(text) - SHOWN_CHARACTERS) <= 0:
        return text
    return f"{text[: SHOWN_CHARACTERS // 2]}\n[{left_out:,} characters are left out.]\n{text[-SHOWN_CHARACTERS // 2 :]}"
