"""Figures for Prometheus. They are read from the database, so every replica gives the same, and they name nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from sqlmodel import Session, col, func, select
from starlette.responses import Response

from deskhand_contracts.runs import UNFINISHED, Status
from deskhand_runner.db import tables
from deskhand_runner.db.queries import count_of, solo_runs
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.spending.queries import spent_on
from deskhand_service.routes import Routes

METRICS = "/metrics"

route = Routes(METRICS, "Server")


@route("GET", "")
async def get_metrics(context: Context) -> Response:
    """In Prometheus's text format."""
    text = await context.db.read(lambda session: generate_latest(_Figures(session, context)))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _Figures:
    session: Session
    context: Context

    def collect(self) -> Iterator[Metric]:
        yield from self._runs()
        session = self.session
        spent = spent_on(session, self.context.today())
        listed = select(tables.DigitalHumanRow.id).filter_by(is_listed=True)
        questions = select(tables.QuestionRow.id).filter_by(status="open")
        sendings = select(tables.SendingRow.channel_id).where(col(tables.SendingRow.due_at).is_not(None))
        schedule_changes = select(tables.ScheduleUpdateRow.target)
        offline = select(tables.PeerRow.id).filter_by(is_online=False)
        for name, meaning, value in (
            ("digital_humans", "Those in the list.", count_of(session, listed)),
            ("digital_humans_paused", "By hand, or after failures.", count_of(session, listed.filter_by(paused=True))),
            ("questions_open", "They wait for the owner.", count_of(session, questions)),
            ("tokens_today", "In the owner's day.", spent.tokens),
            ("usd_today", "For models whose price is known.", spent.usd),
            ("notifications_waiting", "Not yet sent to a channel.", count_of(session, sendings)),
            ("schedule_changes_waiting", "The scheduler has not confirmed them.", count_of(session, schedule_changes)),
            ("runners", "Replicas with a heartbeat.", count_of(session, select(tables.ReplicaRow.id)) or 1),
            ("peers_offline", "Computers that have joined a team.", count_of(session, offline)),
        ):
            yield GaugeMetricFamily(f"deskhand_{name}", meaning, value)

    def _runs(self) -> Iterator[Metric]:
        run, tally = tables.RunRow, tables.TallyRow
        going = select(run.status, func.count()).where(col(run.status).in_(UNFINISHED)).group_by(run.status)
        now = GaugeMetricFamily(
            "deskhand_runs", "Solo runs, members' parts and conversations' turns.", labels=["status"]
        )
        yield _by_status(now, dict.fromkeys(UNFINISHED, 0) | dict(self.session.exec(going).all()))

        over = select(tally.status, func.sum(tally.runs)).group_by(tally.status)
        none = {status: 0 for status in Status if status not in UNFINISHED}
        ended = CounterMetricFamily("deskhand_runs_ended", "Solo runs and teams' runs.", labels=["status"])
        yield _by_status(ended, none | dict(self.session.exec(over).all()))

        unstarted = solo_runs().filter_by(status=Status.QUEUED, segment=0)
        oldest = self.session.exec(unstarted.order_by(run.id).limit(1)).first()
        waited = (self.context.clock.now() - oldest.created_at).total_seconds() if oldest else 0
        yield GaugeMetricFamily("deskhand_queue_seconds", "How long the oldest solo run has waited to start.", waited)


def _by_status(family: GaugeMetricFamily | CounterMetricFamily, counts: Mapping[Any, int]) -> Metric:
    for status, count in counts.items():
        family.add_metric([str(status)], count)
    return family
