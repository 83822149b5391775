"""A typed client for the public API."""

from datetime import date
from typing import Any

from deskhand_contracts.access import AuditEntry, IssuedToken, NewLink, NewToken, SignInLink, Token
from deskhand_contracts.archive import Archived
from deskhand_contracts.budgets import Day, UsageTotal
from deskhand_contracts.client import ServiceError, segment
from deskhand_contracts.common import Diagnosis, Page, Revision
from deskhand_contracts.connections_api import ConnectionsClient
from deskhand_contracts.conversations_api import ConversationsClient
from deskhand_contracts.digital_humans import (
    DigitalHuman,
    DigitalHumanChange,
    DigitalHumanFilter,
    DigitalHumanName,
    NewOrigin,
    NewWorkspace,
    Trial,
    TrialResult,
    Workspace,
)
from deskhand_contracts.events import Step
from deskhand_contracts.files import FileEntry
from deskhand_contracts.lessons import LessonStatus, NewLesson
from deskhand_contracts.live import Finish, LiveView, NewLiveView, Ticket
from deskhand_contracts.logins import Credentials, Login, SignInNeeds, StorageState
from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_contracts.models import Model, ModelChoice, ModelTest
from deskhand_contracts.proposals import Proposal
from deskhand_contracts.runs import BUSY, Answer, Decisions, Picture, Question, Run, RunRequest, Undecided
from deskhand_contracts.scheduler import DueTimes, Schedule
from deskhand_contracts.sharing_api import SharingClient
from deskhand_contracts.stores import PackagePreview
from deskhand_contracts.teams_api import TeamsClient
from deskhand_contracts.writes import Write

_ZIP = "application/zip"
_BYTES = "application/octet-stream"


