"""The API for the owner's answers about sites."""

from sqlmodel import Session

from deskhand_contracts.digital_humans import SiteName
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.platform.context import Context
from deskhand_service.app import API
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

route = Routes(f"{API}/digital-humans", "Ledger")


@route("DELETE", "/{id}/site-answers")
async def forget_site_answer(context: Context, id: str, query: SiteName) -> None:
    """Undoes a yes or a no, so that the site is asked about again."""

    def forget(session: Session) -> None:
        row = get(session, DigitalHumanRow, id, lock=True)
        if query.site not in row.site_answers:
            raise NotFound(f"You have given no answer about '{query.site}'.")
        row.site_answers = {site: answer for site, answer in row.site_answers.items() if site != query.site}

    await context.db.write(forget)
