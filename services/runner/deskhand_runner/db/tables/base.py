"""What the runner's tables share."""

from typing import Any

from sqlalchemy import BigInteger, Column, Integer
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry()):
    pass


def serial() -> Any:
    """An id that the database counts up."""
    return Field(default=None, sa_column=Column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True))
