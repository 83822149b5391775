"""Teams, with each member's model played by the test."""

import json
import queue
import re
from collections import defaultdict
from itertools import takewhile

from tests.support.model import call, results_in
from tests.support.packages import package
from tests.support.site import HANG_UP
from tests.support.waiting import eventually

ASSISTANT = "Whoever speaks in a conversation"
ENDS_TURN = "Nothing more for now."


class ScriptedMember:
    """One member. Its model request hangs until the test says what it does."""

    def __init__(self):
        self.requests = []
        self.rule = None
        """A function from a request to its reply, or to None to wait for the test."""
        self._waiting = None
        self._replies = queue.Queue()

    @property
    def request(self):
        """The one that waits for a reply."""
        return eventually(lambda: self._replies.empty() and self._waiting)

    @property
    def mail(self):
        """What its turn has just begun with."""
        return mail_in(self.request)

    @property
    def instructions(self):
        return self.request.json["messages"][0]["content"]

    @property
    def tools(self):
        return {tool["function"]["name"] for tool in self.request.json["tools"]}

    def will(self, *replies):
        for reply in replies:
            self._replies.put(reply)

    def does(self, tool, /, **args):
        """Makes one call, and returns its result."""
        before = self.request
        self.will(call(tool, **args))
        eventually(lambda: self.request is not before)
        return results_in(self.request)[-1]

    def sends(self, to, message="Hello."):
        return self.does("team_send", to=to, message=message)

    def assigns(self, assignee, title="Look into it.", **more):
        return json.loads(self.does("team_post_task", assignee=assignee, title=title, **more))["taskId"]

    def ends_turn(self):
        assert self.request
        self.will(ENDS_TURN)

    def completes(self, summary="All done."):
        self.will(call("team_complete", summary=summary))

    def reply_to(self, request, closed):
        self.requests.append(request)
        if self.rule and (reply := self.rule(request)) is not None:
            return reply
        self._waiting = request
        # An earlier request may have been cut off, and must not take the next one's reply.
        while self._waiting is request and not closed.wait(0.005):
            if not self._replies.empty():
                self._waiting = None
                return self._replies.get()
        return HANG_UP

    def forget_request(self):
        """For one that the server has given up."""
        self._waiting = None


class ScriptedTeam(defaultdict):
    """The scripted members, by name. Solo runs are left to the model's own queue."""

    def __init__(self, model):
        super().__init__(ScriptedMember)
        self._model = model
        model.rule = self._reply

    def __missing__(self, name):
        return self.setdefault(name, ScriptedMember())

    def _reply(self, request):
        instructions = request.json["messages"][0]["content"]
        if re.match(r"You are Deskhand's assistant|.*the owner is talking with you", instructions):
            return self[ASSISTANT].reply_to(request, self._model.closed)
        named = re.search(r"\nYou are (.*)\. The team's goal", instructions)
        return self[named[1]].reply_to(request, self._model.closed) if named else None

    def forget_requests(self):
        for scripted_member in self.values():
            scripted_member.forget_request()


def mail_in(request):
    latest = takewhile(lambda message: message["role"] == "user", reversed(request.json["messages"]))
    return [message["content"] for message in latest if message["content"].startswith("[20")][::-1]


class Team:
    """Members are given by name, as Digital Humans, or as the API takes them."""

    def __init__(self, owner, *members, name="Research", goal="Compare our rivals' prices.", **settings):
        self.owner = owner
        members = [owner.install(package(), name=it) if isinstance(it, str) else it for it in members]
        members = [it if isinstance(it, dict) else {"digital_human_id": it.id} for it in members]
        self.id = owner.send("POST", "/teams", {"name": name, "goal": goal, "members": members, **settings})["id"]
        self.path = f"/teams/{self.id}"
        self.run = None

    def get(self):
        return self.owner.get(self.path)

    def change(self, **change):
        return self.owner.send("PATCH", self.path, change)

    def member(self, name):
        return next(member for member in self.get()["members"] if member["name"] == name)

    def path_of(self, name):
        return f"{self.path}/members/{self.member(name)['id']}"

    def start(self, input=None):
        self.run = self.owner.send("POST", f"{self.path}/runs", {"input": input})
        return self

    def now(self):
        return self.owner.get(f"/runs/{self.run['id']}")

    def outcome(self):
        return self.owner.outcome(self.run)

    def pause(self):
        self.owner.send("POST", f"{self.path}/pause")

    def runs(self):
        return self.owner.get(f"{self.path}/runs")["items"]

    def write(self, text, to=None):
        return self.owner.send("POST", f"/runs/{self.run['id']}/messages", {"text": text, "to": to})

    def listed(self, what):
        """The run's messages or outputs, the oldest first."""
        return self.owner.get(f"/runs/{self.run['id']}/{what}", limit=500)["items"][::-1]

    @property
    def board(self):
        return self.owner.get(f"/runs/{self.run['id']}/board")

    def participant(self, name):
        return next(participant for participant in self.board["seats"] if participant["member"]["name"] == name)

    def until(self, name, state):
        eventually(lambda: self.participant(name)["state"] == state)
