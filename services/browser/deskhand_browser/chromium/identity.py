"""How the browser presents itself: as an ordinary Chrome. Many sites turn `HeadlessChrome` away."""

import sys
from dataclasses import dataclass
from typing import Any, Literal

from playwright.async_api import CDPSession

Device = Literal["pc", "h5"]

SCREENS = {"pc": (1280, 800), "h5": (412, 915)}
_PHONE = ("Android", "Linux; Android 10; K")
_DESKTOP = {
    "darwin": ("macOS", "Macintosh; Intel Mac OS X 10_15_7"),
    "win32": ("Windows", "Windows NT 10.0; Win64; x64"),
}.get(sys.platform, ("Linux", "X11; Linux x86_64"))


@dataclass(frozen=True)
class Identity:
    version: str
    locale: str
    timezone: str

    def context_options(self) -> dict[str, Any]:
        width, height = SCREENS["pc"]
        return {
            "user_agent": self.user_agent("pc"),
            "locale": self.locale,
            "timezone_id": self.timezone,
            "viewport": {"width": width, "height": height},
        }

    async def present(self, devtools: CDPSession, device: Device) -> None:
        """Sets the client hints too, which Playwright leaves saying `HeadlessChrome`."""
        brands = [{"brand": "Chromium", "version": self._major}, {"brand": "Not:A-Brand", "version": "8"}]
        metadata = {
            "brands": brands,
            "fullVersionList": brands,
            "platform": (_PHONE if device == "h5" else _DESKTOP)[0],
            "mobile": device == "h5",
            **dict.fromkeys(("platformVersion", "architecture", "model"), ""),
        }
        await devtools.send(
            "Emulation.setUserAgentOverride",
            {
                "userAgent": self.user_agent(device),
                "acceptLanguage": self.locale,
                "userAgentMetadata": metadata,
            },
        )

    @property
    def _major(self) -> str:
        return self.version.partition(".")[0]

    def user_agent(self, device: Device) -> str:
        system, mobile = (_PHONE[1], "Mobile ") if device == "h5" else (_DESKTOP[1], "")
        engine = "AppleWebKit/537.36 (KHTML, like Gecko)"
        return f"Mozilla/5.0 ({system}) {engine} Chrome/{self._major}.0.0.0 {mobile}Safari/537.36"
