"""Text that knows which sentence it is, and keeps that through exceptions, JSON and the database."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter, computed_field, model_validator

JOINED = "joined"


class Code(BaseModel, frozen=True):
    """A sentence, and what fills its gaps. The code `joined` stands for its `parts`, with `by` between them."""

    code: str
    params: dict[str, "str | int | Code | list[str | Code]"] = {}


Codes = dict[str, Code | list[Code | None]]
_CODES = TypeAdapter(Codes)


class CodedText(str):
    """English, with its code. Whatever changes it makes a plain `str`, so the two never disagree."""

    code: Code

    def __str__(self) -> str:
        return self  # So that `str(error)` has the code too.


def coded(text: str, code: Code | None) -> str:
    if code is None:
        return text
    result = CodedText(text)
    result.code = code
    return result


def code_of(value: object) -> Code | None:
    return value.code if isinstance(value, CodedText) else None


def joined(*parts: str | None, by: str = " ") -> str:
    """As `by.join`, without the empty parts, and keeping the codes."""
    present = [part for part in parts if part]
    if len(present) == 1:
        return present[0]
    code = Code(code=JOINED, params={"by": by, "parts": [code_of(part) or part for part in present]})
    return coded(by.join(present), code if any(map(code_of, present)) else None)


def codes_of(fields: Iterable[tuple[str, object]]) -> Codes:
    codes: Codes = {}
    for name, value in fields:
        if isinstance(value, CodedText):
            codes[name] = value.code
        elif isinstance(value, list) and any(map(code_of, value)):
            codes[name] = [*map(code_of, value)]
    return codes


def with_codes(fields: Mapping[str, object], codes: Codes) -> Iterator[tuple[str, object]]:
    """The reverse of `codes_of`."""
    for name, code in codes.items():
        value = fields.get(name)
        if isinstance(value, str) and isinstance(code, Code):
            yield name, coded(value, code)
        elif isinstance(value, list) and isinstance(code, list) and len(value) == len(code):
            yield (
                name,
                [coded(*pair) if isinstance(pair[0], str) else pair[0] for pair in zip(value, code, strict=True)],
            )


class Coded(BaseModel):
    """A shape whose texts keep their codes."""

    @computed_field(exclude_if=lambda codes: not codes)  # type: ignore[prop-decorator]
    @property
    def codes(self) -> Codes:
        """For each field that holds one of Deskhand's own sentences, which one it is."""
        return codes_of(vars(self).items())

    @model_validator(mode="wrap")
    @classmethod
    def _keep_the_codes(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        model = validate(data)
        if isinstance(data, dict):
            codes = _CODES.validate_python(data["codes"]) if "codes" in data else codes_of(data.items())
        else:
            codes = codes_of((name, getattr(data, name, None)) for name in cls.model_fields)
        vars(model).update(with_codes(vars(model), codes))
        return model