class Deskhand(TeamsClient, SharingClient, ConnectionsClient, ConversationsClient):
    async def workspaces(self) -> list[Workspace]:
        return await self._all(Workspace, "/workspaces")

    async def add_workspace(self, name: str) -> Workspace:
        return await self._ask(Workspace, "POST", "/workspaces", NewWorkspace(name=name))

    async def delete_workspace(self, id: str) -> None:
        await self._send("DELETE", f"/workspaces/{segment(id)}")

    async def files(self, workspace: str, path: str = "", after: str | None = None) -> Page[FileEntry]:
        return await self._ask(
            Page[FileEntry], "GET", f"/workspaces/{segment(workspace)}/files", path=path, after=after
        )

    async def file(self, workspace: str, path: str) -> bytes:
        return (await self._send("GET", _file(workspace), path=path)).content

    async def put_file(self, workspace: str, path: str, data: bytes) -> FileEntry:
        return await self._ask(FileEntry, "PUT", _file(workspace), data, content_type=_BYTES, path=path)

    async def delete_file(self, workspace: str, path: str) -> None:
        await self._send("DELETE", _file(workspace), path=path)

    async def digital_humans(self, workspace: str | None = None, locale: str | None = None) -> list[DigitalHuman]:
        return await self._all(DigitalHuman, "/digital-humans", workspace=workspace, locale=locale)

    async def page_of_digital_humans(self, wanted: DigitalHumanFilter) -> Page[DigitalHuman]:
        return await self._ask(Page[DigitalHuman], "GET", "/digital-humans", **wanted.model_dump())

    async def names(self, locale: str | None = None) -> list[DigitalHumanName]:
        return (await self._ask(Page[DigitalHumanName], "GET", "/digital-human-names", locale=locale)).items

    async def digital_human(self, id: str, locale: str | None = None) -> DigitalHuman:
        return await self._ask(DigitalHuman, "GET", _own(id), locale=locale)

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

    async def update_package(
        self, id: str, archive: bytes, consent: str | None = None, *, edit: bool = False
    ) -> DigitalHuman:
        return await self._ask(
            DigitalHuman, "PUT", f"{_own(id)}/package", archive, content_type=_ZIP, consent=consent, edit=edit
        )

    async def preview_package(self, id: str, archive: bytes) -> PackagePreview:
        return await self._ask(PackagePreview, "POST", f"{_own(id)}/package/preview", archive, content_type=_ZIP)

    async def update_or_preview(
        self, id: str, archive: bytes, consent: str | None, *, edit: bool = False
    ) -> DigitalHuman | PackagePreview:
        """Updates it or, if that needs a consent that is lacking, returns what to ask the owner about."""
        try:
            return await self.update_package(id, archive, consent, edit=edit)
        except ServiceError as refusal:
            preview = await self.preview_package(id, archive) if refusal.problem.status == 409 else None
            if preview and edit:
                preview.replaces_edits = False
            if preview and (preview.widenings or preview.replaces_edits) and preview.digest != consent:
                return preview
            raise

    async def package(self, id: str) -> tuple[str, bytes]:
        """A file name and the package, exactly as it is installed."""
        return await self._download(f"{_own(id)}/package")

    async def change(self, id: str, change: DigitalHumanChange) -> DigitalHuman:
        return await self._ask(DigitalHuman, "PATCH", _own(id), change)

    async def delete(self, id: str) -> None:
        await self._send("DELETE", _own(id))

    async def archive(self, limit: int | None = None, after: str | None = None) -> Page[Archived]:
        return await self._ask(Page[Archived], "GET", "/archive", limit=limit, after=after)

    async def archived(self, id: str) -> Archived:
        return await self._ask(Archived, "GET", f"/archive/{segment(id)}")

    async def erase(self, id: str) -> None:
        await self._send("DELETE", f"/archive/{segment(id)}")

    async def try_script(self, id: str, trial: Trial) -> TrialResult:
        return await self._ask(TrialResult, "POST", f"{_own(id)}/trials", trial)

    async def login(self, id: str) -> Login:
        return await self._ask(Login, "GET", f"{_own(id)}/login")

    async def save_login(self, id: str, state: StorageState) -> Login:
        return await self._ask(Login, "PUT", f"{_own(id)}/login", state)

    async def confirm_sign_in(self, id: str, needs: SignInNeeds | None = None) -> Login:
        return await self._ask(Login, "POST", f"{_own(id)}/login/confirm", needs)

    async def forget_login(self, id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/login")

    async def save_credentials(self, id: str, credentials: Credentials) -> Login:
        return await self._ask(Login, "PUT", f"{_own(id)}/credentials", credentials)

    async def forget_credentials(self, id: str, url: str | None = None) -> None:
        await self._send("DELETE", f"{_own(id)}/credentials", url=url)

    async def open_live_view(self, id: str, url: str | None = None, *, demonstration: bool = False) -> LiveView:
        return await self._ask(
            LiveView, "POST", f"{_own(id)}/live-views", NewLiveView(url=url, demonstration=demonstration)
        )

    async def live_view_ticket(self, id: str, view_id: str) -> Ticket:
        return await self._ask(Ticket, "POST", f"{_view(id, view_id)}/tickets")

    async def finish_live_view(
        self, id: str, view_id: str, question_id: str | None = None, *, remember: bool = False, anyway: bool = False
    ) -> Login:
        how = Finish(question_id=question_id, remember=remember, anyway=anyway)
        return await self._ask(Login, "POST", f"{_view(id, view_id)}/finish", how)

    async def cancel_live_view(self, id: str, view_id: str) -> None:
        await self._send("DELETE", _view(id, view_id))

    async def run_ticket(self, run_id: str) -> Ticket:
        return await self._ask(Ticket, "POST", f"/runs/{segment(run_id)}/tickets")

    async def memory(self, id: str) -> Memory:
        return await self._ask(Memory, "GET", f"{_own(id)}/memory")

    async def change_memory(self, id: str, change: MemoryChange) -> Memory:
        return await self._ask(Memory, "PATCH", f"{_own(id)}/memory", change)

    async def clear_memory(self, id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/memory")

    async def start_run(self, id: str, request: RunRequest | None = None) -> Run:
        return await self._ask(Run, "POST", f"{_own(id)}/runs", request)

    async def runs(self, id: str | None = None, limit: int = 20, after: str | None = None) -> Page[Run]:
        return await self._ask(Page[Run], "GET", f"{_own(id) if id else ''}/runs", limit=limit, after=after)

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

    async def page_of_steps(self, run_id: str, limit: int, after: str | None = None) -> Page[Step]:
        return await self._ask(Page[Step], "GET", f"/runs/{segment(run_id)}/steps", limit=limit, after=after)

    async def page_of_ledger(self, id: str, after: str | None = None) -> Page[Write]:
        return await self._ask(Page[Write], "GET", f"{_own(id)}/ledger", after=after)

    async def staged_files(self, run_id: str) -> list[FileEntry]:
        return (await self._ask(Page[FileEntry], "GET", f"/runs/{segment(run_id)}/files")).items

    async def staged_file(self, run_id: str, path: str) -> bytes:
        return (await self._send("GET", f"/runs/{segment(run_id)}/file", path=path)).content

    async def report_file(self, run_id: str, name: str) -> bytes:
        return (await self._send("GET", f"/runs/{segment(run_id)}/report-file", path=name)).content

    async def ledger_as_xlsx(self, id: str) -> tuple[str, bytes]:
        return await self._download(f"{_own(id)}/ledger.xlsx")

    async def pictures(self, run_id: str) -> list[Picture]:
        return (await self._ask(Page[Picture], "GET", f"/runs/{segment(run_id)}/screenshots")).items

    async def screenshot(self, run_id: str, call_id: str) -> bytes:
        return (await self._send("GET", f"/runs/{segment(run_id)}/screenshots/{segment(call_id)}")).content

    async def release(self, write_id: str) -> Write:
        return await self._ask(Write, "POST", f"/writes/{segment(write_id)}/release")

    async def lesson(self, id: str, run_id: str | None = None) -> LessonStatus:
        return await self._ask(LessonStatus, "GET", f"{_own(id)}/lesson", run_id=run_id)

    async def propose_lesson(self, id: str, wanted: NewLesson) -> Proposal:
        return await self._ask(Proposal, "POST", f"{_own(id)}/lessons", wanted)

    async def dismiss_draft(self, id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/draft")

    async def mark_as_read(self, write_id: str, confirm: bool = False) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", f"/writes/{segment(write_id)}/mark-as-read", confirm=confirm)

    async def allow_origin(self, id: str, origin: str) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", f"{_own(id)}/allowed-origins", NewOrigin(origin=origin))

    async def forget_site_answer(self, id: str, site: str) -> None:
        await self._send("DELETE", f"{_own(id)}/site-answers", site=site)

    async def usage(self, by: str, since: date | None = None) -> list[UsageTotal]:
        return (await self._ask(Page[UsageTotal], "GET", "/usage", by=by, since=since)).items

    async def days(self, days: int = 14, digital_human_id: str | None = None) -> list[Day]:
        return (await self._ask(Page[Day], "GET", "/usage/days", days=days, digital_human_id=digital_human_id)).items

    async def open_questions(self, digital_human_id: str | None = None, *, run_id: str | None = None) -> list[Question]:
        return await self._all(Question, "/questions", status="open", digital_human_id=digital_human_id, run_id=run_id)

    async def question(self, id: str) -> Question:
        return await self._ask(Question, "GET", f"/questions/{segment(id)}")

    async def answer(self, question_id: str, answer: Answer) -> Question:
        return await self._ask(Question, "POST", f"/questions/{segment(question_id)}/answer", answer)

    async def undecided(self, digital_human_id: str | None = None) -> list[Undecided]:
        return (await self._ask(Page[Undecided], "GET", "/undecided", digital_human_id=digital_human_id)).items

    async def decide(self, id: str, decided: dict[str, str]) -> None:
        await self._send("POST", f"{_own(id)}/decisions", Decisions(decided=decided))

    async def default_model(self) -> Model:
        return await self._ask(Model, "GET", "/model")

    async def set_default_model(self, choice: ModelChoice) -> Model:
        return await self._ask(Model, "PUT", "/model", choice)

    async def clear_default_model(self) -> None:
        await self._send("DELETE", "/model")

    async def test_model(self, digital_human_id: str | None = None) -> Diagnosis:
        return await self._ask(Diagnosis, "POST", "/model/test", ModelTest(digital_human_id=digital_human_id))

    async def due_times(self, schedule: Schedule) -> DueTimes:
        return await self._ask(DueTimes, "GET", "/due-times", **schedule.model_dump())

    async def revision(self, after: str | None = None, wait: float = 30) -> str:
        return (await self._ask(Revision, "GET", "/revision", after=after, wait=wait)).revision

    async def tokens(self) -> list[Token]:
        return await self._all(Token, "/tokens")

    async def add_token(self, wanted: NewToken) -> IssuedToken:
        return await self._ask(IssuedToken, "POST", "/tokens", wanted)

    async def revoke_token(self, id: str) -> None:
        await self._send("DELETE", f"/tokens/{segment(id)}")

    async def sign_in_link(self, wanted: NewLink | None = None) -> SignInLink:
        return await self._ask(SignInLink, "POST", "/sign-in-links", wanted)

    async def audit(self, limit: int = 50, after: str | None = None) -> Page[AuditEntry]:
        return await self._ask(Page[AuditEntry], "GET", "/audit", limit=limit, after=after)

    async def openapi(self) -> dict[str, Any]:
        return dict((await self._send("GET", f"{self.url}/openapi.json")).json())

    async def diagnose(self) -> list[Diagnosis]:
        return (await self._ask(Page[Diagnosis], "POST", "/diagnosis")).items


def _own(id: str) -> str:
    return f"/digital-humans/{segment(id)}"


def _view(id: str, view_id: str) -> str:
    return f"{_own(id)}/live-views/{segment(view_id)}"


def _file(workspace: str) -> str:
    return f"/workspaces/{segment(workspace)}/file"
