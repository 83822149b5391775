"""The secret key and the owner's token, which a backup holds only under a passphrase."""

import hashlib
import secrets
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from deskhand_cli.failure import Failure
from deskhand_service.encryption import Vault, WrongKey
from deskhand_service.settings import Settings

KeyName = Literal["secret_key", "token"]
Keys = dict[KeyName, str]
KEY_NAMES: tuple[KeyName, ...] = ("secret_key", "token")

_KEYS = TypeAdapter(Keys)


class SealedKeys(BaseModel):
    salt: str
    sealed: str


def keys_of(settings: Settings) -> Keys:
    """Those that it has. Unlike `Settings.key`, this makes none."""
    present = [name for name in KEY_NAMES if getattr(settings, name) or (settings.data / name).exists()]
    return {name: settings.key(name) for name in present}


def seal_keys(keys: Keys, passphrase: str) -> SealedKeys:
    salt = secrets.token_hex(16)
    return SealedKeys(salt=salt, sealed=_vault(passphrase, salt).seal(_KEYS.dump_json(keys).decode()))


def open_keys(keys: SealedKeys, passphrase: str) -> Keys:
    try:
        return _KEYS.validate_json(_vault(passphrase, keys.salt).open(keys.sealed))
    except WrongKey:
        raise Failure("That is not the passphrase of this backup.") from None


def _vault(passphrase: str, salt: str) -> Vault:
    """A person chose the passphrase, so each guess is made costly."""
    return Vault(hashlib.scrypt(passphrase.encode(), salt=salt.encode(), n=2**17, r=8, p=1, maxmem=2**28).hex())
