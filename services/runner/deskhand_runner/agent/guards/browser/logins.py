"""An expired login is renewed, or gives one question. Nothing more is spent until then, and nothing is repeated."""

import re
from dataclasses import replace
from functools import partial
from itertools import count

from deskhand_contracts.browser import BrowserClient, BrowserReply, Renewal, RenewalOrder
from deskhand_contracts.commands import CheckLogin
from deskhand_contracts.events import Asked, SignedIn
from deskhand_contracts.runs import GO_ON, SIGNED_IN
from deskhand_contracts.writes import Reason, Write
from deskhand_dhp.policy import origin_of
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall, says_it_failed
from deskhand_runner.agent.retry import retry_while_unreachable
from deskhand_runner.digital_humans.destinations import DestinationRules
from deskhand_runner.ledger.transitions import because, may_have_acted
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.ids import new_id


class Logins:
    def __init__(self, context: Context, client: BrowserClient, run: RunContext, inner: Browser) -> None:
        self._context = context
        self._client = client
        self._run = run
        self._inner = inner

    async def require_login(self) -> None:
        rules, has_renewed = await EffectivePolicy.now(self._context.db, self._run), False
        # The answer to a code comes after its question, and must find the same key.
        key = f"start{len(self._run.transcript.calls)}"
        while not self._is_waived and (reply := await self._failed_check(rules)):
            has_renewed = await self._renew(self._next_try(key), reply, rules, has_renewed=has_renewed) == "signed_in"

    async def send(self, call: GuardedCall) -> BrowserReply:
        has_renewed = False
        while True:
            attempt = replace(call, id=self._next_try(call.id))
            if allowed := self._step_with_a_yes(call, but=attempt):
                attempt = replace(attempt, repeats=allowed)
            elif not attempt.id.endswith(".l0"):
                attempt = replace(attempt, resumes=call.id)
            reply = await self._inner.send(attempt)
            if self._is_waived or not (signs := await self._signs_of_expiry(attempt, reply)):
                return reply
            if has_renewed and not signs.unauthorized:
                return reply
            if (outcome := await self._renew(attempt.id, signs, call.rules, has_renewed=has_renewed)) == "not_needed":
                return reply
            has_renewed = outcome == "signed_in"

    def _next_try(self, id: str) -> str:
        """A call gets a new id after each sign-in, since its old one would bring back the old reply."""
        transcript = self._run.transcript
        past = {*transcript.answers, *(it.key for it in transcript.all(SignedIn))}
        return next(f"{id}.l{n}" for n in count() if f"{id}.l{n}/login" not in past)

    def _step_with_a_yes(self, call: GuardedCall, *, but: GuardedCall) -> str | None:
        """An earlier attempt that the owner allowed, and that then met the expired login."""
        steps = (
            write.call_id for write in self._run.transcript.writes.values() if write.allowed and not write.by_script
        )
        return next((id for id in steps if call.includes(id) and not but.includes(id)), None)

    @property
    def _is_waived(self) -> bool:
        return any(answer.choice == GO_ON for answer in self._run.transcript.answers.values())

    def _work_of(self, id: str) -> list[Write]:
        own = (it for it in self._run.transcript.writes.values() if f"{it.call_id}.".startswith(f"{id}."))
        return [write for write in own if not (write.is_background or write.allowed)]

    async def _signs_of_expiry(self, call: GuardedCall, reply: BrowserReply) -> BrowserReply | None:
        work = self._work_of(call.id)
        if not (reply.unauthorized or reply.may_be_signed_out_at or says_it_failed(reply) or any(map(_failed, work))):
            return None
        # The call is made again afterwards, so it must not have got a write through.
        if not all(_failed(write) and (not write.blocks or _got_a_4xx(write)) for write in work):
            return None
        if reply.unauthorized:
            return reply
        if check := call.rules.policy.signed_in:
            failed = await self._failed_check(call.rules)
            if failed or reply.may_be_signed_out_at == origin_of(check.url):
                return failed
        return reply if reply.may_be_signed_out_at else None

    async def _failed_check(self, rules: EffectivePolicy) -> BrowserReply | None:
        """A site that cannot be reached is no expired login: the run finds that out for itself."""
        check = rules.policy.signed_in
        if check is None or "browser" in rules.digital_human.tools_off:
            return None
        command = CheckLogin(selector=check.selector)
        reply = await self._inner.send(GuardedCall(new_id("login"), command, rules, page="clean", url=check.url))
        is_signed_out = reply.ok and reply.value is False
        return reply.model_copy(update={"unauthorized": origin_of(check.url)}) if is_signed_out else None

    async def _renew(self, id: str, signs: BrowserReply, rules: EffectivePolicy, *, has_renewed: bool) -> str:
        """The outcome. If the owner is needed, the run waits."""
        run, origin = self._run, signs.unauthorized or signs.may_be_signed_out_at or ""
        codes = [answer.text for key, answer in run.transcript.answers.items() if key.startswith(f"code/{id}/")]
        renewal = Renewal(outcome="needs_the_owner", why=Say.SIGNED_OUT_AGAIN())
        if not has_renewed:
            order = self._order(origin, signs, rules, code=re.sub(r"\s", "", codes[-1] or "") if codes else None)
            renew = partial(self._client.renew_login, run.digital_human.login_profile, order)
            renewal = await retry_while_unreachable(self._context.clock, renew)
        if renewal.outcome == "not_needed" or (
            renewal.outcome == "needs_the_owner" and self._signs_in_itself(renewal, rules)
        ):
            return "not_needed"
        refused = (write for write in self._work_of(id) if may_have_acted(write) and _got_a_4xx(write))
        await run.save_writes([because(write, Reason.TURNED_AWAY, write.detail) for write in refused])
        if renewal.outcome == "needs_a_code":
            text = Say.ASKS_FOR_A_CODE(origin=origin)
            raise Halt(Asked(key=f"code/{id}/{len(codes)}", kind="code", text=text, origin=origin))
        if renewal.outcome == "needs_the_owner":
            text = joined(Say.LOGIN_EXPIRED(origin=origin), renewal.why, Say.PLEASE_SIGN_IN(id=run.digital_human.id))
            raise Halt(
                Asked(
                    key=f"{id}/login",
                    kind="login",
                    text=text,
                    choices=[SIGNED_IN, GO_ON],
                    origin=origin,
                    why=renewal.why,
                )
            )
        await run.record([SignedIn(key=f"{id}/login", origin=origin)])
        return renewal.outcome

    def _order(self, origin: str, signs: BrowserReply, rules: EffectivePolicy, code: str | None) -> RenewalOrder:
        row = rules.digital_human
        reach = DestinationRules(row, self._run.package.spec, self._run.setup.config)
        systems = {origin_of(url): url for url in reversed(reach.logins)}
        return RenewalOrder(
            url=systems.get(origin, origin),
            is_sure=bool(signs.unauthorized),
            login_version=signs.login_version,
            destinations=reach.destinations(),
            used_origins=[it for it in row.sign_in.plus(row.sign_in_to_confirm).origins if it not in systems],
            # With several systems, nothing says which of them a host signs in to.
            form_origins=row.sign_in.origins if {*systems} <= {origin} else [],
            code=code,
        )

    def _signs_in_itself(self, renewal: Renewal, rules: EffectivePolicy) -> bool:
        """A package may have a password among its settings, and tell its decider to type it."""
        has_one = any(re.search("pass|pwd", it, re.IGNORECASE) for it in self._run.secrets.stand_ins.values())
        return has_one and renewal.why is None and rules.policy.signed_in is None


def _failed(write: Write) -> bool:
    return write.state == "failed"


def _got_a_4xx(write: Write) -> bool:
    """With no login, some sites say that there is no such thing, or that the request is bad."""
    return all(400 <= (request.status or 0) < 500 for request in write.own_requests if request.may_have_left)
