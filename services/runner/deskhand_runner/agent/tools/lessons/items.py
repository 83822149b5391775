"""What a lesson asks of the ledger about its items, and the report that ends its run."""

from collections import Counter

from pydantic import BaseModel, Field, JsonValue
from pydantic.alias_generators import to_camel
from sqlmodel import Session, col

from deskhand_contracts.commands import Picture, Settle
from deskhand_contracts.common import compact_json, cut
from deskhand_contracts.events import Call, CurrentItem, Ended, Event, HandedOver, Reported, Returned
from deskhand_contracts.runs import Status
from deskhand_contracts.targets import Item
from deskhand_contracts.writes import Reason, Write
from deskhand_dhp.policy import Action, ItemRule
from deskhand_runner.agent.deciders.choice import RunsModel
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall, is_called, terms_of
from deskhand_runner.agent.tools.lessons.judging import gist_of
from deskhand_runner.db.queries import events_of, solo_runs
from deskhand_runner.db.tables import RunRow
from deskhand_runner.digital_humans.lessons.sentences import AND_THEN, sentence_for
from deskhand_runner.ledger import claims, transitions
from deskhand_runner.ledger.report import code
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import ToolError, returned
from deskhand_runner.runs import screenshots
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.transcript import Transcript
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

_NO_CAP = 10**9
_LISTED = 20
_FRESH_STARTS = 2
_RUNS_REMEMBERED = 6
_MEND = """\
A routine does your task, but one of its steps no longer fits the page. {why}

Do only this: "{choice}" for the item {id}. Start at {start}, and use clicks and fields, since the routine will learn \
the new steps from yours. A write for any other item is refused. If the page has no control that clearly does the \
same, click nothing, and report run_failed.{texts}

The item, as data:
{text}"""


class ItemsToDo(BaseModel, coerce_numbers_to_str=True):
    ids: list[str]
    choices: list[str] = Field(min_length=1)


class ItemOutcome(BaseModel):
    pass


class Fault(BaseModel):
    item: Item
    why: str
    choice: str | None = Field(None, description="Null if it failed before anything was chosen.")
    texts: dict[str, str] = {}

    @property
    def to_mend(self) -> str | None:
        """The choice whose steps did not fit."""
        return None if self.why == Say.PAGE_WAS_LOST() else self.choice


class ItemsReport(BaseModel, alias_generator=to_camel):
    listed: int
    done_before: int
    left: int
    waiting: int
    faults: list[Fault]
    unanswered: list[Item]


