"""An MCP server on standard input, with the habits of real ones that a library's server never shows."""

import json
import os
import sys
from pathlib import Path

ROOT_CHOICE = {"type": "object", "anyOf": [{"properties": {"id": {}}}, {"properties": {"tags": {"type": "array"}}}]}


def tool(name):
    return {"name": name, "inputSchema": ROOT_CHOICE, "annotations": {"readOnlyHint": True}}


PAGES = {
    None: {"tools": [tool("show"), {"name": "save", "inputSchema": {"type": "object"}}], "nextCursor": "empty"},
    "empty": {"tools": [], "nextCursor": "last"},
    "last": {"tools": [tool("network"), *(tool(f"spare_{n}_") for n in range(150))], "nextCursor": "last"},
}


def network():
    bundle = Path(os.environ.get("SSL_CERT_FILE", os.devnull)).read_text()
    seen = {"proxy": os.environ.get("HTTPS_PROXY"), "authorities": bundle.count("BEGIN CERTIFICATE")}
    return [{"type": "text", "text": json.dumps(seen)}]


def show():
    return [
        {"type": "resource_link", "name": "Plan", "uri": "notes://plan"},
        {"type": "image", "mimeType": "image/png", "data": "iVBORw=="},
    ]


for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    match request["method"]:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "quirky", "version": "1"}}
            reply = {"result": {"protocolVersion": params["protocolVersion"], **about}}
        case "tools/list":
            reply = {"result": PAGES[params.get("cursor")]}
        case "tools/call" if params["name"] == "save":
            reply = {"error": params["arguments"]} if "code" in params["arguments"] else {"result": {"content": []}}
        case "tools/call":
            reply = {"result": {"content": network() if params["name"] == "network" else show()}}
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
