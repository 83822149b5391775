"""The browser service's tables."""

from datetime import datetime

from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry()):
    pass


class ProfileRow(Table, table=True):
    __tablename__ = "browser_profiles"

    id: str = Field(primary_key=True)
    sealed_state: str
    # Rises when the owner signs in or out, and not when a run saves what a site renewed.
    version: int = 0
    signed_in_at: datetime | None = None