class ItemTools:
    def __init__(self, context: Context, run: RunContext, browser: Browser, model: RunsModel) -> None:
        self._context = context
        self._run = run
        self._browser = browser
        self._model = model

    async def to_do(self, call: Call, asked: ItemsToDo) -> list[Event]:
        """Those of the ids that no choice has been carried out for, and how many each choice has room for."""
        run, rules = self._run, await EffectivePolicy.now(self._context.db, self._run)
        rule = rules.policy.item_rule or ItemRule(by="model")
        if rule.by == "all" and len(asked.choices) > 1:
            raise ToolError(Say.ALL_NEEDS_ONE_ACTION())
        named = {choice: [self._action(rules, name) for name in choice.split(AND_THEN)] for choice in asked.choices}
        allowed = {choice: [*filter(None, actions)] for choice, actions in named.items() if all(actions)}
        if not allowed:
            raise ToolError(Say.NO_SUCH_ACTION(name=asked.choices[0]))

        def room_for(actions: list[Action]) -> int:
            caps = (terms_of(run, action, rules.mode).cap for action in actions)
            return min(_NO_CAP if cap is None else cap for cap in caps)

        room: dict[str, JsonValue] = {it: room_for(allowed[it]) if it in allowed else 0 for it in asked.choices}
        ids = await self._context.db.read(self._not_done, rules, [it[-1] for it in allowed.values()], asked.ids)
        failed = await self._context.db.read(_failed_lately, run.digital_human.id)
        ids.sort(key=lambda id: failed.get(id, 0))  # Or a few bad items at the top would stop every run.
        return returned(call, {"ids": [*ids], "failedBefore": [*failed], "room": room, "rule": rule.model_dump()})

    async def outcome(self, call: Call, _: ItemOutcome) -> list[Event]:
        """The state of the item's write. If its steps sent none, it fails, and says which step did not fit."""
        if (item := call.item) is None:
            raise ToolError("No item is being worked on.")
        rules = await EffectivePolicy.now(self._context.db, self._run)
        await self._browser.send(GuardedCall(call.id, Settle(), rules))
        writes, last = writes_for(self._run.transcript, item), self._action(rules, item.actions[-1])
        for write in reversed(writes):
            is_whole = (
                last and last.name == write.name and not any(it.asks_to_confirm for it in write.own_requests[-1:])
            )
            if is_whole or write.state not in ("sent", "verified"):
                return returned(call, write.state)
        steps = [*zip(self._run.transcript.calls, self._run.transcript.results, strict=False)]
        own = [(step, result) for step, result in steps if step.item == item]
        step, result = own[-1] if own else (call, Returned(call_id=call.id))
        if result.value == Say.ITEM_IS_GONE():
            return returned(call, "gone")
        if result.value == Say.PAGE_WAS_LOST():
            if writes or sum(it.value == "page_lost" for _, it in own) >= _FRESH_STARTS:
                raise ToolError(Say.PAGE_WAS_LOST())
            return returned(call, "page_lost")
        if not result.ok:
            raise ToolError(
                Say.STEP_DID_NOT_FIT(step=sentence_for(step.tool, step.args), why=cut(str(result.value), 300))
            )
        if picture := (await self._browser.send(GuardedCall(f"{call.id}.picture", Picture(), rules))).picture:
            await self._context.db.write(
                screenshots.keep, self._run.id, call.id, picture.data, self._context.clock.now()
            )
        raise ToolError(Say.STEPS_SENT_NOTHING(step=sentence_for(step.tool, step.args), name=item.actions[-1]))

    async def report(self, call: Call, it: ItemsReport) -> list[Event]:
        transcript = self._run.transcript
        handled = {w.named_item for w in transcript.writes.values() if w.named_item and w.state != "refused"}
        whys = [transcript.with_its_code(one.why) for one in it.faults]
        lines = [
            Say.ITEMS_COUNTED(listed=it.listed, handled=len(handled), left=it.left, before=it.done_before),
            Say.ITEMS_WAIT(count=it.waiting) if it.waiting else None,
            *(Say.ITEM_IS_UNDECIDED(item=code(gist_of(item))) for item in it.unanswered[:_LISTED]),
            *(
                Say.ITEM_FAILED(item=code(gist_of(one.item), 100), why=why)
                for one, why in zip(it.faults, whys, strict=True)
            ),
        ]
        events = [Reported(kind="output", text=joined(*lines, by="\n\n")), *returned(call, "Reported.")]
        broken = next(((one, why) for one, why in zip(it.faults, whys, strict=True) if one.to_mend), None)
        if broken and await self._model.opened():
            handed = self._for_mending(*broken)
            others = (why for one, why in zip(it.faults, whys, strict=True) if one.to_mend != broken[0].to_mend)
            handed.other_fault = next(others, None)
            return [*events, handed]
        if it.faults:
            return [*events, Ended(status=Status.FAILED, reason=whys[0])]
        has_news = handled or it.unanswered
        return [*events, Ended(status=Status.SUCCEEDED) if has_news else Ended(status=Status.SKIPPED, reason=lines[0])]

    def _for_mending(self, fault: Fault, why: str) -> HandedOver:
        """The model sees this item alone, and may write for no other."""
        item = CurrentItem(id=fault.item.id, actions=(fault.choice or "").split(AND_THEN))
        addresses = (call.args.get("url") for call in self._run.transcript.calls if call.item == item)
        texts = f" Where a text is called for, type this: {compact_json(fault.texts)}" if fault.texts else ""
        start = next(filter(None, addresses), fault.item.url)
        note = _MEND.format(why=why, choice=fault.choice, id=item.id, start=start, texts=texts, text=fault.item.text)
        return HandedOver(note=note, item=item, texts=fault.texts, reason=why)

    def _action(self, rules: EffectivePolicy, name: str) -> Action | None:
        return next((action for action in rules.policy.actions or [] if is_called(self._run, action, name)), None)

    def _not_done(self, session: Session, rules: EffectivePolicy, actions: list[Action], ids: list[str]) -> list[str]:
        run, now = self._run, self._context.clock.now()

        def is_done(action: Action, id: str) -> bool:
            write = Write(
                id="", run_id=run.id, call_id="", at=now, state="held", item=id, **transitions.identity_of(action)
            )
            return claims.is_done(session, run.digital_human.id, write, terms_of(run, action, rules.mode))

        return [id for id in dict.fromkeys(ids) if not any(is_done(action, id) for action in actions)]


def _failed_lately(session: Session, digital_human_id: str) -> dict[str, int]:
    """In how many of the latest runs each item's steps did not fit."""
    latest = session.exec(solo_runs(digital_human_id).order_by(col(RunRow.id).desc()).limit(_RUNS_REMEMBERED)).all()
    failed = (Transcript(events_of(session, run.id)) for run in latest if run.status == Status.FAILED)
    reports = (call for transcript in failed for call in transcript.calls if call.tool == "report_items")
    return Counter(fault.item.id for call in reports for fault in ItemsReport.model_validate(call.args).faults)


def writes_for(transcript: Transcript, item: CurrentItem) -> list[Write]:
    """Without those that were refused for not being what was chosen."""
    return [it for it in transcript.writes.values() if it.named_item == item.id and it.reason != Reason.OTHER_ITEM]
