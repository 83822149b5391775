"""The open sessions, one for each run that is using the browser."""

import asyncio
import logging
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from deskhand_browser.chromium import Chromium
from deskhand_browser.commands.scene import CommandFailed
from deskhand_browser.identity import Identity
from deskhand_browser.profiles import Profiles
from deskhand_browser.session import Session
from deskhand_contracts.browser import BrowserCall, BrowserReply
from deskhand_service.chromium import NoBrowser
from deskhand_service.clock import Clock
from deskhand_service.errors import Refusal
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

CHROMIUM_IDLE = timedelta(minutes=5)
# A runner that died closes nothing. If its run goes on after all, the session opens again.
SESSION_IDLE = timedelta(minutes=20)


@dataclass
class _Slot:
    used_at: datetime
    session: Session | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    calls: dict[str, asyncio.Task[BrowserReply]] = field(default_factory=dict)
    closed: bool = False


class Sessions:
    def __init__(self, settings: Settings, clock: Clock, profiles: Profiles) -> None:
        self._settings = settings
        self._clock = clock
        self._profiles = profiles
        self._chromium = Chromium(settings.browser)
        self._slots: dict[str, _Slot] = {}
        self._used_at = clock.now()

    async def call(self, id: str, call: BrowserCall) -> BrowserReply:
        """The work goes on if its caller goes away, and a caller that comes back gets the same reply."""
        slot = self._slots.setdefault(id, _Slot(self._clock.now()))
        if call.id not in slot.calls:
            slot.calls = {id: task for id, task in slot.calls.items() if not task.done()}
            slot.calls[call.id] = asyncio.create_task(self._call(slot, call))
        return await asyncio.shield(slot.calls[call.id])

    async def close(self, id: str) -> None:
        if slot := self._slots.pop(id, None):
            self._used_at = self._clock.now()
            await asyncio.shield(self._close(slot))

    async def close_idle(self) -> None:
        now = self._clock.now()
        for id, slot in list(self._slots.items()):
            if not slot.turn.locked() and now - slot.used_at >= SESSION_IDLE:
                await self.close(id)
        if not self._slots and now - self._used_at >= CHROMIUM_IDLE:
            await self._chromium.stop()

    async def close_all(self) -> None:
        await asyncio.gather(*map(self.close, list(self._slots)))
        await self._chromium.stop()

    async def _call(self, slot: _Slot, call: BrowserCall) -> BrowserReply:
        async with slot.turn:
            try:
                if not (slot.session and slot.session.is_alive):
                    slot.session = await self._reopen(slot.session, call)
                if slot.closed:
                    raise CommandFailed("The run has ended.")
                return await slot.session.call(call)
            except (CommandFailed, Refusal) as failure:
                return BrowserReply(ok=False, value=str(failure))
            except NoBrowser as missing:
                return BrowserReply(ok=False, value=f"{missing} Run `deskhand doctor`.")
            except Exception:
                log.exception("A browser call failed")
                return BrowserReply(ok=False, value="The browser failed during this call. The next starts afresh.")
            finally:
                slot.used_at = self._clock.now()

    async def _reopen(self, lost: Session | None, call: BrowserCall) -> Session:
        if lost:
            await lost.close()
        browser = await self._chromium.browser()
        identity = Identity(browser.version, self._settings.locale, self._settings.timezone)
        return await Session.open(browser, identity, self._profiles, call.profile)

    async def _close(self, slot: _Slot) -> None:
        slot.closed = True
        if slot.turn.locked() and slot.session:
            for task in slot.calls.values():
                task.cancel()
            await slot.session.stop_scripts()
        async with slot.turn:
            if slot.session:
                await slot.session.close()
