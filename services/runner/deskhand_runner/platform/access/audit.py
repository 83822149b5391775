"""The audit trail: who changed what, or tried to."""

from datetime import datetime

from pydantic_core import to_jsonable_python
from sqlmodel import Session

from deskhand_contracts.common import compact_json, cut
from deskhand_contracts.proposals import Proposal, what_it_changes
from deskhand_runner.db.tables import AuditRow, TokenRow
from deskhand_runner.platform.access.subjects import subject_of
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.access import Arguments
from deskhand_service.ids import new_id

# Of any other field only the name is kept, since its value may be a secret.
_SHOWN = {
    *("mode", "paused", "decider", "scopes", "tied_to", "origin", "tools_off", "name", "path", "slug", "store_id"),
    *("reason", "folders", "notify", "enabled", "type", "target_id", "provider", "operate", "action"),
    *("all_versions", "is_default", "language", "only_when_changed", "deadline_minutes", "hours", "expires_in_days"),
    *("budget", "deadline_hours", "scheduled", "escalation"),
}


def entry(now: datetime, actor: TokenRow | None, address: str, action: str, outcome: str, detail: str = "") -> AuditRow:
    return AuditRow(
        id=new_id("aud"),
        at=now,
        actor=actor.name if actor else "",
        token_id=actor.id if actor else None,
        address=address,
        action=action,
        detail=cut(detail, 1000),
        outcome=outcome,
    )


def add(session: Session, row: AuditRow, target_id: str) -> None:
    row.target_id = target_id[:100] if target_id and target_id.isprintable() else None
    row.subject_id, row.subject = subject_of(session, target_id) or (None, None)
    session.add(row)


def conclude(session: Session, row: AuditRow, outcome: str, reply: object = None) -> None:
    row.outcome = outcome
    if row.subject_id is None and (made_id := getattr(reply, "id", None)):
        row.subject_id, row.subject = subject_of(session, made_id) or (None, None)
    # What a store keeps, such as a submission or a publisher, has no row here to be named by.
    named = [getattr(reply, "slug", None) or getattr(reply, "name", None), getattr(reply, "version", None)]
    row.subject = row.subject or " ".join(filter(None, named))[:200] or None
    if isinstance(reply, Proposal):
        row.subject, row.detail = reply.effect.subject, what_it_changes(reply)
    session.merge(row)


def detail_of(arguments: Arguments) -> str:
    parts = []
    for given in (arguments[part] for part in ("query", "body") if part in arguments):
        for name in sorted(given.model_fields_set - {"wait"}):
            value = getattr(given, name)
            # In a change, an empty value takes the old one away. Elsewhere it says nothing.
            if not (value or type(given).__name__.endswith("Change")):
                continue
            if name in _SHOWN or value is None:
                text = value if isinstance(value, str) else compact_json(to_jsonable_python(value))
                parts.append(Say.FIELD_IS(field=name, value=cut(text, 300)))
            elif name == "config":
                parts += [Say.FIELD_IS(field=name, value=cut(", ".join(value), 300))] if value else []
            else:
                parts.append(Say.FIELD_IS_GIVEN(field=name))
    return joined(*parts, by="; ")
