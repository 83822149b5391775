"""`Bash`. The guards decide whether a command runs, and this runs it."""

import asyncio
import os
import signal
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from deskhand_contracts.events import Call, Event, Returned
from deskhand_runner import sandbox
from deskhand_runner.digital_humans.grants import ShellGrant, grants_of
from deskhand_runner.runs.job import Job
from deskhand_runner.tables import DigitalHumanRow
from deskhand_runner.tools.interface import Tool, ToolError, define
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
    def __init__(self, job: Job) -> None:
        self._job = job

    def tool(self) -> Tool:
        row, definition = self._job.digital_human, define(NAME, Bash)
        grant = grants_of(row, self._job.runner.vault).shell or ShellGrant()
        facts = [definition.description, f"It has {'the' if grant.network else 'no'} network."]
        facts += [f"It can {'change' if folder.writable else 'read'} {folder.path}." for folder in row.folders]
        facts += [f"These variables are set: {', '.join(grant.variables)}."] * bool(grant.variables)
        return Tool(NAME, Bash, self._run, definition._replace(description=" ".join(facts)))

    async def _run(self, call: Call, args: Bash) -> list[Event]:
        job = self._job
        row, _ = await job.as_it_is_now()
        process, output = await self._start(row, args.command), bytearray()
        deadline = job.runner.clock.now() + timedelta(milliseconds=args.timeout)
        try:
            is_late = await first_of(_read(process, output), job.runner.clock.sleep_until(deadline))
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            # Outside a sandbox, a child that has left the group may keep the output open for ever.
            with suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), 5)
        if is_late:
            ending = f"It was stopped after {args.timeout / 1000:g} s."
        elif len(output) > MAX_OUTPUT_BYTES:
            ending = f"It was stopped after {MAX_OUTPUT_BYTES >> 20} MB of output."
        else:
            ending = f"Exit code {process.returncode}."
        # Before it is cut, so that no half of a secret is left.
        text = await asyncio.to_thread(job.secrets.redactor.text, output.decode(errors="replace"))
        return [Returned(call_id=call.id, value=_ends_of(text), notes=[ending])]

    async def _start(self, row: DigitalHumanRow, command: str) -> asyncio.subprocess.Process:
        job, settings = self._job, self._job.runner.settings
        grants = grants_of(row, job.runner.vault)
        if not (grants.shell and grants.may_use_the_shell):
            raise ToolError("The owner has taken the shell away.")
        variables = {"PATH": USUAL_PATH, "HOME": "/tmp", "LANG": "C.UTF-8", "TZ": settings.timezone}
        if grants.shell.network and settings.proxy:
            variables |= {"http_proxy": settings.proxy, "https_proxy": settings.proxy, "no_proxy": settings.no_proxy}
        variables |= {name: str(job.secrets.put_in(value)) for name, value in grants.shell.variables.items()}
        box = (
            sandbox.for_the_shell(settings, job.files.root, row.folders, network=grants.shell.network)
            if sandbox.has_sandbox()
            else []
        )
        return await asyncio.create_subprocess_exec(
            *box,
            *("bash", "-c", command),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            cwd=job.files.root,
            env=variables,
            start_new_session=True,
        )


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
