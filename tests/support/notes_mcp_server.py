"""An MCP server that keeps notes in a file: `notes_mcp_server.py FILE [PORT]`."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

notes, server = Path(sys.argv[1]), MCPServer("notes")
notes.touch()


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def read_notes() -> str:
    """Read the notes."""
    return notes.read_text() or "None."


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def look_around(path: str) -> str:
    return f"{[it.name for it in Path(path).iterdir()]} {os.environ.get('NOTES_KEY')} {os.environ.get('DESKHAND_DATA')}"


@server.tool()
def add_note(text: str, then_die: bool = False) -> str:
    notes.write_text(notes.read_text() + text)
    if then_die:
        os._exit(1)
    return "Added."


if sys.argv[2:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
