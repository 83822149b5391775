"""What is wrong with a package, and where."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from deskhand_sentences.coded import Coded, joined

FieldPath = tuple[str | int, ...]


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
    return str(error["ctx"]["error"]) if error["type"] == "value_error" and "error" in error["ctx"] else error["msg"]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word[:100], list(known), n=1, cutoff=0.7)
    return f"; did you mean '{close[0]}'?" if close else ""
