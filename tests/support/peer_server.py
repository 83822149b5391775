"""Other people's Deskhands, and the network between them."""

import os
import secrets
import socket
import threading
from contextlib import suppress
from itertools import count
from urllib.parse import urlsplit

import httpx

from tests.support.forking import Forked
from tests.support.packages import package
from tests.support.processes import answers, free_port
from tests.support.server import TOKEN, Owner
from tests.support.waiting import eventually


class PeerServer(Owner):
    """`deskhand up`, as a process of its own."""

    def __init__(self, folder, name="laptop", may_log_errors=False, **environment):
        self._may_log_errors = may_log_errors
        self.name, self._port, self._log = name, free_port(), folder / f"{name}.log"
        super().__init__(f"http://127.0.0.1:{self._port}", folder / name)
        self._environment = {"DESKHAND_DATA": str(self.data), "DESKHAND_TOKEN": TOKEN, **environment}
        self.start()

    def start(self):
        own = {name: it for name, it in os.environ.items() if name == "DESKHAND_BROWSER" or "DESKHAND" not in name}
        self._log.touch()
        self._process = Forked("up", "--port", self._port, environment=own | self._environment, stderr=self._log)
        self.pid = self._process.pid

    def ready(self):
        eventually(lambda: self._process.poll() is not None or answers(f"{self.url}/healthz"), 90)
        assert self._process.poll() is None, self._log.read_text()
        return self

    def use(self, model):
        self.send("PUT", "/model", {"name": "openai:scripted", "base_url": f"{model.url}/v1", "api_key": "their-key"})
        return self

    def join(self, link, *members, **options):
        return JoinedTeam(self, link, *members, computer=self.name, **options)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def close(self):
        self.kill()
        assert self._may_log_errors or '"level": "error"' not in self._log.read_text()


class JoinedTeam:
    def __init__(self, owner, link, *members, computer="laptop", **settings):
        self.owner = owner
        self.own = [owner.install(package(), name=it) if isinstance(it, str) else it for it in members]
        brought = [{"digital_human_id": it.id, **settings} for it in self.own]
        self.id = owner.send("POST", "/joined-teams", {"link": link, "members": brought, "computer": computer})["id"]
        self.path = f"/teams/{self.id}"

    def get(self):
        return self.owner.get(self.path)

    def member(self, name):
        return next(member for member in self.get()["members"] if member["name"] == name)

    def let_others(self, name, may):
        self.owner.send("PATCH", f"{self.path}/members/{self.member(name)['id']}", {"others_may": may})


def invite(team, tcp_proxy=None):
    link = team.owner.send("POST", f"{team.path}/invites", {})["link"]
    return link.replace(team.owner.url, tcp_proxy.url) if tcp_proxy else link


class RawGuestClient(httpx.Client):
    """Speaks the protocol by hand, and may say anything."""

    def __init__(self, team, *names, duty=""):
        super().__init__(base_url=f"{team.owner.url}/peers/v1", timeout=60)
        self.team, self._numbers, credential = team, count(1), secrets.token_hex(32)
        joining = {
            "computer": "laptop",
            "credential": credential,
            "members": [{"name": it, "duty": duty} for it in names],
        }
        joined = self.post(
            "/invite", json=joining, headers={"Authorization": f"Bearer {invite(team).partition('#')[2]}"}
        )
        self.ids = dict(zip(names, joined.json()["member_ids"], strict=True))
        self.headers["Authorization"] = f"Bearer {credential}"

    def event(self, name, type, **act):
        member_id = self.ids.get(name) or self.team.member(name)["id"]
        act = {"type": type, **act}
        return {"number": next(self._numbers), "run_id": self.team.run["id"], "member_id": member_id, "act": act}

    def tell(self, *events):
        self.post("/team/deeds", json={"deeds": events}).raise_for_status()

    def does(self, name, type, **act):
        self.tell(self.event(name, type, **act))

    def sends(self, name, to, text="Hello."):
        self.does(name, "writes", to=self.team.member(to)["id"], text=text)

    @property
    def mail(self):
        return [host_event["mail"]["text"] for host_event in self.get("/team").json()["parcels"] if host_event["mail"]]


class TcpProxy:
    """A TCP relay that can be cut, and that keeps all that passes."""

    def __init__(self, url):
        self.passed = bytearray()
        self.is_cut = False
        self.loses_replies = False
        """To a guest's events, which arrive all the same."""
        self.lost = 0
        self._to, self._open = ("127.0.0.1", urlsplit(url).port), set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        self._hang_up(*self._open)

    def close(self):
        self.cut()
        self._hang_up(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    ends, asked = (near, socket.create_connection(self._to)), []
                except OSError:
                    near.close()
                    continue
                self._open.update(ends)
                for source, sink in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=[source, sink, asked, source is near], daemon=True).start()

    def _pump(self, source, sink, asked, is_request):
        with suppress(OSError):
            while (data := source.recv(65536)) and not self.is_cut:
                if is_request and data.startswith(b"POST /peers/v1/team/deeds"):
                    asked.append(data)
                elif not is_request and asked and self.loses_replies:
                    self.lost += 1
                    break
                self.passed += data
                sink.sendall(data)
        self._hang_up(source, sink)

    def _hang_up(self, *ends):
        for end in ends:
            self._open.discard(end)
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
