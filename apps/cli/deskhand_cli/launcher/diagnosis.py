"""`deskhand doctor` where no server is running to ask."""

from deskhand_browser.chromium.process import diagnose_browser
from deskhand_contracts.common import Diagnosis
from deskhand_runner.api.server.diagnosis import diagnose_runner
from deskhand_service.clock import Clock
from deskhand_service.settings import Settings


async def diagnose_here(settings: Settings) -> list[Diagnosis]:
    return [await diagnose_browser(settings), *await diagnose_runner(settings, Clock())]
