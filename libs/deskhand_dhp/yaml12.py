"""YAML 1.2 with the line of every field.

PyYAML builds values by the 1.1 rules, where `no` is false and `18:30` is 1110. It also hides
duplicate keys and expands aliases without bound. So only its parser is used here.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from deskhand_dhp.findings import FieldPath, PackageError, refusal

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 100_000
MAX_EXPANDED_CHARACTERS = 4 * MAX_BYTES

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_OCTAL_OR_HEX = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]{1,100}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")
_ESCAPED_PAIR = re.compile(rb"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)


class WrittenInt(int):
    """A number that remembers its spelling, for fields where `010` is text."""

    spelling: str


class WrittenFloat(float):
    """A number that remembers its spelling, for fields where `1.10` is text."""

    spelling: str


@dataclass
class Document:
    file: str
    value: Any = None
    lines: dict[FieldPath, int] = field(default_factory=dict)

    def line_of(self, path: FieldPath) -> int:
        """The line of a field, or of the nearest thing around it if the field is absent."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)


def load(data: bytes, file: str) -> Document:
    if len(data) > MAX_BYTES:
        raise refusal(f"is larger than {MAX_BYTES:,} bytes", file)
    data = parsable(data)
    try:
        return _Builder(data, file).build()
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise refusal(f"is not UTF-8 text ({error.reason}); save it as UTF-8", file, line) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        context = f" {error.context}" if error.context else ""
        if error.context_mark and mark and error.context_mark.line != mark.line:
            context += f" that starts on line {error.context_mark.line + 1}"
        if mark and b"\t" in b"".join(data.splitlines()[mark.line : mark.line + 1])[: mark.column + 1]:
            context += "; indent with spaces, not tabs"
        raise refusal(f"broken YAML: {error.problem}{context}", file, mark.line + 1 if mark else 1) from None


def parsable(data: bytes) -> bytes:
    """JSON writers spell an emoji as two escapes, which libyaml refuses."""
    if not data.lstrip().startswith(b"{"):
        return data
    return _ESCAPED_PAIR.sub(lambda pair: json.loads(b'"%s"' % pair[1]).encode() if pair[1] else pair[0], data)


def _plain_scalar(text: str) -> Any:
    number: WrittenInt | WrittenFloat
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        number = WrittenInt(text)
    elif _OCTAL_OR_HEX.fullmatch(text):
        number = WrittenInt(text, 0)
    elif _FLOAT.fullmatch(text):
        number = WrittenFloat(text)
    else:
        return text
    number.spelling = text
    return number


class _Builder:
    def __init__(self, data: bytes, file: str) -> None:
        self._events = iter(yaml.parse(data, yaml.CSafeLoader))
        self._document = Document(file)
        self._anchors: dict[str, Any] = {}
        self._values = 0
        self._characters = 0

    def build(self) -> Document:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self._events)
                value = self._value(first, ())
                if value is not None and self._document.value is not None:
                    raise self._refusal("holds a second YAML document; remove the '---'", first)
                if value is not None:
                    self._document.value = value
        return self._document

    def _value(self, event: Any, path: FieldPath) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(f"the alias *{event.anchor} has no anchor before it", event)
            return self._copy(self._anchors[event.anchor], len(path), event)
        self._count(getattr(event, "value", ""), len(path), event)
        self._document.lines.setdefault(path, event.start_mark.line + 1)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise self._refusal(f"'{event.tag}' is read as a YAML tag; put the value in quotes", event)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            quoted = event.style or (event.tag or "").endswith(":str")
            value = event.value if quoted else _plain_scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*path, len(value))))
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, path: FieldPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refusal("a key must be text; put a value that starts with '{' in quotes", key)
            here = (*path, key.value)
            if key.value in mapping:
                first = self._document.lines[here]
                raise self._refusal(f"'{key.value}' is given twice (first on line {first})", key)
            self._document.lines[here] = key.start_mark.line + 1  # type: ignore[union-attr]
            self._characters += len(key.value)
            mapping[key.value] = self._value(next(self._events), here)
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._refusal("'<<' takes a mapping or a list of mappings", key)
            mapping = defaults | mapping
        return mapping

    def _copy(self, value: Any, depth: int, alias: Any) -> Any:
        self._count(value if isinstance(value, str) else "", depth, alias)
        if isinstance(value, list):
            return [self._copy(item, depth + 1, alias) for item in value]
        if isinstance(value, dict):
            self._characters += sum(map(len, value))
            return {key: self._copy(item, depth + 1, alias) for key, item in value.items()}
        return value

    def _count(self, text: str, depth: int, event: Any) -> None:
        self._values += 1
        self._characters += len(text)
        if depth > MAX_DEPTH:
            raise self._refusal(f"is nested more than {MAX_DEPTH} levels deep", event)
        if self._values > MAX_VALUES or self._characters > MAX_EXPANDED_CHARACTERS:
            limits = f"{MAX_VALUES:,} values or {MAX_EXPANDED_CHARACTERS:,} characters"
            raise self._refusal(f"holds more than {limits}, with its aliases expanded", event)

    def _refusal(self, message: str, event: Any) -> PackageError:
        return refusal(message, self._document.file, event.start_mark.line + 1)
