"""The audit trail: who changed what, or tried to."""

from datetime import datetime

from pydantic_core import to_jsonable_python
from sqlmodel import Session

from deskhand_contracts.common import compact_json
from deskhand_runner.db.tables import AuditRow, TokenRow
from deskhand_runner.platform.access.subjects import subject_of
from deskhand_service.access import Arguments
from deskhand_service.ids import new_id

# Of any other field only the name is kept, since its value may be a secret.
_SHOWN = {
    *("mode", "paused", "decider", "scopes", "tied_to", "origin", "tools_off", "name", "path", "slug", "store_id"),
    *("reason", "folders", "notify", "enabled", "type", "target_id", "provider", "operate", "action"),
}


def entry(now: datetime, actor: TokenRow | None, address: str, action: str, outcome: str, detail: str = "") -> AuditRow:
    return AuditRow(
        id=new_id("aud"),
        at=now,
        actor=actor.name if actor else "",
        token_id=actor.id if actor else None,
        address=address,
        action=action,
        detail=detail[:1000],
        outcome=outcome,
    )


def add(session: Session, row: AuditRow, target_id: str) -> None:
    row.target_id = target_id[:100] if target_id and target_id.isprintable() else None
    row.subject_id, row.subject = subject_of(session, target_id) or (None, None)
    session.add(row)


def conclude(session: Session, row: AuditRow, outcome: str, made_id: str | None) -> None:
    row.outcome = outcome
    if row.subject_id is None and made_id:
        row.subject_id, row.subject = subject_of(session, made_id) or (None, None)
    session.merge(row)


def detail_of(arguments: Arguments) -> str:
    parts = []
    for given in (arguments[part] for part in ("query", "body") if part in arguments):
        for name in sorted(given.model_fields_set - {"wait"}):
            value = getattr(given, name)
            if name in _SHOWN and value is not None:
                parts.append(f"{name}: {value if isinstance(value, str) else compact_json(to_jsonable_python(value))}")
            elif name == "config" and value:
                parts.append(f"config ({', '.join(value)})")
            else:
                parts.append(name)
    return "; ".join(parts)
