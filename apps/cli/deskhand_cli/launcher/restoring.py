"""Puts a backup into a new data folder or database, so that nothing is done twice."""

import filecmp
import os
import secrets
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from sqlmodel import Session

from deskhand_browser.storage.restoring import drop_logins
from deskhand_cli.demo.practice import OFFICE_FILE
from deskhand_cli.failure import Failure
from deskhand_cli.launcher import copying
from deskhand_cli.launcher.backup_keys import KEY_NAMES, Keys, SealedKeys, keys_of, open_keys
from deskhand_cli.launcher.backups import MANIFEST, PLAIN_SETTINGS, SEALED_KEYS, TABLES, WORKSPACES, Manifest, explained
from deskhand_cli.launcher.copying import Tell
from deskhand_cli.launcher.server import alone_in
from deskhand_cli.launcher.wiring import SERVICES
from deskhand_registry.restoring import drop_tokens
from deskhand_runner.backups.lost_key import drop_secrets
from deskhand_runner.backups.plain_settings import PlainSettings
from deskhand_runner.backups.restoring import ask_first, stop_runs
from deskhand_runner.platform.key_check import check_key
from deskhand_scheduler.restoring import close_hooks, delete_folders
from deskhand_service.database import place_of
from deskhand_service.encryption import Vault, WrongKey
from deskhand_service.settings import Settings


@dataclass(frozen=True)
class Choices:
    passphrase: str | None
    resumes: bool
    drops_secrets: bool
    """Even though a secret key is set."""


class Restored(Manifest):
    stopped: int = 0
    asking: list[str] = []
    """The names of those that acted, and now ask first."""
    lost: list[str] | None = None
    """The secrets that are gone, if it was restored without its key."""


def needs_passphrase(settings: Settings, file: Path) -> bool:
    with explained(), zipfile.ZipFile(file) as archive:
        return SEALED_KEYS in archive.namelist() and "secret_key" not in keys_of(settings)


def restore(settings: Settings, file: Path, now: datetime, tell: Tell, choices: Choices) -> Restored:
    """The databases get all of the backup, or nothing."""
    with (
        explained(),
        zipfile.ZipFile(file) as archive,
        alone_in(settings.folder()),
        tempfile.TemporaryDirectory(dir=settings.data) as folder,
        copying.all_opened(settings, writing=True) as targets,
    ):
        restored, unpacked = _manifest_of(archive), Path(folder)
        if used := next((it for service, it in targets.items() if copying.revision_of(it, service)), None):
            raise Failure(f"{place_of(used.engine)} has been used. Restore into a new data folder, or a new database.")
        _unpack(archive, unpacked, tell)
        keys = _keys_in(unpacked, choices.passphrase)
        secret_key = settings.secret_key or (keys_of(settings) | keys).get("secret_key")
        is_key_lost = secret_key is None or choices.drops_secrets
        if secret_key is None:
            secret_key = keys["secret_key"] = secrets.token_urlsafe(32)
        _write_keys(settings, keys, unpacked)
        _check_nothing_is_replaced(unpacked, settings.data)
        with copying.opened(f"sqlite:///{unpacked / TABLES}", writing=True) as source:
            for service in SERVICES:
                copying.make_tables(source, service)  # A backup of an earlier release is migrated here.
                copying.make_tables(targets[service], service)
            with Session(source) as session:
                restored.lost = _drop_secrets(session, Vault(secret_key), unpacked) if is_key_lost else None
                _check_key(session, Vault(secret_key))
                delete_folders(session)
                if not choices.resumes:
                    restored.stopped = stop_runs(session, now)
                    restored.asking = ask_first(session, now, restored.made_at.astimezone(ZoneInfo(settings.timezone)))
                session.flush()
            for service in SERVICES:
                copying.copy(service, source, targets[service], tell)
        _move_files(unpacked, settings.data)
    return restored


def _manifest_of(archive: zipfile.ZipFile) -> Restored:
    if not {MANIFEST, TABLES} <= {*archive.namelist()}:
        raise Failure("That is no backup of Deskhand's.")
    try:
        return Restored.model_validate_json(archive.read(MANIFEST))
    except ValidationError:
        raise Failure("That backup was made by a later Deskhand. Upgrade this one first.") from None


def _unpack(archive: zipfile.ZipFile, unpacked: Path, tell: Tell) -> None:
    for number, entry in enumerate(entries := archive.infolist()):
        tell(f"{number:,} of {len(entries):,} files")
        path = Path(archive.extract(entry, unpacked))
        path.chmod(path.stat().st_mode | (entry.external_attr >> 16) & 0o111)


def _keys_in(unpacked: Path, passphrase: str | None) -> Keys:
    if passphrase and (unpacked / SEALED_KEYS).exists():
        return open_keys(SealedKeys.model_validate_json((unpacked / SEALED_KEYS).read_bytes()), passphrase)
    # A backup of release 0.1.0 holds them as plain files.
    return {name: (unpacked / name).read_text().strip() for name in KEY_NAMES if (unpacked / name).exists()}


def _write_keys(settings: Settings, keys: Keys, unpacked: Path) -> None:
    """Not one that a variable gives, which its owner keeps off the disk."""
    for name, value in keys.items():
        (unpacked / name).unlink(missing_ok=True)
        if not getattr(settings, name):
            (unpacked / name).touch(0o600)
            (unpacked / name).write_text(f"{value}\n")


def _check_nothing_is_replaced(unpacked: Path, data: Path) -> None:
    """With a new database, the data folder may be an old one, whose files are newer than the backup's."""
    for path in [*(unpacked / name for name in KEY_NAMES), *(unpacked / WORKSPACES).rglob("*")]:
        there = data / path.relative_to(unpacked)
        if path.is_file() and there.exists() and not filecmp.cmp(path, there, shallow=False):
            raise Failure(f"The backup would replace {there}. Restore into a new data folder.")


def _drop_secrets(session: Session, vault: Vault, unpacked: Path) -> list[str]:
    file = unpacked / PLAIN_SETTINGS
    plain = PlainSettings.model_validate_json(file.read_bytes()) if file.exists() else None
    close_hooks(session, vault)
    return [*drop_secrets(session, vault, plain, drop_logins(session)), *drop_tokens(session)]


def _check_key(session: Session, vault: Vault) -> None:
    try:
        check_key(session, vault)
    except WrongKey:
        raise Failure(
            "The backup was made under another secret key. Set DESKHAND_SECRET_KEY to that one or, if it is lost, "
            "give --without-secrets."
        ) from None


def _move_files(unpacked: Path, data: Path) -> None:
    for name in (*KEY_NAMES, OFFICE_FILE):
        if (unpacked / name).exists():
            (unpacked / name).replace(data / name)
    if (unpacked / WORKSPACES).exists():
        shutil.copytree(unpacked / WORKSPACES, data / WORKSPACES, copy_function=os.replace, dirs_exist_ok=True)
