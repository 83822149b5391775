"""The API for the ledger, and for the one-step changes that a run's report suggests."""

from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from deskhand_contracts.common import Page, Paging, compact_json
from deskhand_contracts.digital_humans import DigitalHuman, NewOrigin
from deskhand_contracts.events import Wrote
from deskhand_contracts.runs import UNFINISHED
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_contracts.writes import ReadConfirmation, Write
from deskhand_runner.api.digital_humans.view import view_digital_human
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, WriteRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.drafts import learned
from deskhand_runner.ledger import transitions
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.documents import process
from deskhand_runner.platform.documents.orders import Cell, Writing
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.runs.service import Runs
from deskhand_service.app import API
from deskhand_service.errors import Conflict
from deskhand_service.paging import newest_first
from deskhand_service.routes import Attachment, Routes

route = Routes(API, "Ledger")

_HEADINGS = ("Time", "Action", "Item", "Title", "State", "Detail", "Method", "Address", "Run")


@route("GET", "/digital-humans/{id}/ledger")
async def list_ledger(context: Context, id: str, query: Paging) -> Page[Write]:
    """Its writes, of all runs. Background traffic is left out."""

    def page(session: Session) -> Page[Write]:
        own = WriteRow.digital_human_id == get(session, DigitalHumanRow, id, even_if_archived=True).id
        work = select(WriteRow).where(own, col(WriteRow.is_background).is_(False))
        rows, next = newest_first(session, work, WriteRow.id, query)
        return Page(items=[row.write for row in rows], next=next)

    return await context.db.read(page)


@route("GET", "/digital-humans/{id}/ledger.xlsx")
async def download_ledger(context: Context, id: str) -> Attachment:
    """All of its writes as a spreadsheet, the newest first. Times are in the server's time zone."""
    zone = ZoneInfo(context.settings.timezone)

    def cells(it: Write) -> list[Cell]:
        facts = [it.label or it.name or it.script, it.named_item, it.title, it.state, it.detail, it.method, it.url]
        return [f"{it.at.astimezone(zone):%Y-%m-%d %H:%M:%S}", *(fact and fact[:30_000] for fact in facts), it.run_id]

    def rows(session: Session) -> list[list[Cell]]:
        work = select(col(WriteRow.write)).filter_by(digital_human_id=id, is_background=False)
        return [*map(cells, session.exec(work.order_by(col(WriteRow.id).desc()).execution_options(yield_per=500)))]

    name = f"{(await context.db.read(get, DigitalHumanRow, id, even_if_archived=True)).name} ledger.xlsx"
    try:
        data = await process.write("The ledger", Writing(".xlsx", rows=[[*_HEADINGS], *await context.db.read(rows)]))
    except ToolError as error:
        raise Conflict(str(error)) from None
    return Attachment(name, data, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")


@route("POST", "/writes/{id}/release")
async def release_write(context: Context, runs: Runs, id: str) -> Write:
    """Lets this write's item be acted on again, lifts a no, or takes back an "always"."""

    def release(session: Session) -> Write:
        recorder = runs.lock(session, get(session, WriteRow, id).run_id)
        write = get(session, WriteRow, id, lock=True).write
        if recorder.digital_human.archived_at:
            raise Conflict("Its Digital Human is archived, so its ledger stays as it is.")
        if recorder.run.status in UNFINISHED or not recorder.run.is_reconciled:
            raise Conflict("This write's run is not over. Answer its question or stop it, and try again.")
        if write.blocks or write.always:
            write = transitions.released(write)
            recorder.record("owner", Wrote(write=write))
        return write

    return await context.db.write(release)


@route("POST", "/writes/{id}/mark-as-read")
async def mark_as_read(context: Context, scheduler: SchedulerClient, id: str, query: ReadConfirmation) -> DigitalHuman:
    """Adds this request to the policy's `reads`. From then on it leaves in every mode, outside the ledger.

    Unless there is evidence that it only reads, the reply is a 409 that says what the rule would let through.
    """

    def mark(session: Session) -> str:
        found = get(session, WriteRow, id)
        if not found.write.is_a_request:
            raise Conflict("A shell command or a call to an MCP server cannot be marked as a read.")
        if found.write.action:
            raise Conflict("This is an action's own request, which is never a read.")
        row = get(session, DigitalHumanRow, found.digital_human_id, lock=True)
        reads, new = effective.policy(row).reads or [], found.write.requests[0].as_read
        if new is None:
            raise Conflict(
                "Its body is no JSON object or form, so a rule would cover every request to its address. "
                "If they all only read, add one to the policy's `reads` yourself."
            )
        if not (query.confirm or found.write.seems_to_read):
            sender = "A click or a key sent it" if found.write.requests[0].cause == "click" else "It may be a write"
            raise Conflict(
                f"{sender}, and nothing shows that it only reads. Every {new.method} to {new.url}"
                f"{f' with {compact_json(new.body)}' if new.body else ''} would then really be sent, even in a "
                "rehearsal, with no question and no record in the ledger. If it changes nothing, confirm that."
            )
        row.policy = row.policy.model_copy(update={"reads": reads if new in reads else [*reads, new]})
        return row.id

    return await view_digital_human(context, scheduler, await context.db.write(mark))


@route("DELETE", "/digital-humans/{id}/draft")
async def dismiss_draft(context: Context, id: str) -> None:
    """What has been drafted so far is offered no more. The policy stays as it is."""
    await context.db.write(learned.dismiss, id)


@route("POST", "/digital-humans/{id}/allowed-origins")
async def allow_origin(context: Context, scheduler: SchedulerClient, id: str, body: NewOrigin) -> DigitalHuman:
    def allow(session: Session) -> None:
        row = get(session, DigitalHumanRow, id, lock=True)
        row.allowed_origins = list(dict.fromkeys([*row.allowed_origins, body.origin]))

    await context.db.write(allow)
    return await view_digital_human(context, scheduler, id)
