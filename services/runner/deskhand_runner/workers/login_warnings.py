"""Warns the owner before a login with a known end runs out."""

from contextlib import suppress
from datetime import timedelta
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from deskhand_contracts.browser import BrowserClient, EndingLogin
from deskhand_contracts.client import Unreachable
from deskhand_runner.db.tables import DigitalHumanRow, NotificationRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications import messages
from deskhand_sentences.catalogue import Say

LOOK_EVERY = timedelta(minutes=10)

_TAB = "/settings/login"


async def warn_of_ending_logins(context: Context, browser: BrowserClient) -> None:
    with suppress(Unreachable):
        for login in await browser.ending_logins():
            await context.db.write(_warn_once, context, login)


def _warn_once(session: Session, context: Context, login: EndingLogin) -> None:
    users = select(DigitalHumanRow).filter_by(login_profile=login.profile, conversation_id=None)
    if (row := session.exec(users.order_by(col(DigitalHumanRow.id)).with_for_update()).first()) is None:
        return
    earlier = select(NotificationRow.id).filter_by(subject_id=row.id, kind="alert")
    since = earlier.where(col(NotificationRow.path).endswith(_TAB), NotificationRow.at > login.signed_in_at)
    if session.exec(since).first() is None:
        text = Say.LOGIN_ENDS(time=f"{login.ends_at.astimezone(ZoneInfo(context.settings.timezone)):%Y-%m-%d %H:%M}")
        messages.alert(session, context.clock.now(), row, Say.TITLE_LOGIN_ENDS, text, _TAB)
