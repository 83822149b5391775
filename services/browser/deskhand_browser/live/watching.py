"""A run, to look at and not to touch."""

from dataclasses import dataclass

from playwright.async_api import Page

from deskhand_browser.sessions.pool import Sessions
from deskhand_contracts.common import well_formed
from deskhand_contracts.live import ViewerInput, ViewState


@dataclass(frozen=True)
class WatchedRun:
    sessions: Sessions
    run_id: str

    @property
    def page(self) -> Page | None:
        session = self.sessions.find(self.run_id)
        return session.page if session else None

    @property
    def is_over(self) -> bool:
        """Only the runner knows. A run that waits, or has crashed, opens a session again."""
        return False

    async def state(self) -> ViewState:
        session = self.sessions.find(self.run_id)
        return ViewState(url=str(well_formed(session.shown_url[:2000])) if session else "")

    def take(self, given: ViewerInput) -> None:
        """Input would be a way around the guards."""
