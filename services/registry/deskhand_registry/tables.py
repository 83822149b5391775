"""The registry's tables."""

from datetime import datetime

from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry()):
    pass


class PackageRow(Table, table=True):
    __tablename__ = "registry_packages"

    digest: str = Field(primary_key=True)
    name: str
    version: str
    archive: bytes
    stored_at: datetime
