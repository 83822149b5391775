"""One server for test after test, since starting it and its Chromium takes longer than most tests do."""

import shutil

from tests.support.server import Server
from tests.support.waiting import FakeClock


class SharedServer:
    def __init__(self, new_folder):
        self._new_folder = new_folder
        self._server = None

    def acquire(self, model):
        self._server = self._server or Server(self._new_folder())
        self._server.send("PUT", "/model", {"name": "openai:scripted", "base_url": f"{model.url}/v1", "api_key": "key"})
        return self._server

    def release(self):
        """It is kept only if deleting its conversations, teams, Digital Humans, channels and files undoes it all."""
        server, self._server = self._server, None
        try:
            if _is_as_it_started(server):
                _empty(server)
                self._server = server
        finally:
            if self._server is None:
                server.stop()

    def close(self):
        server, self._server = self._server, None
        if server:
            server.stop()


def _is_as_it_started(server):
    if server.starts > 1 or server.clock.now() != FakeClock().now():
        return False
    changes = [it for it in server.get("/audit", limit=500)["items"] if it["outcome"] != "refused"]
    deleted = ("dh_", "team_", "trg_", "del_", "cha_", "conv_")
    lasting = [it for it in changes if not (it["subject_id"] or "").startswith(deleted)]
    return {it["action"] for it in lasting} == {"set_default_model"}


def _empty(server):
    for conversation in server.get("/conversations")["items"]:
        server.send("DELETE", f"/conversations/{conversation['id']}")
    for team in server.get("/teams")["items"]:
        server.send("DELETE", f"/teams/{team['id']}")
    for run in server.get("/runs", limit=500)["items"]:
        if not run["ended_at"]:
            server.send("POST", f"/runs/{run['id']}/stop")
    for it in server.get("/digital-humans", limit=500)["items"]:
        server.send("DELETE", f"/digital-humans/{it['id']}")
    for it in server.get("/archive")["items"]:
        server.send("DELETE", f"/archive/{it['id']}")
    for channel in server.get("/channels")["items"]:
        server.send("DELETE", f"/channels/{channel['id']}")
    shutil.rmtree(folder := server.workspace())
    folder.mkdir()
