"""What a page shows of signing in, in any of its frames."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from playwright.async_api import ElementHandle, Error, Frame, Page

from deskhand_browser.page.helpers import ask, ask_for_element

LOOK_SECONDS = 2

Part = Literal["name", "password", "code", "submit", "way_in", "other_service", "password_tab", "send_code", "way_out"]


@dataclass
class SignInLook:
    frame: Frame
    parts: list[Part] = field(default_factory=list)
    says_sign_in: bool = False
    has_a_captcha: bool = False
    has_only_a_qr_code: bool = False
    code_was_sent: bool = False
    """By SMS or mail, so that no seed gives it."""

    @property
    def fields(self) -> list[Part]:
        return [part for part in self.parts if part in ("name", "password", "code")]

    @property
    def can_sign_out(self) -> bool:
        return "way_out" in self.parts

    @property
    def is_a_sign_in_page(self) -> bool:
        """One that can sign out asks for a password for some other reason."""
        has_a_form = self.says_sign_in and bool(self.fields or {"password_tab", "other_service"} & {*self.parts})
        return (has_a_form or self.has_only_a_qr_code) and not self.can_sign_out

    @property
    def looks_signed_out(self) -> bool:
        return self.is_a_sign_in_page or (bool({"way_in", "other_service"} & {*self.parts}) and not self.can_sign_out)

    async def part(self, name: Part) -> ElementHandle | None:
        return await ask_for_element(self.frame, "signInPart", name) if name in self.parts else None


async def look_at(page: Page) -> SignInLook:
    """At the frame that has a form, or else at the main one. A frame that is loading, or hangs, is passed over."""

    async def look(frame: Frame) -> SignInLook:
        with suppress(Error, TimeoutError):
            return SignInLook(frame, **await asyncio.wait_for(ask(frame, "lookAtSignIn"), LOOK_SECONDS))
        return SignInLook(frame)

    frames = [frame for frame in page.frames if frame.parent_frame and frame.url]
    main, *inner = await asyncio.gather(*map(look, [page.main_frame, *frames]))
    if main.can_sign_out or main.fields:
        return main
    return next((it for it in inner if it.is_a_sign_in_page or "password" in it.parts or "code" in it.parts), main)
