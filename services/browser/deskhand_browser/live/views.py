"""The sign-ins that are open, and the way in to all live views."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from datetime import timedelta
from functools import partial

from playwright.async_api import Error
from starlette.websockets import WebSocket, WebSocketDisconnect

from deskhand_browser.chromium.process import Chromium
from deskhand_browser.live.sign_in import SignInView
from deskhand_browser.live.tickets import Tickets
from deskhand_browser.live.viewer import Viewer
from deskhand_browser.network.proxy import Proxies
from deskhand_browser.storage import credentials
from deskhand_browser.storage.profiles import Profiles
from deskhand_contracts.browser import FinishedView, FinishOrder, SignInOrder
from deskhand_contracts.live import TICKET_REFUSED, VIEW_ENDED, Go
from deskhand_sentences.catalogue import Say
from deskhand_service.background import first_of
from deskhand_service.chromium import NoBrowser
from deskhand_service.clock import Clock
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.ids import new_id

MAX_VIEWS = 5
# Long enough to fetch a code from another app, or to find a password.
VIEW_IDLE = timedelta(minutes=15)
# A viewer then needs a new ticket, which one whose token has been revoked does not get.
CONNECTION_LASTS = timedelta(minutes=2)
# Finish may be pressed while the sign-in is still on its way.
LANDING_SECONDS = 3


class Views:
    def __init__(self, clock: Clock, chromium: Chromium, proxies: Proxies, profiles: Profiles) -> None:
        self.tickets = Tickets(clock)
        self._clock = clock
        self._chromium = chromium
        self._proxies = proxies
        self._profiles = profiles
        self._open: dict[str, SignInView] = {}
        self._finished: deque[tuple[tuple[str, str], FinishedView]] = deque(maxlen=MAX_VIEWS)
        self._opening = asyncio.Lock()

    @property
    def are_open(self) -> bool:
        return bool(self._open) or self._opening.locked()

    async def open(self, profile: str, order: SignInOrder) -> str:
        """A login has one sign-in at a time: of two, the later to finish would undo the other."""
        async with self._opening:
            await self.close(profile)
            if len(self._open) >= MAX_VIEWS:
                raise Conflict(f"{MAX_VIEWS} sign-ins are open already. Finish or cancel one.")
            checkout = await self._profiles.check_out(profile)
            try:
                chromium = await self._chromium.running()
                view = await SignInView.open(chromium, self._proxies.new(), checkout, order.destinations, self._clock)
            except NoBrowser as missing:
                raise Conflict(f"{missing} Run `deskhand doctor`.") from None
            except Error:
                raise Conflict("The saved login cannot be loaded. Forget it, and sign in anew.") from None
            self._open[id := new_id("view")] = view
        if order.may_record:
            await view.prepare_to_record(order.secrets)
        view.take(Go(do="go", url=order.url))
        return id

    def find(self, profile: str, id: str) -> SignInView:
        view = self._open.get(id)
        if view is None or view.checkout.id != profile or view.is_over:
            raise NotFound(Say.SIGN_IN_ENDED())
        return view

    def record(self, profile: str, id: str) -> None:
        if (recorder := (view := self.find(profile, id)).recorder) is None:
            raise Conflict("This live view was not opened to record.")
        view.record(recorder)

    async def finish(self, profile: str, id: str, order: FinishOrder) -> FinishedView:
        """Asked again, it gives the same: to record anew, the owner would have to handle another item."""
        if earlier := next((result for key, result in self._finished if key == (profile, id)), None):
            return earlier
        view = self.find(profile, id)
        is_recording = view.recorder is not None and view.recorder.is_recording
        give_up = time.monotonic() + LANDING_SECONDS
        while (learned := await view.learned()) is None and not (order.anyway or is_recording):
            if time.monotonic() > give_up:
                raise Conflict(Say.STILL_SIGNED_OUT())
            await asyncio.sleep(0.2)
        typed = view.credentials_to_keep(is_wished=order.remember)
        try:
            state = await asyncio.wait_for(view.login(), 20)
        except (Error, TimeoutError):
            raise Conflict("The page does not answer. Close any dialog in it, and try again.") from None
        recording = await view.recorder.recording(state) if view.recorder and is_recording else None
        if not (state.cookies or state.origins or recording or typed):
            raise Conflict(Say.NOT_SIGNED_IN())
        await self._profiles.save_sign_in(view.checkout, state, view.needs.origins, learned or {})
        for given, is_http_basic in typed:
            keep = partial(credentials.put, is_http_basic=is_http_basic)
            await self._profiles.database.write(keep, self._profiles.vault, profile, given)
        finished = FinishedView(needs=view.needs, recording=recording)
        if recording and view.recorder:
            finished.writes, finished.steps = await asyncio.to_thread(view.recorder.shown, view.secrets)
            self._finished.append(((profile, id), finished))
        await self._close(id)
        return finished

    async def close(self, profile: str, id: str | None = None) -> None:
        for found, view in list(self._open.items()):
            if view.checkout.id == profile and id in (None, found):
                await self._close(found)

    async def maintain(self, *, everything: bool = False) -> None:
        for id, view in list(self._open.items()):
            if everything or view.is_over or self._clock.now() - view.used_at >= VIEW_IDLE:
                await self._close(id)

    async def admit(self, socket: WebSocket) -> None:
        stage = self.tickets.redeem(socket.query_params.get("ticket", ""))
        if stage is None:
            await socket.close(TICKET_REFUSED)
            return
        await socket.accept()
        await first_of(Viewer(socket, stage).attend(), self._clock.sleep_until(self._clock.now() + CONNECTION_LASTS))
        with suppress(RuntimeError, WebSocketDisconnect):  # The viewer has left.
            await socket.close(VIEW_ENDED if stage.is_over else 1000)

    async def _close(self, id: str) -> None:
        if view := self._open.pop(id, None):
            await view.close()
