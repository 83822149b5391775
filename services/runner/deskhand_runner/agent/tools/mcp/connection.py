"""One MCP server, for one segment of a run. The `mcp` library takes a second to load, so this is loaded late."""

import asyncio
import re
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO

import httpx2
import mcp
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from deskhand_dhp.config import Config
from deskhand_dhp.fields import as_written
from deskhand_dhp.package import Package
from deskhand_dhp.spec import McpServer
from deskhand_runner.platform import sandbox
from deskhand_runner.platform.network_variables import network_variables
from deskhand_service.outbound import place_of, proxy_for, trusted
from deskhand_service.settings import Settings

SECONDS_TO_START = 120
SECONDS_A_CALL = 300
MAX_TOOLS = 200


class NotStarted(Exception):
    pass


@asynccontextmanager
async def connected(
    settings: Settings, workspace: Path, package: Package, config: Config
) -> AsyncIterator[tuple[mcp.Client, list[mcp.Tool]]]:
    """The library's task groups live in a task of their own, where they cannot cancel the run or wrap its errors."""
    ready: asyncio.Future[tuple[mcp.Client, list[mcp.Tool]]] = asyncio.Future()
    done = asyncio.Event()

    async def hold(folder: Path, errors: TextIO) -> None:
        async with AsyncExitStack() as stack:
            transport = await _transport(stack, settings, workspace, folder, _filled(package, config), errors)
            client = await stack.enter_async_context(mcp.Client(transport, read_timeout_seconds=SECONDS_A_CALL))
            ready.set_result((client, await _tools_of(client)))
            await done.wait()

    with (
        tempfile.TemporaryDirectory(prefix="deskhand-mcp-") as folder,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        await asyncio.to_thread(_unpack, package, Path(folder))
        holder = asyncio.create_task(hold(Path(folder), errors))
        try:
            waits: list[asyncio.Future[Any]] = [holder, ready]
            await asyncio.wait(waits, timeout=SECONDS_TO_START, return_when=asyncio.FIRST_COMPLETED)
            if not ready.done():
                errors.seek(0)
                cause = cause_of(holder.exception()) if holder.done() else f"no answer within {SECONDS_TO_START} s"
                raise NotStarted(f"{cause}. {errors.read(100_000)}".strip())
            yield ready.result()
        finally:
            done.set()
            if not ready.done():
                holder.cancel()
            await asyncio.gather(holder, return_exceptions=True)


def cause_of(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _filled(package: Package, config: Config) -> McpServer:
    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(fill, value))
        setting = r"\{\{\s*config\.([^{}\s]+)\s*\}\}"
        return re.sub(setting, lambda it: as_written(config.get(it[1], "")), value) if isinstance(value, str) else value

    server = package.spec.mcp_server
    assert server
    # Split before it is filled in, so that a setting can never become a second argument.
    if server.transport == "stdio" and not server.args and " " in server.command and not shutil.which(server.command):
        command, *args = shlex.split(server.command)
        server = server.model_copy(update={"command": command, "args": args})
    return McpServer.model_validate(fill(server.model_dump()))


async def _transport(
    stack: AsyncExitStack, settings: Settings, workspace: Path, folder: Path, server: McpServer, errors: TextIO
) -> Any:
    if server.transport == "stdio":
        box = sandbox.for_a_server(settings, workspace) if sandbox.has_sandbox() else []
        line, place = [*box, server.command, *server.args], folder / (server.cwd or ".")
        command, args = line[0], line[1:]
        variables = await asyncio.to_thread(network_variables, settings, folder) | (server.env or {})
        return mcp.stdio_client(mcp.StdioServerParameters(command=command, args=args, env=variables, cwd=place), errors)

    def client(**_: Any) -> httpx2.AsyncClient:
        proxy = proxy_for(place_of(server.command)[0], settings)
        transport = httpx2.AsyncHTTPTransport(verify=trusted(settings.ca_file), proxy=proxy)
        return httpx2.AsyncClient(transport=transport, headers=server.headers, timeout=SECONDS_A_CALL)

    if server.transport == "sse":
        return sse_client(server.command, httpx_client_factory=client)  # type: ignore[arg-type]
    return streamable_http_client(server.command, http_client=await stack.enter_async_context(client()))


async def _tools_of(client: mcp.Client) -> list[mcp.Tool]:
    page = await client.list_tools()
    tools, cursors = page.tools, set[str]()
    # A page may be empty and yet not be the last. A broken server's pages may never end.
    while page.next_cursor and page.next_cursor not in cursors and max(len(tools), len(cursors)) < MAX_TOOLS:
        cursors.add(page.next_cursor)
        page = await client.list_tools(cursor=page.next_cursor)
        tools = [*tools, *page.tools]
    return tools[:MAX_TOOLS]


def _unpack(package: Package, folder: Path) -> None:
    for name, data in package.files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o700 if data.startswith(b"#!") else 0o600)
