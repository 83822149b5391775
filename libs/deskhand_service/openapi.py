"""The OpenAPI document, made from the same annotations that the routes run on."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from deskhand_contracts.common import Problem
from deskhand_service.routes import HEADERS, Endpoint

Json = dict[str, Any]
Schemas = dict[tuple[Any, JsonSchemaMode], Json]

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_MODES: dict[str, JsonSchemaMode] = {"body": "validation", "return": "serialization"}


def openapi(title: str, version: str, endpoints: list[Endpoint], is_open: Callable[[str], bool]) -> Json:
    used = [
        (endpoint.hints[name], mode)
        for endpoint in endpoints
        for name, mode in _MODES.items()
        if inspect.isclass(endpoint.hints.get(name)) and issubclass(endpoint.hints[name], BaseModel)
    ]
    used += [(shape, "validation") for endpoint in endpoints for shape in endpoint.queries]
    errors: list[tuple[Any, JsonSchemaMode]] = [(e.error or Problem, "serialization") for e in endpoints]
    refs, definitions = models_json_schema([*used, *errors], ref_template="#/components/schemas/{model}")
    paths: Json = {}
    for endpoint in endpoints:
        operation = _operation(endpoint, refs, definitions["$defs"])
        operation["security"] = [] if is_open(endpoint.path) else [{"bearer": [*filter(None, [endpoint.scope])]}]
        paths.setdefault(endpoint.path.replace(":path}", "}"), {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": title, "version": version},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": definitions.get("$defs", {}),
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, refs: Schemas, definitions: Json) -> Json:
    hints = endpoint.hints
    parameters: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)", endpoint.path)
    ]
    for shape in endpoint.queries:
        query = definitions[refs[shape, "validation"]["$ref"].rpartition("/")[2]]
        parameters += [
            {"name": name, "in": "query", "required": name in query.get("required", []), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    parameters += [
        {"name": header, "in": "header", "schema": {"type": "string"}}
        for name, header in HEADERS.items()
        if name in hints
    ]
    kind = "application/json" if endpoint.error else "application/problem+json"
    problem = {kind: {"schema": refs[endpoint.error or Problem, "serialization"]}}
    operation: Json = {
        "operationId": endpoint.handler.__name__,
        "tags": [*filter(None, [endpoint.subject])],
        "description": inspect.getdoc(endpoint.handler) or "",
        "parameters": parameters,
        "responses": {**_success(endpoint, refs), "default": {"description": "Error", "content": problem}},
    }
    if "body" in hints:
        operation["requestBody"] = {"content": {"application/json": {"schema": refs[hints["body"], "validation"]}}}
    if "upload" in hints:
        operation["requestBody"] = {"content": {"*/*": _BYTES}}
    return operation


def _success(endpoint: Endpoint, refs: Schemas) -> Json:
    reply = endpoint.hints["return"]
    if reply is type(None):
        return {"204": {"description": "Done"}}
    content: Json = {"*/*": _BYTES}
    if issubclass(reply, BaseModel):
        content = {"application/json": {"schema": refs[reply, "serialization"]}}
    return {str(endpoint.status): {"description": "Done", "content": content}}
