"""The owner's own browser, at the console."""

import base64
import html
import io
import re
from contextlib import contextmanager

import httpx
from PIL import Image, ImageChops, ImageFilter
from playwright.sync_api import expect, sync_playwright

from deskhand_service.chromium import find_chromium
from deskhand_service.settings import Settings
from tests.support.waiting import eventually

MARKUP = """<img src=x onerror="alert(1)"></textarea></title><script>alert(2)</script>{{ 7*7 }}'"""
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=40_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(Settings().browser))


class ConsoleBrowsers:
    def __init__(self, browser, server):
        self.faults = []
        """Script errors, what the content security policy refused, errors of the server, and requests elsewhere."""
        self._browser = browser
        self._server = server
        self._contexts = []

    def enter(self, scopes=("manage",), **options):
        context = self._browser.new_context(base_url=self._server.url, **options)
        self._contexts.append(context)
        context.set_default_timeout(40_000)
        context.on("weberror", lambda error: self.faults.append(error.error.message))
        context.on("console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text))
        context.on("response", lambda reply: reply.status == 500 and self.faults.append(f"500 at {reply.url}"))
        context.on("request", lambda sent: sent.url.startswith(self._server.url) or self.faults.append(sent.url))
        page = context.new_page()
        page.says_no, page.dialogs = False, []
        page.on("dialog", lambda it: (page.dialogs.append(it.message), it.dismiss() if page.says_no else it.accept()))
        if scopes:
            page.goto(self._server.send("POST", "/sign-in-links", {"scopes": list(scopes)})["path"])
        return page

    def leave(self):
        for context in self._contexts:
            context.close()


@contextmanager
def answering(page, no=False):
    """Yields the list of what the page asks meanwhile, and waits for a question."""
    page.says_no, page.dialogs = no, []
    yield page.dialogs
    eventually(lambda: page.wait_for_timeout(20) or page.dialogs)
    page.says_no = False


def press(scope, name):
    _click_once_ready(scope.get_by_role("button", name=name, exact=True))


def _click_once_ready(button):
    """A button is visible before the deferred scripts that handle its form have run."""
    button.wait_for()
    button.page.wait_for_load_state("domcontentloaded")
    button.click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def save(page, section, button="Save"):
    """Sends the form in a section, or around it, and waits until the page says that it is done."""
    with page.expect_response(lambda reply: "hx-refreshing" in reply.request.headers):
        own = page.locator(section).get_by_role("button", name=button, exact=True)
        around = page.locator(f"form:has({section}) .save-bar").get_by_role("button", name=button, exact=True)
        _click_once_ready(own.or_(around).first)
        expect(page.locator(".toast")).to_be_visible()


class Session(httpx.Client):
    """The console without a browser."""

    def __init__(self, server, credential=None, **options):
        super().__init__(base_url=server.url, timeout=100, **options)
        self._credential = credential

    def __enter__(self):
        super().__enter__()
        if self._credential:
            assert (
                self.post("/sign-in", data={"credential": self._credential}, follow_redirects=False).status_code == 303
            )
        return self

    @property
    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/docs").text)[1]

    def submit(self, path, files=None, **fields):
        return self.post(path, data={"csrf": self.csrf, **fields}, files=files, headers={"HX-Request": "true"})


def words_in(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class LiveView:
    """The live view, as a person uses it: by looking at the picture, and pointing."""

    def __init__(self, page):
        self.page = page
        self.canvas = page.locator("canvas")
        self.address = page.get_by_label("Address")
        page.locator("#live[data-has-picture]").wait_for()

    def picture(self):
        data = self.canvas.evaluate("canvas => canvas.toDataURL()")
        return Image.open(io.BytesIO(base64.b64decode(data.partition(",")[2]))).convert("RGB")

    def spot(self, colour):
        """Waits until the picture, at the window's size, has a patch of this colour. Returns its middle."""

        def find():
            picture, box = self.picture(), self.canvas.bounding_box()
            if abs(picture.height - self.page.locator(".stage").bounding_box()["height"]) > 1:
                return None
            apart = ImageChops.difference(picture, Image.new("RGB", picture.size, colour))
            red, green, blue = (band.point(lambda level: 255 if level < 20 else 0) for band in apart.split())
            patch = ImageChops.darker(ImageChops.darker(red, green), blue).filter(ImageFilter.MinFilter(5)).getbbox()
            return patch and (box["x"] + (patch[0] + patch[2]) / 2, box["y"] + (patch[1] + patch[3]) / 2)

        return eventually(find)

    def click(self, colour):
        self.page.mouse.click(*self.spot(colour))

    def type_into_focused_field(self, *texts):
        """For a form whose first field has the focus."""
        self.page.locator("#live[data-is-typing]").wait_for()
        self.page.get_by_label("Type into the page").focus()
        for text, key in zip(texts, ["Tab"] * (len(texts) - 1) + ["Enter"], strict=True):
            self.page.keyboard.type(text)
            self.page.keyboard.press(key)

    def finish(self):
        press(self.page, "Finish and save the login")
        expect(self.page.locator(".logins")).to_contain_text("Login saved")
