"""A typed client for the public API."""

from collections.abc import AsyncIterator
from datetime import date
from typing import Any

from pydantic import BaseModel

from deskhand_contracts.budgets import UsageTotal
from deskhand_contracts.client import Client, Reply, segment
from deskhand_contracts.common import Diagnosis, Page
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange, NewOrigin, NewWorkspace, Workspace
from deskhand_contracts.events import Step
from deskhand_contracts.logins import Login, SignInNeeds, StorageState
from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_contracts.models import Model, ModelChoice
from deskhand_contracts.runs import BUSY, Answer, Question, Run, RunRequest
from deskhand_contracts.writes import Write

_ZIP = "application/zip"


class Deskhand(Client):
    service = "Deskhand"
    prefix = "/api/v1"

    async def workspaces(self) -> list[Workspace]:
        return await self._all(Workspace, "/workspaces")

    async def add_workspace(self, name: str) -> Workspace:
        return await self._ask(Workspace, "POST", "/workspaces", NewWorkspace(name=name))

    async def delete_workspace(self, id: str) -> None:
        await self._send("DELETE", f"/workspaces/{segment(id)}")

    async def digital_humans(self, workspace: str | None = None) -> list[DigitalHuman]:
        return await self._all(DigitalHuman, "/digital-humans", workspace=workspace)

    async def digital_human(self, id: str) -> DigitalHuman:
        return await self._ask(DigitalHuman, "GET", _own(id))

    async def install(self, archive: bytes, workspace: str | None = None, name: str | None = None) -> DigitalHuman:
        return await self._ask(
            DigitalHuman,
            "POST",
            "/digital-humans",
            archive,
            content_type=_ZIP,
            workspace=workspace,
            name=name,
        )

    async def update_package(self, id: str, archive: bytes) -> DigitalHuman:
        return await self._ask(DigitalHuman, "PUT", f"{_own(id)}/package", archive, content_type=_ZIP)

    async def export(self, id: str) -> tuple[str, bytes]:
        """A file name and the package."""
        response = await self._send("GET", f"{_own(id)}/export")
        return response.headers["Content-Disposition"].split('"')[1], response.content

    async def change(self, id: str, change: DigitalHumanChange) -> DigitalHuman:
        return await self._ask(DigitalHuman, "PATCH", _own(id), change)

    async def delete(self, id: str) -> None:
        await self._send("DELETE", _own(id))

    async def login(self, id: str) -> Login:
        return await self._ask(Login, "GET", f"{_own(id)}/login")

    async def save_login(self, id: str, state: StorageState) -> Login:
        return await self._ask(Login, "PUT", f"{_own(id)}/login", state)

    async def confirm_sign_in(self, id: str, needs: SignInNeeds | None = None) -> Login:
        return await self._ask(Login, "POST", f"{_own(id)}/login/confirm", needs)

    async def forget_login(self, id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/login")

    async def memory(self, id: str) -> Memory:
        return await self._ask(Memory, "GET", f"{_own(id)}/memory")

    async def change_memory(self, id: str, change: MemoryChange) -> Memory:
        return await self._ask(Memory, "PATCH", f"{_own(id)}/memory", change)

    async def clear_memory(self, id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/memory")

    async def start_run(self, id: str, request: RunRequest | None = None) -> Run:
        return await self._ask(Run, "POST", f"{_own(id)}/runs", request)

    async def runs(self, id: str | None = None, limit: int = 20) -> list[Run]:
        return (await self._ask(Page[Run], "GET", f"{_own(id) if id else ''}/runs", limit=limit)).items

    async def run(self, run_id: str, wait: float = 0) -> Run:
        return await self._ask(Run, "GET", f"/runs/{segment(run_id)}", wait=wait)

    async def outcome(self, run: Run) -> Run:
        """The run once it has ended or waits for an answer."""
        while run.status in BUSY:
            run = await self.run(run.id, wait=60)
        return run

    async def stop(self, run_id: str) -> Run:
        return await self._ask(Run, "POST", f"/runs/{segment(run_id)}/stop")

    async def steps(self, run_id: str) -> list[Step]:
        return await self._all(Step, f"/runs/{segment(run_id)}/steps")

    async def ledger(self, id: str) -> list[Write]:
        return await self._all(Write, f"{_own(id)}/ledger")

    async def release(self, write_id: str) -> Write:
        return await self._ask(Write, "POST", f"/writes/{segment(write_id)}/release")

    async def mark_as_read(self, write_id: str) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", f"/writes/{segment(write_id)}/mark-as-read")

    async def allow_origin(self, id: str, origin: str) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", f"{_own(id)}/allowed-origins", NewOrigin(origin=origin))

    async def usage(self, by: str, since: date | None = None) -> list[UsageTotal]:
        return (await self._ask(Page[UsageTotal], "GET", "/usage", by=by, since=since)).items

    async def open_questions(self) -> list[Question]:
        return await self._all(Question, "/questions", status="open")

    async def answer(self, question_id: str, answer: Answer) -> Question:
        return await self._ask(Question, "POST", f"/questions/{segment(question_id)}/answer", answer)

    async def default_model(self) -> Model:
        return await self._ask(Model, "GET", "/model")

    async def set_default_model(self, choice: ModelChoice) -> Model:
        return await self._ask(Model, "PUT", "/model", choice)

    async def clear_default_model(self) -> None:
        await self._send("DELETE", "/model")

    async def diagnose(self) -> list[Diagnosis]:
        return (await self._ask(Page[Diagnosis], "POST", "/diagnosis")).items

    def _encode(self, body: BaseModel) -> str:
        # In a change, an absent key and a null mean different things.
        return body.model_dump_json(by_alias=True, exclude_unset=True)

    async def _all(self, item: type[Reply], path: str, **query: Any) -> list[Reply]:
        return [found async for found in self._each(item, path, **query)]

    async def _each(self, item: type[Reply], path: str, **query: Any) -> AsyncIterator[Reply]:
        after = None
        while True:
            page = await self._ask(Page[item], "GET", path, limit=500, after=after, **query)  # type: ignore[valid-type]
            for found in page.items:
                yield found
            if not (after := page.next):
                return


def _own(id: str) -> str:
    return f"/digital-humans/{segment(id)}"
