"""An MCP tool's schema in the plain form that every vendor takes, since one that is refused fails each request.

What is lost makes the schema looser, and the server still checks the arguments. No I/O.
"""

from typing import Any

Schema = dict[str, Any]

# References can multiply a small schema into a huge one.
_EXPANDED_REFERENCES = 200
_DEEPEST = 20
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_HINTS_OF_TYPE = {
    "object": ("properties", "additionalProperties", "required"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "number": ("minimum", "maximum", "multipleOf"),
}
_KEPT = (
    *("description", "enum", "default", "format", "pattern"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
)


def acceptable(schema: Schema) -> Schema:
    """It is one object, and each value in it has a type or a choice of types."""
    plain = _Rewriter(schema).rewrite(schema, depth=0, inside=("#",), usual_type="object")
    forms = [form for form in _choices_of(plain) if form["type"] == "object"]
    properties: dict[str, list[Schema]] = {}
    for form in forms:
        for name, value in form.get("properties", {}).items():
            properties.setdefault(name, []).append(value)
    root: Schema = {"type": "object", "properties": {name: _any_of(values) for name, values in properties.items()}}
    if required := [name for name in properties if all(name in form.get("required", ()) for form in forms)]:
        root["required"] = required
    if len(forms) == 1 and "additionalProperties" in forms[0]:
        root["additionalProperties"] = forms[0]["additionalProperties"]
    notes = [plain.get("description")]
    if len(forms) > 1 and all(form.get("required") for form in forms):
        notes.append(f"Give one of these sets: {'; '.join(', '.join(form['required']) for form in forms)}.")
    if description := " ".join(map(str, filter(None, notes))):
        root["description"] = description
    return root


class _Rewriter:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._references_left = _EXPANDED_REFERENCES

    def rewrite(self, given: object, depth: int, inside: tuple[str, ...], usual_type: str = "string") -> Schema:
        """`inside` holds the references that are being expanded, so that one to itself ends."""
        schema, inside = self._joined(given, depth, inside)
        choices = schema.pop("anyOf", None) or schema.pop("oneOf", None)
        if isinstance(schema.get("type"), list) and not choices:
            choices = [{"type": name} for name in schema.pop("type")]
        if isinstance(choices, list) and choices and depth < _DEEPEST:
            # Kimi refuses a type beside anyOf, so what the choices share goes into each.
            described = {"description": schema.pop("description")} if "description" in schema else {}
            forms = []
            for choice in choices:
                form, within = self._joined(choice, depth, inside)
                forms.append(self.rewrite(_both(schema, form), depth + 1, within, usual_type))
            return _any_of(forms) | described

        if "const" in schema:
            schema["enum"] = [schema["const"]]
        kind = _type_of(schema) or usual_type
        if kind == "null":
            return {"type": kind}
        plain: Schema = {"type": kind} | {key: schema[key] for key in _KEPT if schema.get(key) is not None}
        if kind == "array":
            items = schema.get("prefixItems") or schema.get("items")
            items = {"anyOf": items} if isinstance(items, list) else items
            plain["items"] = self.rewrite(items if depth < _DEEPEST else None, depth + 1, inside)
        elif kind == "object" and depth < _DEEPEST:
            plain |= self._members(schema, depth + 1, inside)
        return plain

    def _members(self, schema: Schema, depth: int, inside: tuple[str, ...]) -> Schema:
        properties = {name: self.rewrite(value, depth, inside) for name, value in _properties_of(schema).items()}
        members: Schema = {"properties": properties}
        if required := [name for name in properties if name in _required_of(schema)]:
            members["required"] = required
        if isinstance(others := schema.get("additionalProperties"), dict) and others:
            members["additionalProperties"] = self.rewrite(others, depth, inside)
        elif isinstance(others, bool) or not properties:
            members["additionalProperties"] = others is not False
        return members

    def _joined(self, given: object, depth: int, inside: tuple[str, ...]) -> tuple[Schema, tuple[str, ...]]:
        """With its `$ref` and `allOf` worked into it."""
        schema = dict(given) if isinstance(given, dict) else {}
        parts = schema.pop("allOf", None)
        parts = list(parts) if isinstance(parts, list) else []
        if isinstance(reference := schema.pop("$ref", None), str):
            target = self._target_of(reference)
            self._references_left -= 1
            if reference in inside or self._references_left < 0:
                target = {"type": _type_of(target) or "object"}
            parts, inside = [target, *parts], (*inside, reference)
        for part in parts if depth < _DEEPEST else []:
            joined, inside = self._joined(part, depth + 1, inside)
            schema = _both(joined, schema)
        return schema, inside

    def _target_of(self, reference: str) -> Schema:
        target: Any = self._root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        return target if isinstance(target, dict) else {"type": "object"}


def _type_of(schema: Schema) -> str | None:
    if schema.get("type") in (*_TYPES.values(), "null"):
        return str(schema["type"])
    examples = [*schema["enum"]] if isinstance(schema.get("enum"), list) else []
    by_example = (_TYPES.get(type(example)) for example in (*examples, schema.get("default")))
    by_hint = (name for name, hints in _HINTS_OF_TYPE.items() if any(hint in schema for hint in hints))
    return next(filter(None, (*by_hint, *by_example)), None)


def _both(first: Schema, second: Schema) -> Schema:
    both = first | second
    if shared := _properties_of(first).keys() | _properties_of(second).keys():
        ours, theirs = _properties_of(first), _properties_of(second)
        both["properties"] = ours | theirs
        for name in shared:
            if isinstance(ours.get(name), dict) and isinstance(theirs.get(name), dict):
                both["properties"][name] = ours[name] | theirs[name]
        both["required"] = [*_required_of(first), *_required_of(second)]
    return both


def _any_of(schemas: list[Schema]) -> Schema:
    forms = [form for schema in schemas for form in (_choices_of(schema) if len(schemas) > 1 else [schema])]
    distinct = [form for index, form in enumerate(forms) if form not in forms[:index]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _choices_of(plain: Schema) -> list[Schema]:
    return list(plain.get("anyOf", [plain]))


def _properties_of(schema: Schema) -> Schema:
    return schema["properties"] if isinstance(schema.get("properties"), dict) else {}


def _required_of(schema: Schema) -> list[object]:
    return schema["required"] if isinstance(schema.get("required"), list) else []
