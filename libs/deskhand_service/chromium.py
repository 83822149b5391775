"""What the browser service and `deskhand login` both need: to find Chromium, and to read a login out of it.

Run as a program, it prints where the browser is, or fails.
"""

import asyncio
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import BrowserContext, Error, Page, Playwright, Request, async_playwright

from deskhand_contracts.common import well_formed
from deskhand_contracts.logins import OriginStorage, SignInNeeds, StorageState, StoredItem
from deskhand_contracts.requests import SAFE_METHODS, WebRequest
from deskhand_dhp.policy import origin_of
from deskhand_service.settings import Settings

_MOST_NOTED = 200
_HEADLESS = ("chromium-headless-shell", "chrome-headless-shell")
_WINDOWED = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


class NoBrowser(Exception):
    def __init__(self, message: str, *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


def find_chromium(setting: str | None, *, windowed: bool = False) -> str | None:
    """The setting, else one on PATH. None leaves it to Playwright's own download."""
    if setting and not (windowed and "headless" in Path(setting).name):
        if found := shutil.which(Path(setting).expanduser()):
            return str(found)
        raise NoBrowser(f"DESKHAND_BROWSER is {setting}, which is not a program.")
    return next(filter(None, map(shutil.which, _WINDOWED if windowed else _HEADLESS + _WINDOWED)), None)


async def read_session_storage(pages: Iterable[Page]) -> dict[str, list[StoredItem]]:
    """By origin. A page that is closing or hangs is passed over."""
    found = {}
    for page in pages:
        if page.url.startswith("http"):
            with suppress(Error, TimeoutError):
                origin, items = origin_of(page.url), await asyncio.wait_for(page.session_storage.items(), 2)
                found[origin] = [StoredItem.model_validate(well_formed(item)) for item in items]
    return found


async def read_login(context: BrowserContext, session_storage: dict[str, list[StoredItem]]) -> StorageState:
    """The context's cookies and storage, with the sessionStorage that Playwright leaves out."""
    state = StorageState.model_validate(well_formed(await context.storage_state(indexed_db=True)))
    origins = {storage.origin: storage for storage in state.origins}
    for origin, items in session_storage.items():
        if items:
            origins.setdefault(origin, OriginStorage(origin=origin)).session_storage = items
    return StorageState(cookies=state.cookies, origins=list(origins.values()))


def note_needs(context: BrowserContext) -> SignInNeeds:
    """Fills in as the user signs in. Of a request's body it keeps at most the name of its operation."""
    needs = SignInNeeds(origins=[], requests=[])

    def note(request: Request) -> None:
        if not request.url.startswith("http") or request.resource_type in ("image", "font", "media", "ping"):
            return
        if origin_of(request.url) not in needs.origins and len(needs.origins) < _MOST_NOTED:
            needs.origins.append(origin_of(request.url))
        if request.method not in SAFE_METHODS and len(needs.requests) < _MOST_NOTED:
            sent = WebRequest(
                request.method, request.url, request.post_data_buffer or b"", request.headers.get("content-type", "")
            )
            if (read := sent.as_read(exact=False)) not in needs.requests:
                needs.requests.append(read)

    context.on("request", note)
    return needs


async def _is_downloaded(playwright: Playwright) -> bool:
    try:
        await (await playwright.chromium.launch()).close()
    except Error:
        return False
    return True


async def _locate() -> str:
    if found := find_chromium(Settings().browser):
        return found
    async with async_playwright() as playwright:
        if await _is_downloaded(playwright):
            return "Playwright's own download"
    raise NoBrowser("No Chromium is installed yet.")


if __name__ == "__main__":
    try:
        print(asyncio.run(_locate()))
    except NoBrowser as missing:
        sys.exit(str(missing))
