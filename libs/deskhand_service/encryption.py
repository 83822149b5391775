"""Encryption at rest."""

import base64
import hashlib

from cryptography.fernet import Fernet, InvalidToken

from deskhand_service.errors import Refusal


class WrongKey(Refusal):
    status = 500


class Vault:
    def __init__(self, secret_key: str) -> None:
        self._fernet = Fernet(base64.urlsafe_b64encode(hashlib.sha256(secret_key.encode()).digest()))

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken:
            raise WrongKey(
                "Stored data was encrypted with another key. Restore DESKHAND_SECRET_KEY, "
                "or the file secret_key in the data folder."
            ) from None
