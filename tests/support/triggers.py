"""Triggers, and those who set them off."""

import hmac
import json

import httpx

from tests.support.waiting import eventually

ECHOES = "async (run) => JSON.stringify(run.trigger.payload)"


def subscribed(type, id=None, **config):
    return [{"source": {"type": type, "config": config}} | ({"id": id} if id else {})]


class Trigger:
    """The one trigger of a Digital Human or a team, or a new one."""

    def __init__(self, target, type=None, **values):
        self.owner, self.target = target.owner, target
        if type:
            self.made = self.owner.send("POST", "/triggers", {"target_id": target.id, "type": type, **values})
        else:
            [self.made] = self.owner.get("/triggers", target_id=target.id)["items"]
        self.path = f"/triggers/{self.made['id']}"

    def get(self):
        every = self.owner.get("/triggers", target_id=self.target.id)["items"]
        return next(it for it in every if it["id"] == self.made["id"])

    def change(self, **change):
        self.made = self.owner.send("PATCH", self.path, change)
        return self.made

    def until_it_works(self):
        eventually(lambda: self.get()["checked_at"])
        return self

    def request(self, payload, headers=None, secret=None):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signature = hmac.new((secret or self.made["secret"]).encode(), body, "sha256").hexdigest()
        headers = headers or {"X-Hub-Signature-256": "sha256={}"}
        headers = {"Content-Type": "application/json"} | {name: it.format(signature) for name, it in headers.items()}
        return httpx.Request("POST", self.made["address"], content=body, headers=headers)

    def post(self, *arguments, **options):
        return self.owner.http.send(self.request(*arguments, **options))

    def deliveries(self, **query):
        """The oldest first."""
        return self.owner.every("/deliveries", target_id=self.target.id, **query)[::-1]

    def handled_deliveries(self, count):
        """Waits until there are this many deliveries, and none waits."""
        eventually(lambda: len(found := self.deliveries()) >= count and all(it["state"] != "waiting" for it in found))
        return self.deliveries()

    def payloads(self, count):
        """Waits for this many runs of `ECHOES`, and returns what each was given."""
        return [json.loads(run["words"].partition("\n")[0]) for run in self.target.finished_runs(count)[::-1]]


class RetryingSender:
    """Sends a number again, under the same id, until it is accepted."""

    def __init__(self, hook):
        self.unanswered = set()
        self._hook = hook
        eventually(lambda: hook.post({}, secret="a guess").status_code == 401)  # The scheduler has heard of the hook.

    def until_accepted(self, number):
        eventually(lambda: self._try(number), 120)

    def _try(self, number):
        try:
            return self._hook.post(number, {"X-Signature-256": "{}", "Idempotency-Key": str(number)}).raise_for_status()
        except httpx.TransportError:
            self.unanswered.add(number)
