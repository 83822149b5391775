"""An expired login gives one question, and nothing more is spent until it is answered."""

from dataclasses import replace
from itertools import count

from deskhand_contracts.browser import BrowserReply
from deskhand_contracts.commands import CheckLogin
from deskhand_contracts.events import Asked
from deskhand_contracts.runs import GO_ON, SIGNED_IN
from deskhand_dhp.policy import origin_of
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall, says_it_failed
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.ids import new_id


class Logins:
    def __init__(self, context: Context, run: RunContext, inner: Browser) -> None:
        self._context = context
        self._run = run
        self._inner = inner

    async def require_login(self) -> None:
        if not self._is_waived and (
            origin := await self._signed_out_at(await EffectivePolicy.now(self._context.db, self._run))
        ):
            raise Halt(self._question(f"start{len(self._run.transcript.events)}/login", origin))

    async def send(self, call: GuardedCall) -> BrowserReply:
        answered = self._run.transcript.answers
        attempt = next(call.step(f"l{n}") for n in count() if f"{call.id}.l{n}/login" not in answered)
        if allowed := self._step_with_a_yes(call, but=attempt):
            attempt = replace(attempt, repeats=allowed)
        reply = await self._inner.send(attempt)
        if not self._is_waived and (origin := await self._expired_at(attempt, reply)):
            raise Halt(self._question(f"{attempt.id}/login", origin))
        return reply

    def _step_with_a_yes(self, call: GuardedCall, *, but: GuardedCall) -> str | None:
        """An earlier attempt that the owner allowed, and that then met the expired login."""
        steps = (
            write.call_id for write in self._run.transcript.writes.values() if write.allowed and not write.by_script
        )
        return next((id for id in steps if call.includes(id) and not but.includes(id)), None)

    @property
    def _is_waived(self) -> bool:
        return any(answer.choice == GO_ON for answer in self._run.transcript.answers.values())

    async def _expired_at(self, call: GuardedCall, reply: BrowserReply) -> str | None:
        if not (reply.unauthorized or says_it_failed(reply)):
            return None
        writes = [w for w in self._run.transcript.writes.values() if call.includes(w.call_id)]
        # The call is made again after the answer, so it must not have got a write through.
        if any(
            write.state != "failed" or write.blocks for write in writes if not (write.is_background or write.allowed)
        ):
            return None
        return reply.unauthorized or await self._signed_out_at(call.rules)

    async def _signed_out_at(self, rules: EffectivePolicy) -> str | None:
        """A site that cannot be reached is no expired login: the run finds that out for itself."""
        check = rules.policy.signed_in
        if check is None or "browser" in rules.digital_human.tools_off:
            return None
        command = CheckLogin(selector=check.selector)
        reply = await self._inner.send(GuardedCall(new_id("login"), command, rules, page="clean", url=check.url))
        return origin_of(check.url) if reply.ok and reply.value is False else None

    def _question(self, key: str, origin: str) -> Asked:
        text = joined(Say.LOGIN_EXPIRED(origin=origin), Say.PLEASE_SIGN_IN(id=self._run.digital_human.id))
        return Asked(key=key, kind="login", text=text, choices=[SIGNED_IN, GO_ON], origin=origin)
