"""The API reference, drawn from the server's own OpenAPI document."""

from typing import Any

from starlette.responses import Response

from deskhand_console.routing import Pages
from deskhand_console.visit import Visit

page = Pages()


@page("GET", "/docs", is_open=True)
async def reference(visit: Visit) -> Response:
    document = await visit.api.openapi()
    subjects: dict[str, list[dict[str, Any]]] = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            subjects.setdefault(operation["tags"][0], []).append(operation | {"method": method.upper(), "path": path})
    return await visit.show("server/reference.html", subjects=subjects, shapes=document["components"]["schemas"])
