"""A backup is a zip of all services' tables as one SQLite file, the workspaces and, if wanted, the keys."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from deskhand_cli.demo.practice import OFFICE_FILE
from deskhand_cli.failure import Failure
from deskhand_cli.launcher import copying
from deskhand_cli.launcher.copying import Tell
from deskhand_cli.launcher.server import alone_in
from deskhand_cli.launcher.wiring import SERVICES
from deskhand_runner.key_check import check_key
from deskhand_runner.restoring import stop_runs
from deskhand_scheduler.restoring import forget_folders
from deskhand_service.app import VERSION
from deskhand_service.database import DatabaseUnusable, place_of
from deskhand_service.encryption import Vault, WrongKey
from deskhand_service.settings import Settings

MANIFEST, TABLES, WORKSPACES = "manifest.json", "tables.db", "workspaces"
KEYS: tuple[Literal["secret_key", "token"], ...] = ("secret_key", "token")


class Manifest(BaseModel):
    format: Literal[1]
    release: str
    made_at: datetime
    services: list[str]
    rows: int
    files: int
    links_left_out: int
    key_files: list[Literal["secret_key", "token"]]


def back_up(settings: Settings, file: Path, now: datetime, tell: Tell, *, with_keys: bool) -> Manifest:
    if file.exists():
        raise Failure(f"{file} exists already. Give another name.")
    if not (settings.database_url or any(settings.data.glob("*.db"))):
        raise Failure(f"There is no Deskhand's data in {settings.data}. Give --data, or set DESKHAND_DATABASE_URL.")
    if not file.parent.is_dir() or file.resolve().is_relative_to(settings.data / WORKSPACES):
        raise Failure(f"{file.parent} must be a folder that exists, and not in a workspace, which runs can read.")
    # Beside the file, which then appears whole or not at all.
    with _explained(), tempfile.TemporaryDirectory(dir=file.parent) as folder:
        tables, draft = Path(folder, TABLES), Path(folder, "draft")
        services, rows = _dump(settings, tables, tell)
        keys = [name for name in KEYS if with_keys and not getattr(settings, name) and (settings.data / name).exists()]
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(tables, TABLES)
            for name in [*keys, *_present(OFFICE_FILE, settings.data)]:
                archive.write(settings.data / name, name)
            files, links = _add_workspaces(archive, settings.data, tell)
            manifest = Manifest(
                format=1,
                release=VERSION,
                made_at=now,
                services=services,
                rows=rows,
                files=files,
                links_left_out=links,
                key_files=keys,
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    return manifest


def restore(settings: Settings, file: Path, now: datetime, tell: Tell, *, resumes: bool) -> tuple[Manifest, int]:
    """Also returns how many runs it stopped. The databases get all of the backup, or nothing."""
    with (
        _explained(),
        zipfile.ZipFile(file) as archive,
        alone_in(settings.folder()),
        tempfile.TemporaryDirectory(dir=settings.data) as folder,
        copying.all_opened(settings, writing=True) as targets,
    ):
        manifest, unpacked = _manifest_of(archive), Path(folder)
        if used := next((it for service, it in targets.items() if copying.revision_of(it, service)), None):
            raise Failure(f"{place_of(used.engine)} has been used. Restore into a new data folder, or a new database.")
        for number, entry in enumerate(entries := archive.infolist()):
            tell(f"{number:,} of {len(entries):,} files")
            path = Path(archive.extract(entry, unpacked))
            path.chmod(0o600 if entry.filename in KEYS else path.stat().st_mode | (entry.external_attr >> 16) & 0o111)
        with copying.opened(f"sqlite:///{unpacked / TABLES}", writing=True) as source:
            for service in SERVICES:
                copying.make_tables(source, service)  # A backup of an earlier release is migrated here.
                copying.make_tables(targets[service], service)
            stopped = _prepare(source, _secret_key(settings, unpacked), now, resumes=resumes)
            for service in SERVICES:
                copying.copy(service, source, targets[service], tell)
        for name in [*manifest.key_files, *_present(OFFICE_FILE, unpacked)]:
            (unpacked / name).replace(settings.data / name)
        if (unpacked / WORKSPACES).exists():
            shutil.copytree(
                unpacked / WORKSPACES, settings.data / WORKSPACES, copy_function=os.replace, dirs_exist_ok=True
            )
    return manifest, stopped


def _present(name: str, folder: Path) -> list[str]:
    return [name] if (folder / name).exists() else []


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


def _manifest_of(archive: zipfile.ZipFile) -> Manifest:
    if not {MANIFEST, TABLES} <= {*archive.namelist()}:
        raise Failure("That is no backup of Deskhand's.")
    try:
        return Manifest.model_validate_json(archive.read(MANIFEST))
    except ValidationError:
        raise Failure("That backup was made by a later Deskhand. Upgrade this one first.") from None


def _secret_key(settings: Settings, unpacked: Path) -> str:
    files = [folder / "secret_key" for folder in (unpacked, settings.data)]
    if key := settings.secret_key or next((file.read_text().strip() for file in files if file.exists()), None):
        return key
    raise Failure("The backup does not hold its secret key. Set DESKHAND_SECRET_KEY to the one that it was made under.")


def _prepare(connection: Connection, secret_key: str, now: datetime, *, resumes: bool) -> int:
    with Session(connection) as session:
        check_key(session, Vault(secret_key))
        forget_folders(session)
        stopped = 0 if resumes else stop_runs(session, now)
        session.flush()
    return stopped


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error) as error:
        raise Failure(f"That is no whole backup: {error}.") from None
    except WrongKey:
        raise Failure("The backup was made under another secret key. Set DESKHAND_SECRET_KEY to that one.") from None
    except DatabaseUnusable as error:
        raise Failure(f"The database {error}") from None
    except DBAPIError as error:
        raise Failure(f"The database cannot be used: {error.orig}") from None
