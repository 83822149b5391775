"""The browser service's internal API."""

from pydantic import BaseModel, JsonValue

from deskhand_contracts.client import Client
from deskhand_contracts.commands import Command, File
from deskhand_contracts.common import Diagnosis, Id, Input
from deskhand_contracts.logins import Login, StorageState


class BrowserCall(Input):
    """One command, with all that is needed to open its session, so that a restart loses nothing."""

    id: Id
    profile: Id
    last_url: str | None = None
    command: Command


class BrowserReply(BaseModel):
    ok: bool = True
    value: JsonValue = None
    file: File | None = None
    url: str | None = None
    notes: list[str] = []


class BrowserClient(Client):
    service = "The browser service"

    async def call(self, session: str, call: BrowserCall) -> BrowserReply:
        return await self._ask(BrowserReply, "POST", f"/sessions/{session}/calls", call)

    async def close_session(self, session: str) -> None:
        await self._send("DELETE", f"/sessions/{session}")

    async def save_login(self, profile: str, state: StorageState) -> Login:
        return await self._ask(Login, "PUT", f"/profiles/{profile}", state)

    async def login(self, profile: str) -> Login:
        return await self._ask(Login, "GET", f"/profiles/{profile}")

    async def forget_login(self, profile: str) -> None:
        await self._send("DELETE", f"/profiles/{profile}")

    async def diagnose(self) -> Diagnosis:
        return await self._ask(Diagnosis, "GET", "/diagnosis")
