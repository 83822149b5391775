"""Two browsers that are worked in the same way: bare Playwright, and the browser service with its relay."""

import asyncio
import base64
import re
import uuid
from contextlib import closing, contextmanager

from playwright.async_api import async_playwright

from deskhand_browser.chromium.identity import Identity
from deskhand_service.chromium import find_chromium
from deskhand_service.settings import Settings
from tests.support.standalone_service import standalone_service

LOCALE, TIMEZONE = "de-DE", "Europe/Berlin"


class DirectBrowser:
    """It has Deskhand's identity, and nothing else of Deskhand's. Its event loop runs only during a call."""

    def __init__(self):
        self._runner = asyncio.Runner()
        self._run = self._runner.run
        self._playwright = self._run(async_playwright().start())
        only_loopback = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        flags = [f"--host-resolver-rules={only_loopback}", "--ignore-certificate-errors", "--no-proxy-server"]
        program = find_chromium(Settings().browser)
        self.is_headless_shell = program is None or "headless" in str(program)
        self._browser = self._run(self._playwright.chromium.launch(executable_path=program, args=flags))
        self._identity = Identity(self._browser.version, LOCALE, TIMEZONE)

    @contextmanager
    def at(self, url):
        self._page = self._run(self._browser.new_page(**self._identity.context_options()))
        try:
            devtools = self._run(self._page.context.new_cdp_session(self._page))
            self._run(self._identity.present(devtools, "pc"))
            self._run(self._page.goto(url))
            yield self
        finally:
            self._run(self._page.close())

    def click(self, name):
        frames = self._page.frames
        buttons = [frame.get_by_role("button", name=name) for frame in frames]
        self._run(next(button for button in buttons if self._run(button.count())).click())

    def choose_file(self, label, name, data):
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        self._run(self._page.get_by_label(label).set_input_files(file))

    def evaluate(self, function):
        return self._run(self._page.evaluate(function))

    def pause(self):
        """Lets Playwright take up a new popup, frame or worker, which waits for that."""
        self._run(asyncio.sleep(0.01))

    def close(self):
        with closing(self._runner):
            self._run(self._browser.close())
            self._run(self._playwright.stop())


class RelayedBrowser:
    """Each visit is a session of its own, in which every write may leave."""

    def __init__(self, client):
        self._client = client
        self.origins = []

    @contextmanager
    def at(self, url):
        self._id, self.journal = uuid.uuid4().hex, []
        try:
            self.do("navigate", url=url)
            yield self
        finally:
            self._client.delete(f"/sessions/{self._id}")

    def click(self, name):
        self.do("click", uid=self._uid(name))

    def choose_file(self, label, name, data):
        self.do("upload", uid=self._uid(label), files=[{"name": name, "data": base64.b64encode(data).decode()}])

    def evaluate(self, function):
        return self.do("evaluate", function=function)["value"]

    def pause(self):
        pass

    def do(self, name, **arguments):
        call = {"id": uuid.uuid4().hex, "profile": self._id, "command": {"do": name, **arguments}}
        call |= {"permit": {"background": True}, "destinations": {"named": self.origins}}
        while (reply := self._client.post(f"/sessions/{self._id}/calls", json=call).raise_for_status().json())[
            "waiting"
        ]:
            call["verdicts"] = {entry["id"]: {"fate": "send"} for entry in reply["waiting"]}
        assert reply["ok"], reply
        self.journal += reply["journal"]
        return reply

    def _uid(self, name):
        return re.search(rf'\[(\w+)\] \w+ "{name}', self.do("snapshot")["value"])[1]


@contextmanager
def relayed_browser(folder, **settings):
    settings |= {"data": folder, "database_url": None, "proxy": None, "locale": LOCALE, "timezone": TIMEZONE}
    with standalone_service("browser", **settings) as client:
        yield RelayedBrowser(client)
