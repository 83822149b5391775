"""Has a file read or written in another process, so that no file can hang the server or fill its memory."""

import asyncio
import json
import sys
from contextlib import suppress
from weakref import WeakKeyDictionary

from deskhand_runner.platform.documents.kinds import SUFFIXES, container_of
from deskhand_runner.platform.documents.orders import Contents, Reading, Writing
from deskhand_runner.platform.tools import ToolError

MAX_SECONDS = 30
MAX_MEMORY_BYTES = 1024 * 1024 * 1024
AT_ONCE = 2

_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def is_a_document(suffix: str, data: bytes) -> bool:
    return suffix in SUFFIXES or container_of(data) is not None


async def read(name: str, data: bytes, wanted: Reading) -> Contents:
    return Contents(**json.loads(await _in_a_process(name, wanted, data)))


async def write(name: str, wanted: Writing) -> bytes:
    return await _in_a_process(name, wanted, b"")


async def _in_a_process(name: str, order: Reading | Writing, data: bytes) -> bytes:
    command = [sys.executable, "-I", "-m", f"{__package__}.worker", type(order).__name__]
    limits, pipe = map(str, (MAX_MEMORY_BYTES, MAX_SECONDS)), asyncio.subprocess.PIPE
    async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(AT_ONCE)):
        # With none of the server's variables, which hold its keys.
        worker = await asyncio.create_subprocess_exec(*command, *limits, stdin=pipe, stdout=pipe, stderr=pipe, env={})
        try:
            async with asyncio.timeout(MAX_SECONDS):
                result, said = await worker.communicate(json.dumps(vars(order)).encode() + b"\n" + data)
        except TimeoutError:
            raise ToolError(f"{name} takes more than {MAX_SECONDS} s to handle.") from None
        finally:
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.wait()
    if worker.returncode == 0:
        return result
    if worker.returncode == 3:
        raise ToolError(f"{name} {result.decode()[:1000]}")
    if b"memory" in said.lower():
        raise ToolError(f"{name} needs more than {MAX_MEMORY_BYTES >> 20:,} MB of memory.")
    raise ToolError(f"{name} is broken: the program that reads it crashed.")
