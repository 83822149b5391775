"""Column types that behave the same on SQLite and PostgreSQL."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import JSON, Column, Dialect, Text, TypeDecorator, cast, event, type_coerce
from sqlmodel import Field, Session, SQLModel

from deskhand_sentences.coded import Codes, codes_of, with_codes


class Document(TypeDecorator[Any]):
    """A typed value as JSON text. JSONB would reorder its keys, and spoil a model's prompt cache.

    Change it by assigning a new value: SQLAlchemy does not see a change made in place.
    """

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape
        self._adapter = TypeAdapter(shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self._adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_json(value)

    def compare_values(self, x: Any, y: Any) -> bool:
        # Equality would take a change from 1 to true for no change.
        return x is y


class Prose(TypeDecorator[str]):
    """Text from outside, which may hold the NUL that PostgreSQL refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


def document(shape: Any, default: Callable[[], Any] | None = None, *, nullable: bool = False) -> Any:
    column: Column[Any] = Column(Document(shape), nullable=nullable)
    return Field(None, sa_column=column) if nullable else Field(default_factory=default, sa_column=column)


def key_of(session: Session, column: Any, key: str) -> Any:
    """One key of a document, for SQL to filter or add up."""
    as_json = type_coerce if session.get_bind().dialect.name == "sqlite" else cast
    return as_json(column, JSON)[key]


class CodedRow(SQLModel):
    """A row whose texts keep their codes. Change those texts through the row, and not by an UPDATE statement."""

    codes: Codes | None = Field(default=None, sa_type=Document(Codes), exclude=True)


@event.listens_for(CodedRow, "before_insert", propagate=True)
@event.listens_for(CodedRow, "before_update", propagate=True)
def _store_codes(mapper: object, connection: object, row: CodedRow) -> None:
    if (codes := codes_of(vars(row).items()) or None) != row.codes:
        row.codes = codes


@event.listens_for(CodedRow, "load", propagate=True)
@event.listens_for(CodedRow, "refresh", propagate=True)
def _restore_codes(row: CodedRow, *_: object) -> None:
    vars(row).update(with_codes(vars(row), vars(row).get("codes") or {}))
