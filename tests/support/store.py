"""Stores for tests: a registry that runs alone, a static one, and those who use them."""

import hashlib
import json
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import yaml

from deskhand_cli.launcher import network, server
from deskhand_service.settings import Settings
from tests.support.packages import ROOT, package, unpack, zipped
from tests.support.server import TOKEN, Owner
from tests.support.waiting import FakeClock, InBackground

REAL_SPECS = sorted(
    Path(os.environ.get("DHP_SPECS") or next(ROOT.parent.glob("*/dhp-specs"), ROOT / "none")).glob("*.yaml")
)


def with_stub_scripts(path):
    """A real spec, with a script that does nothing for each that it declares."""
    skills = [
        it for it in yaml.safe_load(path.read_bytes()).get("requires", {}).get("skills", []) if isinstance(it, dict)
    ]
    names = [f"skills/{skill['id']}/{name}" for skill in skills for name in skill.get("files", ["index.js"])]
    return {"spec.yaml": path.read_bytes(), **dict.fromkeys(names, b"async () => 1")}


def store_package(slug="helper", version="1.0", routine=None, files=None, **spec):
    spec = {"name": slug.rpartition("/")[2].replace("-", " ").title(), "store": {"slug": slug}} | spec
    return package(routine, files, version=version, **spec)


def skill(slug, version="1.0", script="async () => 1", **spec):
    files = {"SKILL.md": "Counts.", "index.js": script}
    return store_package(slug, version, files=files, type="skill", skill_files=list(files), **spec)


class StandaloneStore(Owner):
    """`deskhand serve registry`, on a thread of this process."""

    def __init__(self, data, **settings):
        public, internal = network.listen("127.0.0.1", 0), network.listen("127.0.0.1", 0)
        super().__init__(network.address_of(public), data)
        settings = Settings(data=data, token=TOKEN, **settings)
        self.close = InBackground(lambda: server.one_service("registry", settings, FakeClock(), public, internal)).close


class Publisher:
    def __init__(self, owner, name="Finance IT"):
        self.owner = owner
        self.issued = owner.send("POST", "/publishers", {"name": name})
        self.token = self.issued["token"]
        self.url = f"{owner.url}/store"
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=100, verify=False)

    def submit(self, files):
        return self.http.post("/apps", files={"dhpkg": ("a.dhpkg", zipped(files))})

    def pending(self, files):
        reply = self.submit(files)
        assert reply.json().get("verdict") == "pending", reply.text
        return f"/submissions/{reply.json()['id']}"

    def publish(self, files):
        """Submits it, and has the store's owner approve it."""
        self.owner.send("POST", f"{(submission := self.pending(files))}/approve")
        return submission

    def publications(self):
        return {it["slug"]: it for it in self.http.get("/my/publications").json()["publications"]}

    def listed(self, index="index.json"):
        return {it["slug"]: it["version"] for it in self.http.get(index).json()["apps"]}


def checksum(path, files):
    joined = b"".join(f"{path}/{name}".encode() + b"\0" + files[name] + b"\0" for name in sorted(files))
    return f"sha256:{hashlib.sha256(joined).hexdigest()}"


def install_by_the_protocol(url, slug, index):
    """A client that knows the protocol and nothing of Deskhand. Returns the entry and the files."""
    with httpx.Client(base_url=url, verify=False) as http:
        listing = http.get(index).raise_for_status()
        json.loads(listing.text, object_hook=_without_nulls)
        assert listing.json()["version"] == 1
        assert {"generated_at", "source"} <= set(listing.json())
        [entry] = [it for it in listing.json()["apps"] if it["slug"] == slug]
        assert all(entry[key] for key in ("name", "version", "author", "description", "type", "path"))
        files = {"spec.yaml": http.get(f"{entry['path']}/spec.yaml").raise_for_status().content}
        spec = yaml.safe_load(files["spec.yaml"])
        skills = spec.get("requires", {}).get("skills", [])
        for name in [f"skills/{it['id']}/{name}" for it in skills for name in it["files"]]:
            reply = http.get(f"{entry['path']}/files/{name}")
            files[name] = (
                (reply if reply.is_success else http.get(f"{entry['path']}/{name}")).raise_for_status().content
            )
        for name in spec.get("skill_files", []):
            files[name] = http.get(f"{entry['path']}/files/{name}").raise_for_status().content
    return entry, files


def _without_nulls(mapping):
    assert None not in mapping.values()
    return mapping


class StaticStore:
    """A folder behind Python's own file server."""

    def __init__(self, folder):
        self.folder = folder
        self.entries = {}
        folder.mkdir(exist_ok=True)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def put(self, files, **entry):
        spec = yaml.safe_load(files["spec.yaml"])
        slug = spec["store"]["slug"]
        path = f"packages/digital-humans/{slug}"
        unpack(files, self.folder / path)
        self.entries[slug] = {
            **{key: spec[key] for key in ("name", "version", "author", "description", "type", "i18n") if key in spec},
            **{key: spec["store"][key] for key in ("slug", "category", "tags") if key in spec["store"]},
            "path": path,
            "checksum": checksum(path, files),
            "size_bytes": sum(map(len, files.values())),
            **entry,
        }
        (self.folder / "index.json").write_text(json.dumps({"version": 1, "apps": list(self.entries.values())}))
        return self.folder / path

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass
