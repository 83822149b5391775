"""A notification is stored in the transaction that causes it, and sent later. So none is lost, and none fails a run."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session, col, select

from deskhand_contracts.common import cut
from deskhand_contracts.notifications import Audience, NotificationKind
from deskhand_contracts.runs import ReportFile
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import ChannelRow, DigitalHumanRow, NotificationRow, SendingRow
from deskhand_sentences.coded import code_of, coded
from deskhand_service.database import emit
from deskhand_service.ids import new_id

MAX_TEXT_CHARACTERS = 30_000
THE_DEFAULT = ("", "system", "default")


class Note(NamedTuple):
    kind: NotificationKind
    subject_id: str
    title: str
    text: str
    path: str
    files: Sequence[ReportFile] = ()


def audience_of(row: DigitalHumanRow) -> Audience:
    """For its results. Where neither the owner nor the package says, failures and writes are told."""
    packaged = row.spec.output and row.spec.output.notify
    if row.notify or not packaged:
        return row.notify or Audience(only_if_notable=True)
    return Audience(system=packaged.system, channels=list(dict.fromkeys(packaged.channels)))


def everyone_of(row: DigitalHumanRow) -> Audience:
    """For what needs the owner, whatever the package says."""
    return Audience(channels=audience_of(row).channels)


def channels_for(session: Session, audience: Audience) -> list[ChannelRow]:
    named = {name.casefold() for name in audience.channels}
    rows = session.exec(select(ChannelRow).order_by(col(ChannelRow.id)))
    return [row for row in rows if (audience.system and row.is_default) or named & {row.name.casefold(), row.kind}]


def notify(session: Session, now: datetime, note: Note, audience: Audience) -> str | None:
    """Returns its id, unless it is for nobody."""
    channels = channels_for(session, audience)
    if not (channels or audience.system):
        return None
    title = coded(" ".join(note.title.split())[:250], code_of(note.title))
    fields = note._replace(title=title, text=cut(note.text, MAX_TEXT_CHARACTERS), files=[*note.files])._asdict()
    # The console shows a question where it can be answered.
    row = NotificationRow(**fields, id=new_id("not"), at=now, is_read=note.kind == "question" or not audience.system)
    session.add(row)
    session.flush()
    session.add_all(SendingRow(notification_id=row.id, channel_id=channel.id, due_at=now) for channel in channels)
    if channels:
        emit(session, Signal.NOTIFICATION, row.id)
    return row.id
