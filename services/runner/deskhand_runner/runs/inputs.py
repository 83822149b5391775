"""A digest of what a run goes by, beside what it reads. Two runs with the same can be compared."""

from sqlmodel import Session

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Ended
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.digital_humans.memory.queries import recall
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import code_of
from deskhand_service.access import hashed

_SETTINGS = {"digest", "mode", "decider", "policy", "tools_off", "allowed_origins", "site_answers", "folders"}


def note_inputs(row: DigitalHumanRow, run: RunRow, config: object) -> None:
    """A run that has a brief or an event is like no other."""
    if run.trigger.type in ("manual", "schedule") and run.trigger.input is None:
        run.inputs = hashed(repr([getattr(row, name) for name in sorted(_SETTINGS)]) + compact_json(config))


def note_end(session: Session, run: RunRow, ended: Ended) -> None:
    """A run that found nothing changed read nothing of its own, so the next is compared with the one before it."""
    is_idle = code_of(ended.reason) == code_of(Say.NOTHING_HAS_CHANGED())
    run.inputs = with_memory(session, run) if run.inputs and not is_idle else None


def with_memory(session: Session, run: RunRow) -> str:
    return hashed(f"{run.inputs} {recall(session, run.digital_human_id).model_dump_json()}")
