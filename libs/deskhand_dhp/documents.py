"""Checks a YAML document against a model, and names the line of each fault."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from deskhand_dhp.findings import FieldPath, Finding, PackageError, did_you_mean, dotted, message_of
from deskhand_dhp.yaml12 import Document
from deskhand_sentences.catalogue import Say

MAX_FINDINGS = 500

Shape = TypeVar("Shape", bound=BaseModel)

_EXPECTED = {
    "missing": Say.REQUIRED(),
    "string_type": "must be text",
    "list_type": "must be a list",
    "dict_type": "must be a mapping of names to values",
    "model_type": "must be a mapping of names to values",
}


def validated(shape: type[Shape], document: Document, known_keys: Iterable[str], under: str | None = None) -> Shape:
    """`known_keys` are suggested for a misspelled one."""
    at = (under,) if under else ()
    try:
        return shape.model_validate(document.value[under] if under else document.value)
    except ValidationError as invalid:
        errors = invalid.errors()[:MAX_FINDINGS]
        raise PackageError(*(finding(document, (*at, *e["loc"]), _explain(e, known_keys)) for e in errors)) from None


def finding(document: Document, path: FieldPath, message: str) -> Finding:
    return Finding(file=document.file, line=document.line_of(path), field=dotted(path), message=message)


def _explain(error: ErrorDetails, known_keys: Iterable[str]) -> str:
    """One of pydantic's complaints, in the words of someone who writes YAML."""
    if error["type"] == "extra_forbidden":
        return f"is not a known field{did_you_mean(str(error['loc'][-1]), known_keys)}"
    return _EXPECTED.get(error["type"]) or message_of(error)
