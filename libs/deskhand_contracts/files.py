"""The files of a workspace."""

from datetime import datetime

from pydantic import BaseModel, Field


class FilePath(BaseModel):
    path: str = Field(min_length=1, max_length=1000, description="From the workspace's folder.")


class FolderPaging(BaseModel):
    path: str = Field("", max_length=1000, description="From the workspace's folder.")
    limit: int = Field(200, ge=1, le=500)
    after: str | None = Field(None, pattern=r"^[0-9]{1,9}$")


class FileEntry(BaseModel):
    path: str
    is_folder: bool
    size: int
    changed_at: datetime
