"""Deskhand, as its owner uses it: over HTTP."""

import subprocess
from pathlib import Path

import httpx
from typer.testing import CliRunner

from deskhand_cli.launcher import network, server
from deskhand_cli.main import command_line
from deskhand_dhp.package import read_package
from deskhand_service.settings import Settings
from tests.support.packages import package, zipped
from tests.support.waiting import FakeClock, InBackground, eventually

TOKEN = "owner-token"


class Owner:
    def __init__(self, url, data):
        self.url = url
        self.data = data
        headers = {"Authorization": f"Bearer {TOKEN}"}
        # A connection is not kept, since the server may be restarted between two requests.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=100, limits=limits, verify=False)

    def send(self, method, path, body=None, **options):
        response = self.http.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.send("GET", path, params=query)

    def every(self, path, **query):
        page = self.get(path, limit=500, **query)
        return page["items"] + (self.every(path, **query | {"after": page["next"]}) if page["next"] else [])

    def upload(self, method, path, files, **query):
        headers = {"Content-Type": "application/zip"}
        return self.http.request(method, path, content=zipped(files), headers=headers, params=query)

    def install(self, files=None, **query):
        response = self.upload("POST", "/digital-humans", files or package(), **query)
        assert response.status_code == 201, response.text
        return DigitalHuman(self, response.json()["id"])

    def outcome(self, run):
        return self.get(f"/runs/{run['id']}", wait=90)

    def questions(self):
        return self.get("/questions", status="open")["items"]

    def answer(self, **answer):
        """Answers the one open question, and returns its run once that has ended or waits again."""
        [question] = self.questions()
        self.send("POST", f"/questions/{question['id']}/answer", answer)
        return self.outcome({"id": question["run_id"]})

    def events(self, run, type=None):
        steps = self.get(f"/runs/{run['id']}/steps", limit=500)["items"][::-1]
        return [step["event"] for step in steps if type in (None, step["event"]["type"])]

    def workspace(self, name="default"):
        return next(Path(it["folder"]) for it in self.get("/workspaces")["items"] if it["name"] == name)

    def staged_file(self, run, path):
        return self.http.get(f"/runs/{run['id']}/file", params={"path": path}).content

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.data.rglob("*") if path.is_file())

    def cli(self, *arguments, input="", **environment):
        """In this process, which saves a second. `deskhand` starts the real one."""
        environment = {"DESKHAND_URL": self.url, "DESKHAND_TOKEN": TOKEN, **environment}
        words = list(map(str, arguments))
        done = CliRunner().invoke(command_line(*words[:1]), words, input, environment, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


class DigitalHuman:
    def __init__(self, owner, id):
        self.owner = owner
        self.id = id
        self.path = f"/digital-humans/{id}"

    def get(self, part=""):
        return self.owner.get(self.path + part)

    def change(self, **change):
        return self.owner.send("PATCH", self.path, change)

    def try_change(self, **change):
        return self.owner.http.patch(self.path, json=change)

    def update(self, files):
        """With consent to whatever more it may do."""
        consent = read_package(files).digest
        return self.owner.upload("PUT", f"{self.path}/package", files, consent=consent).raise_for_status().json()

    def sign_in(self, state):
        return self.owner.send("PUT", f"{self.path}/login", state)

    def start(self, input=None):
        return self.owner.send("POST", f"{self.path}/runs", {"input": input})

    def run(self, input=None):
        return self.owner.outcome(self.start(input))

    def runs(self):
        return self.get("/runs")["items"]

    def finished_runs(self, count):
        """Waits until there are this many."""
        eventually(lambda: len([run for run in self.runs() if run["ended_at"]]) >= count)
        return self.runs()

    @property
    def memory(self):
        return self.get("/memory")["fields"]


class Server(Owner):
    """All four services on a thread of this process, with a fake clock."""

    def __init__(self, data, **settings):
        self.clock = FakeClock()
        self.settings = {"data": data, "token": TOKEN, "timezone": "UTC", **settings}
        self.starts = 0
        self._port = 0
        self.start()
        super().__init__(f"http://127.0.0.1:{self._port}", data)

    def start(self, **settings):
        self.settings |= settings
        self.starts += 1
        listener = network.listen("127.0.0.1", self._port)
        self._port = listener.getsockname()[1]
        self._running = InBackground(lambda: server.up(Settings(**self.settings), self.clock, listener))

    def stop(self):
        self._running.close()

    def restart(self, **settings):
        self.stop()
        self.start(**settings)
