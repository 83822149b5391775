"""Teaching a lesson: a person in the live view, and a model that judges one item at a time."""

import asyncio
import json
from contextlib import contextmanager
from unittest.mock import patch

from websockets.sync.client import connect

from deskhand_browser.live.sign_in import SignInView
from tests.support.model import call, opening_of
from tests.support.waiting import eventually


class Person:
    """All input goes through the live view's WebSocket. In place of eyes, it asks the page where things are."""

    def __init__(self, socket, view, loop):
        self._socket, self._view, self._loop = socket, view, loop

    def clicks(self, selector):
        box, size = eventually(lambda: self._sees(selector), 60), self._view.page.viewport_size
        at = {"x": (box["x"] + box["width"] / 2) / size["width"], "y": (box["y"] + box["height"] / 2) / size["height"]}
        for do in ("move", "down", "up"):
            self._gives(do=do, **at)

    def points_at(self, selector):
        box, size = eventually(lambda: self._sees(selector), 60), self._view.page.viewport_size
        self._gives(do="move", x=(box["x"] + 5) / size["width"], y=(box["y"] + 5) / size["height"])

    def types(self, text):
        self._gives(do="text", text=text)

    def presses(self, key):
        self._gives(do="key", key=key)

    def picks(self, selector, option):
        self.clicks(selector)
        labels = [it.label for it in eventually(lambda: self._view._devices.options)]
        self._gives(do="option", index=labels.index(option))

    def accepts_the_dialog(self):
        eventually(lambda: self._view._dialog)
        self._socket.send(json.dumps({"do": "accept"}))

    def opens(self, url):
        self._gives(do="go", url=url)

    def allows(self, origin):
        self._gives(do="allow", origin=origin)

    def gives_http_basic(self, username, password):
        eventually(lambda: self._view._asks_for_http_basic_at)
        self._gives(do="accept", text=username, password=password)

    def sees(self, selector):
        eventually(lambda: self._sees(selector), 60)

    def _gives(self, **given):
        self._socket.send(json.dumps(given))
        # The view takes its input in order, so once a later one has had its effect, this one is done.
        width = 1279 if self._view._size == {"width": 1280, "height": 800} else 1280
        self._socket.send(json.dumps({"do": "resize", "width": width, "height": 800}))
        eventually(lambda: self._view._size == {"width": width, "height": 800} or self._view._dialog, 30)

    def _sees(self, selector):
        async def look():
            await self._view.page.wait_for_load_state()
            element = self._view.page.locator(selector).first
            await element.scroll_into_view_if_needed()
            await asyncio.sleep(0.3)  # It may be unfolding.
            return await element.bounding_box()

        return self._view.page and asyncio.run_coroutine_threadsafe(look(), self._loop).result()


@contextmanager
def in_the_live_view(server, it, url=None, demonstration=False, **finish):
    """Yields the person. On leaving, they press Finish."""
    opened, begin = [], SignInView.__init__

    def note(view, *arguments):
        opened.extend([view, asyncio.get_running_loop()])
        begin(view, *arguments)

    with patch.object(SignInView, "__init__", note):
        id = server.send("POST", f"{it.path}/live-views", {"demonstration": demonstration, "url": url})["id"]
    view = f"{it.path}/live-views/{id}"
    address = server.url.replace("http", "ws") + server.send("POST", f"{view}/tickets")["url"]
    with connect(address, max_queue=None, proxy=None) as socket:
        person = Person(socket, *opened)
        person.view = view
        person.presses("Shift")
        yield person
    server.send("POST", f"{view}/finish", finish)


def shown_once(server, it, url=None):
    return in_the_live_view(server, it, url, demonstration=True)


def open_lessons(server):
    return [it for it in server.every("/proposals", status="open") if it["effect"]["lesson"]]


def confirm(server, proposal):
    return server.send("POST", f"/proposals/{proposal['id']}/confirm")


def learn(server, it, run, **more):
    return confirm(server, server.send("POST", f"{it.path}/lessons", {"run_id": run["id"], **more}))


def let_it_act(it, cap=100, mode="act"):
    now = it.get()
    actions = [action | {"max_per_run": cap} for action in now["effective_policy"]["actions"]]
    it.change(mode=mode, policy=now["policy"] | {"actions": actions})


def is_a_judgement(request):
    return [tool["function"]["name"] for tool in request.json.get("tools", [])] == ["decide"]


def judge_by(model, choose):
    """`choose` gets an item's text, and gives the choice or all the arguments. It returns the judged texts."""
    judged = []

    def rule(request):
        if is_a_judgement(request):
            judged.append(opening_of(request))
            chosen = choose(judged[-1])
            return call("decide", **(chosen if isinstance(chosen, dict) else {"choice": chosen}))
        return None

    model.rule = rule
    return judged
