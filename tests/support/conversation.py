"""A conversation, with its model played by the test."""

import json

from tests.support.scripted_team import ASSISTANT
from tests.support.waiting import eventually

MEMBERS = [
    {"memberName": "Scout", "role": "You read pricing pages.", "responsibility": "Find the prices."},
    {"memberName": "Writer", "role": "You write reports.", "responsibility": "Write the report."},
]


class Conversation:
    def __init__(self, owner, scripted_team, id=None, **wanted):
        self.owner = owner
        self.model = scripted_team[ASSISTANT]
        self.id = id or owner.send("POST", "/conversations", wanted)["id"]
        self.path = f"/conversations/{self.id}"
        self.turn = None

    def get(self):
        return self.owner.get(self.path)

    @property
    def speaker(self):
        return f"/digital-humans/{self.get()['speaker_id']}"

    def says(self, text="Hello.", **more):
        self.turn = self.owner.send("POST", f"{self.path}/messages", {"text": text, **more})
        return self

    def does(self, tool, /, **args):
        """The model makes one call. Its result is returned as JSON, if it is that."""
        result = self.model.does(tool, **args)
        return json.loads(result) if result[0] in "{[" and result[-1] in "}]" else result

    def replies(self, text="Done."):
        """Ends the turn that is going, whoever began it, and returns it."""
        assert self.model.request
        turn = self.messages("assistant")[-1]["run"]
        self.model.will(text)
        return self.owner.outcome(turn)

    def forms_a_team(self, name="Competitor research"):
        return self.does("collab_start", name=name, goal="Compare our rivals' prices.", members=MEMBERS)

    def messages(self, author=None):
        return [it for it in self.owner.every(f"{self.path}/messages")[::-1] if author in (None, it["author"])]

    def until_its_team_is(self, state):
        eventually(lambda: self.get()["collaboration"]["state"] == state)

    def proposals(self):
        return self.owner.get("/proposals", status="open", conversation_id=self.id)["items"]

    def confirms(self):
        [proposal] = self.proposals()
        return self.owner.send("POST", f"/proposals/{proposal['id']}/confirm")
