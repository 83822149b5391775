"""A backup is a zip of all services' tables as one SQLite file, the workspaces and the settings that are no secrets."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from deskhand_cli.demo.practice import OFFICE_FILE
from deskhand_cli.failure import Failure
from deskhand_cli.launcher import copying
from deskhand_cli.launcher.backup_keys import KeyName, keys_of, seal_keys
from deskhand_cli.launcher.copying import Tell
from deskhand_runner.backups.plain_settings import PlainSettings, plain_settings
from deskhand_service.app import VERSION
from deskhand_service.database import DatabaseUnusable
from deskhand_service.encryption import Vault, WrongKey
from deskhand_service.settings import Settings

MANIFEST, TABLES, WORKSPACES = "manifest.json", "tables.db", "workspaces"
PLAIN_SETTINGS, SEALED_KEYS = "settings.json", "keys.json"


class Manifest(BaseModel):
    format: Literal[1]
    release: str
    made_at: datetime
    services: list[str]
    rows: int
    files: int
    links_left_out: int
    key_files: list[KeyName]
    has_plain_settings: bool = False


def back_up(settings: Settings, file: Path, now: datetime, tell: Tell, passphrase: str | None) -> Manifest:
    if file.exists():
        raise Failure(f"{file} exists already. Give another name.")
    if not (settings.database_url or any(settings.data.glob("*.db"))):
        raise Failure(f"There is no Deskhand's data in {settings.data}. Give --data, or set DESKHAND_DATABASE_URL.")
    if not file.parent.is_dir() or file.resolve().is_relative_to(settings.data / WORKSPACES):
        raise Failure(f"{file.parent} must be a folder that exists, and not in a workspace, which runs can read.")
    keys = keys_of(settings)
    if passphrase and "secret_key" not in keys:
        raise Failure("There is no secret key here to put in. Set DESKHAND_SECRET_KEY to the server's.")
    # Beside the file, which then appears whole or not at all.
    with explained(), tempfile.TemporaryDirectory(dir=file.parent) as folder:
        tables, draft = Path(folder, TABLES), Path(folder, "draft")
        services, rows = _dump(settings, tables, tell)
        plain = _plain_settings(tables, keys.get("secret_key")) if "runner" in services else PlainSettings()
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(tables, TABLES)
            if plain:
                archive.writestr(PLAIN_SETTINGS, plain.model_dump_json())
            if passphrase:
                archive.writestr(SEALED_KEYS, seal_keys(keys, passphrase).model_dump_json())
            if (settings.data / OFFICE_FILE).exists():
                archive.write(settings.data / OFFICE_FILE, OFFICE_FILE)
            files, links = _add_workspaces(archive, settings.data, tell)
            manifest = Manifest(
                format=1,
                release=VERSION,
                made_at=now,
                services=services,
                rows=rows,
                files=files,
                links_left_out=links,
                key_files=list(keys) if passphrase else [],
                has_plain_settings=plain is not None,
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    return manifest


def _dump(settings: Settings, tables: Path, tell: Tell) -> tuple[list[str], int]:
    services, rows = [], 0
    with copying.at_one_moment(settings) as sources, copying.opened(f"sqlite:///{tables}") as target:
        for service, source in sources.items():
            if revision := copying.revision_of(source, service):
                copying.make_tables(target, service, revision)
                rows += copying.copy(service, source, target, tell)
                services.append(service)
    if not services:
        raise Failure("No Deskhand has used this database.")
    return services, rows


def _plain_settings(tables: Path, secret_key: str | None) -> PlainSettings | None:
    """None without the server's key."""
    if secret_key:
        with (
            suppress(WrongKey),
            copying.opened(f"sqlite:///{tables}") as connection,
            connection.begin_nested() as change,
        ):
            # This code reads only today's tables, and the backup must keep those that the server has.
            copying.make_tables(connection, "runner")
            with Session(connection) as session:
                plain = plain_settings(session, Vault(secret_key))
            change.rollback()
            return plain
    return None


def _add_workspaces(archive: zipfile.ZipFile, data: Path, tell: Tell) -> tuple[int, int]:
    """A link may lead anywhere on this machine, so none is followed."""
    files = links = 0
    for folder, folders, names in os.walk(data / WORKSPACES):
        for path in (Path(folder, name) for name in folders + names):
            name = path.relative_to(data).as_posix().encode(errors="replace").decode()
            with suppress(FileNotFoundError):  # A run has just deleted it.
                if path.is_symlink() or not (path.is_file() or path.is_dir()):
                    links += 1
                else:
                    archive.write(path, name)
                    files += path.is_file()
                    tell(f"{files:,} files")
    return files, links


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error) as error:
        raise Failure(f"That is no whole backup: {error}.") from None
    except DatabaseUnusable as error:
        raise Failure(f"The database {error}") from None
    except DBAPIError as error:
        raise Failure(f"The database cannot be used: {error.orig}") from None
