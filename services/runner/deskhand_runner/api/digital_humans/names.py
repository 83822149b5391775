"""The names of all Digital Humans, which cost far less to list than the Digital Humans do."""

from collections import Counter, defaultdict
from functools import cache

from sqlmodel import Session, col, select

from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import DigitalHumanName, Language
from deskhand_dhp.translation import translated
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, TeamRow
from deskhand_runner.platform.context import Context
from deskhand_service.app import API
from deskhand_service.routes import Routes

route = Routes(API, "Digital Humans")


@route("GET", "/digital-human-names")
async def list_names(context: Context, query: Language, tied_to: str | None) -> Page[DigitalHumanName]:
    """Of all that are listed, the newest first."""
    return Page(items=await context.db.read(_names, query.locale, tied_to))


def _names(session: Session, locale: str | None, tied_to: str | None) -> list[DigitalHumanName]:
    row, teams, namesakes, names = DigitalHumanRow, defaultdict(list), Counter[str](), []
    for member, team in session.exec(
        select(MemberRow.digital_human_id, TeamRow.name).join(TeamRow).order_by(TeamRow.id)
    ):
        teams[member].append(team)
    columns = select(row.id, row.name, row.workspace_id, row.team_id).add_columns(col(row.digest))
    listed = session.connection().execute(columns.filter_by(is_listed=True).order_by(row.id)).all()
    one_with = {digest: id for id, *_, digest in listed}

    @cache
    def translation(digest: str) -> dict[str, str | None]:
        spec = translated(session.exec(select(col(row.spec)).filter_by(id=one_with[digest])).one(), locale or "")
        return {spec.name: spec.display_name}

    for id, name, workspace_id, team_id, digest in listed:
        namesakes[name] += 1
        facts = {"workspace_id": workspace_id, "team_id": team_id, "team_names": teams[id]}
        shown = translation(digest).get(name) if locale else None
        names.append(DigitalHumanName(id=id, name=shown or name, name_number=namesakes[name], **facts))
    return [it for it in reversed(names) if tied_to in (None, it.id)]
