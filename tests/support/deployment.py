"""docker-compose.yml as plain processes: its commands, variables, health checks and proxy. Linux only.

Each replica has a loopback address of its own. One that is killed keeps its place under its service's name.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.packages import ROOT
from tests.support.processes import SERVICES, answers, free_port
from tests.support.server import TOKEN, Owner
from tests.support.waiting import eventually

PROGRAMS = ("docker-compose", "nginx")
SECRETS = {"POSTGRES_PASSWORD": "a", "DESKHAND_TOKEN": TOKEN, "DESKHAND_SECRET_KEY": "b", "DESKHAND_SERVICE_KEY": "c"}


def configured(folder, variables):
    """What `docker-compose config` makes of the file, with this .env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    own = {name: value for name, value in os.environ.items() if name not in (*SECRETS, "PYTHONPATH")}
    return subprocess.run(["docker-compose", "config"], cwd=folder, env=own, capture_output=True, text=True)


@dataclass
class Replica:
    address: str
    log: Path
    process: subprocess.Popen

    @property
    def lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.endswith("}")]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)


class Deployment(Owner):
    def __init__(self, folder, database_url, scale, **settings):
        self._folder, self._port, self._proxy, self.replicas = folder, free_port(), None, {}
        super().__init__(f"http://localhost:{self._port}", folder / "workspaces")
        made = configured(folder, SECRETS | {"DESKHAND_PUBLIC_URL": self.url} | settings)
        self._services = yaml.safe_load(made.stdout)["services"]
        network = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}"
        self._addresses = {
            name: [f"{network}.{10 * i + n + 1}" for n in range(scale)] for i, name in enumerate(SERVICES)
        }
        self._resolver = _Resolver(self._addresses)
        self._database_url = database_url

    def up(self):
        for name, addresses in self._addresses.items():
            self.replicas[name] = [self._start(name, address) for address in addresses]
        for name, replicas in self.replicas.items():
            for it in replicas:
                eventually(lambda name=name, it=it: it.process.poll() is not None or self._is_healthy(name, it), 150)
                assert it.process.poll() is None, it.log.read_text()
        self._start_proxy()
        eventually(lambda: answers(f"{self.url}/healthz"))
        return self

    def close(self):
        processes = [it.process for replicas in self.replicas.values() for it in replicas]
        for process in filter(None, [self._proxy, *processes]):
            process.terminate()
        for process in filter(None, [self._proxy, *processes]):
            process.wait(60)
        self._resolver.close()

    def _start(self, name, address):
        service = self._services[name]
        environment = {name: str(value) for name, value in service["environment"].items()} | {
            "DESKHAND_DATABASE_URL": self._database_url,
            "DESKHAND_DATA": str(self.data if "workspaces" in str(service["volumes"]) else self._folder / address),
            "PYTHONPATH": str(Path(__file__).with_name("names")),
            "SERVICE_ADDRESSES": json.dumps(self._addresses),
        }
        command = [sys.executable, "-m", "deskhand_cli", *(it.replace("0.0.0.0", address) for it in service["command"])]
        with (log := self._folder / f"{name}-{address}.log").open("a") as file:
            process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=file)
        return Replica(address, log, process)

    def _is_healthy(self, name, replica):
        _, _, *arguments, url = self._services[name]["healthcheck"]["test"]
        url = url.replace("127.0.0.1", replica.address)
        return answers(url) and subprocess.run([sys.executable, *arguments, url]).returncode == 0

    def _start_proxy(self):
        server = (ROOT / "deploy/nginx.conf.template").read_text()
        values = {"LISTEN": f"127.0.0.1:{self._port}", "RESOLVER": f"127.0.0.1:{self._resolver.port}"}
        for name in self._services["proxy"]["environment"]:
            server = server.replace(f"${{{name}}}", values[name])
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {self._folder}/{kind};" for kind in kinds)
        main = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} {server} }}"
        (self._folder / "nginx.conf").write_text(main)
        self._proxy = subprocess.Popen(["nginx", "-e", "stderr", "-p", self._folder, "-c", "nginx.conf"])


class _Resolver:
    """Answers nginx's questions for addresses."""

    def __init__(self, addresses):
        self._addresses, self._socket = addresses, socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port, self.close = self._socket.getsockname()[1], self._socket.close
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while True:
                query, asker = self._socket.recvfrom(512)
                found = self._addresses[query[13 : 13 + query[12]].decode()]
                records = b"".join(struct.pack("!HHHIH4s", 0xC00C, 1, 1, 5, 4, socket.inet_aton(it)) for it in found)
                header = query[:2] + struct.pack("!5H", 0x8180, 1, len(found), 0, 0)
                self._socket.sendto(header + query[12:] + records, asker)
