"""The files that are published in a run, each stored once under its hash."""

import hashlib

from sqlmodel import Session, select

from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import TeamFileRow, TeamRunRow
from deskhand_service.errors import Invalid

MAX_BYTES_A_RUN = 200 << 20


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def store_file(session: Session, run_id: str, data: bytes) -> str:
    get(session, TeamRunRow, run_id, lock=True)
    sizes, digest = select(TeamFileRow.digest, TeamFileRow.size).filter_by(run_id=run_id), digest_of(data)
    if digest not in (stored := dict(session.exec(sizes).all())):
        if sum(stored.values()) + len(data) > MAX_BYTES_A_RUN:
            raise Invalid(f"A run's published files hold at most {MAX_BYTES_A_RUN >> 20} MB in all.")
        session.add(TeamFileRow(run_id=run_id, digest=digest, size=len(data), data=data))
    return digest


def stored_file(session: Session, run_id: str, digest: str) -> bytes | None:
    return session.exec(select(TeamFileRow.data).filter_by(run_id=run_id, digest=digest)).first()
