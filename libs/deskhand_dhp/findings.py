"""What is wrong with a package, and where."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import Coded, joined

FieldPath = tuple[str | int, ...]

_BY_KIND = {
    "missing": Say.REQUIRED,
    "extra_forbidden": Say.NOT_A_FIELD,
    "string_too_long": Say.TOO_LONG,
    "too_long": Say.TOO_MANY,
    "greater_than": Say.NOT_ABOVE,
    "greater_than_equal": Say.TOO_LOW,
    "less_than_equal": Say.TOO_HIGH,
    **dict.fromkeys(("literal_error", "enum"), Say.NOT_AMONG),
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), Say.NOT_A_WHOLE_NUMBER),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), Say.NOT_A_NUMBER),
}
_BY_PATTERN = {"^[!-~]": Say.NOT_A_KEY, r"^[^\x00": Say.NOT_ONE_LINE, "^[A-Za-z_]": Say.NOT_A_VARIABLE}


class Finding(Coded, frozen=True):
    message: str
    file: str | None = None
    line: int | None = None
    field: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return joined(place, self.field, self.message, by=": ")


class PackageError(Exception):
    """The package cannot be imported."""

    def __init__(self, *errors: Finding) -> None:
        super().__init__("\n".join(map(str, errors)))
        self.errors = list(errors)


def refusal(message: str, file: str | None = None, line: int | None = None) -> PackageError:
    return PackageError(Finding(message=message, file=file, line=line))


def dotted(path: FieldPath) -> str:
    """`("a", 0, "b")` as `a[0].b`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def findings_of(invalid: ValidationError) -> list[Finding]:
    """Names each field and its fault, but not its value, which may be a secret."""
    return [
        Finding(field=dotted(error["loc"]) or None, message=message_of(error))
        for error in invalid.errors(include_input=False)[:50]
    ]


def message_of(error: ErrorDetails) -> str:
    """One of pydantic's complaints, in words that follow the field's name."""
    kind, facts = error["type"], error.get("ctx", {})
    if kind == "value_error" and "error" in facts:
        return str(facts["error"])
    if kind in ("string_too_short", "too_short") and facts["min_length"] == 1:
        return Say.EMPTY()
    if kind == "string_pattern_mismatch":
        return next((say for start, say in _BY_PATTERN.items() if facts["pattern"].startswith(start)), Say.MISSPELLED)()
    if say := _BY_KIND.get(kind):
        shown = {name: f"{it:g}" if isinstance(it, float) else it for name, it in facts.items()}
        return say(**{name: it for name, it in shown.items() if f"{{{name}}}" in say.value})
    return error["msg"].replace("Input should", "must", 1)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word[:100], list(known), n=1, cutoff=0.7)
    return f"; did you mean '{close[0]}'?" if close else ""
