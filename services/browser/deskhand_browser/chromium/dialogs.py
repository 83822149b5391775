"""A page's alerts, confirms and prompts. A question waits for the decider, and the page waits with it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from playwright.async_api import Dialog, Error

Treatment = Literal["ask", "accept", "dismiss"]


class Dialogs:
    def __init__(self, note: Callable[[str], None]) -> None:
        self.treatment: Treatment = "accept"
        """Of confirms and prompts. It outlasts a call, since a page may ask a moment later."""
        self._waiting: Dialog | None = None
        self._opened = asyncio.Event()
        self._note = note

    @property
    def waiting(self) -> Dialog | None:
        page = self._waiting and self._waiting.page
        return None if page and page.is_closed() else self._waiting

    @contextmanager
    def treated_as(self, treatment: Treatment) -> Iterator[None]:
        before, self.treatment = self.treatment, treatment
        try:
            yield
        finally:
            self.treatment = before

    async def on_dialog(self, dialog: Dialog) -> None:
        treatment = self.treatment if dialog.type in ("confirm", "prompt") else "accept"
        if treatment == "ask" and self.waiting is None:
            self._waiting = dialog
            self._opened.set()
            return
        accept = treatment == "accept"
        self._note(f"A dialog ({dialog.type}) was {'accepted' if accept else 'dismissed'}: {dialog.message}")
        await _close(dialog, accept, None)

    async def next_after(self, answered: Dialog | None) -> None:
        while self.waiting in (None, answered):
            self._opened.clear()
            await self._opened.wait()

    async def answer(self, *, accept: bool, text: str | None = None) -> None:
        dialog, self._waiting = self._waiting, None
        if dialog:
            await _close(dialog, accept, text)

    def describe(self) -> str:
        assert self.waiting
        dialog = self.waiting
        offered = f' It offers "{dialog.default_value}".' if dialog.default_value else ""
        how = "accept and promptText" if dialog.type == "prompt" else "accept: true or false"
        return (
            f'The page asks, in a {dialog.type} dialog: "{dialog.message}"{offered} '
            f"It waits until you call browser_handle_dialog, with {how}."
        )


async def _close(dialog: Dialog, accept: bool, text: str | None) -> None:
    with suppress(Error):  # The page may have gone.
        await (dialog.accept(dialog.default_value if text is None else text) if accept else dialog.dismiss())
