"""What changes in a Digital Human, beside its package, when a lesson begins or is taken back."""

from deskhand_contracts.writes import Mode
from deskhand_dhp.package import Package
from deskhand_dhp.policy import Policy
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.drafts import learned
from deskhand_sentences.catalogue import Say


def policy_under(package: Package, owners: Policy) -> Policy:
    """The owner's keys would hide the lesson's. Their actions and reads stay theirs, and so outlast a rollback."""
    own = package.spec.deskhand
    kept = {key: getattr(own, key) for key in ("actions", "reads") if getattr(owners, key) is not None}
    return owners.model_copy(update=kept | {"routine": None, "item_rule": None})


def begin_lesson(row: DigitalHumanRow, package: Package) -> None:
    row.policy, row.decider = policy_under(package, row.policy), None
    learned.seek_proofs_anew(row)
    _rehearse(row, Say.LESSON_REHEARSES())


def before_a_rollback(row: DigitalHumanRow, package: Package) -> None:
    if effective.policy(row).actions is not None and effective.policy(row, package.spec).actions is None:
        _rehearse(row, Say.ROLLBACK_REHEARSES())


def _rehearse(row: DigitalHumanRow, why: str) -> None:
    if row.mode != Mode.REHEARSE:
        row.mode, row.mode_reason = Mode.REHEARSE, why
