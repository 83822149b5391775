"""What programs are written against, as a set of facts. A later release may add facts, and must keep each."""

import inspect

import typer.main

from deskhand_cli.main import command_line
from deskhand_contracts.api import Deskhand
from deskhand_service.settings import Settings

_BOUNDS = {"maximum": 1, "maxLength": 1, "maxItems": 1, "minimum": -1, "minLength": -1, "minItems": -1}


def commands(command=None, name="deskhand"):
    """By their whole names."""
    command = command or typer.main.get_command(command_line())
    if not hasattr(command, "commands"):
        return {name: command}
    return {
        whole: it for word, sub in command.commands.items() for whole, it in commands(sub, f"{name} {word}").items()
    }


def names():
    """The commands with their arguments and flags, the settings, and the methods of the Python client."""
    found = {f"DESKHAND_{name.upper()}" for name in Settings.model_fields}
    for name, command in commands().items():
        arguments = [it.name for it in command.params if it.param_type_name == "argument"]
        flags = [flag for it in command.params for flag in it.opts + it.secondary_opts if flag.startswith("-")]
        found |= _facts(name, arguments, sum(it.required for it in command.params)) | {f"{name} {it}" for it in flags}
    for name, method in inspect.getmembers(Deskhand, inspect.isfunction):
        if not name.startswith("_"):
            parameters = inspect.signature(method).parameters
            required = sum(it.default is it.empty for it in parameters.values())
            found |= _facts(f"Deskhand.{name}", list(parameters), required)
    return found


def _facts(name, arguments, required):
    return {f"{name} needs {required}", *(f"{name} {position}: {it}" for position, it in enumerate(arguments))}


def breaks(old, new):
    """How a program that was written against the old OpenAPI document could fail with the new."""
    found = []
    for path, methods in old["paths"].items():
        for method, was in methods.items():
            where, now = f"{method.upper()} {path}", new["paths"].get(path, {}).get(method)
            if now is None or now["security"] != was["security"] or {*was["responses"]} - {*now["responses"]}:
                found.append(f"{where} is gone, or has another scope or status")
                continue
            found += _Comparison(old, new, is_input=True).of(_input(was), _input(now), where)
            for status, reply in was["responses"].items():
                found += _Comparison(old, new, is_input=False).of(_body(reply), _body(now["responses"][status]), where)
    return found


def _input(operation):
    parameters = operation["parameters"]
    properties = {it["name"]: it["schema"] for it in parameters} | {"body": _body(operation.get("requestBody", {}))}
    return {"properties": properties, "required": [it["name"] for it in parameters if it.get("required")]}


def _body(part):
    return next((it["schema"] for it in part.get("content", {}).values()), {})


class _Comparison:
    def __init__(self, old, new, is_input):
        self._documents, self._is_input, self._begun = (old, new), is_input, set()

    def of(self, was, now, where):
        if (pair := (was.get("$ref"), now.get("$ref"))) in self._begun:  # A shape that holds itself.
            return []
        self._begun |= {pair} if all(pair) else set()
        olds, news = (self._forms(document, it) for document, it in zip(self._documents, (was, now), strict=True))
        # Each form that was taken must still be, and a reply may have no form that is new to its reader.
        pairs = [[(a, b) for b in news] for a in olds]
        if not self._is_input and "oneOf" not in was:
            pairs = [[(a, b) for a in olds] for b in news]
        found = [fault for ways in pairs for fault in min((self._of_one(*it, where) for it in ways), key=len)]
        self._begun.discard(pair)
        return found

    def _forms(self, document, schema):
        if "$ref" in schema:
            return self._forms(document, document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        forms = schema.get("anyOf") or schema.get("oneOf")
        return [form for it in forms for form in self._forms(document, it)] if forms else [schema]

    def _of_one(self, was, now, where):
        if any(was.get(key) != now.get(key) for key in ("type", "const", "format")):
            return [f"{where} has another type"] * 100  # So that any other form is a better match.
        found = self.of(was["items"], now["items"], f"{where}[]") if "items" in was else []
        for name, field in was.get("properties", {}).items():
            is_kept = name in now.get("properties", {})
            found += (
                self.of(field, now["properties"][name], f"{where} {name}") if is_kept else [f"{where} lacks {name}"]
            )
        required = [{*it.get("required", [])} for it in (was, now)]
        if changed := required[1] - required[0] if self._is_input else required[0] - required[1]:
            found.append(f"{where} differs in whether it must have {changed}")
        if self._is_input and _is_narrower(was, now):
            found.append(f"{where} takes fewer values")
        return found


def _is_narrower(was, now):
    if "enum" in now and not {*was.get("enum", [object()])} <= {*now["enum"]}:
        return True
    if now.get("pattern", was.get("pattern")) != was.get("pattern"):
        return True
    return any(key not in was or sign * now[key] < sign * was[key] for key, sign in _BOUNDS.items() if key in now)
