"""Gitea on loopback, with a repository that has a page of open issues."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.office import cookie_state
from tests.support.processes import answers, free_port
from tests.support.waiting import eventually

USER, PASSWORD = "triager", "practice-password"
ISSUES = 25
_FAULTS = ("fails for long names", "is slow on large accounts", "shows the wrong date", "ignores the filter", "hangs")
_PLACES = ("The CSV export", "Search", "The invoice page", "The weekly report", "Signing in")
_SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


@contextmanager
def gitea():
    """Yields the address of the issue list, and a login."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "app.ini")).write_text(_SETTINGS.format(port=port))
        options = {"env": {"HOME": folder, "PATH": os.environ["PATH"]}, "cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # It refuses to run as root.
            options["user"], options["env"]["USER"] = "nobody", "nobody"
            for path in (folder, settings):
                shutil.chown(path, "nobody")
        command = ["gitea", "--config", settings, "--work-path", folder]
        account = ["--username", USER, "--password", PASSWORD, "--email", "triager@example.com"]
        for step in (["migrate"], ["admin", "user", "create", *account, "--must-change-password=false"]):
            subprocess.run([*command, *step], check=True, **options)
        with subprocess.Popen([*command, "web"], **options) as process:
            try:
                eventually(lambda: answers(url))
                yield f"{url}/{USER}/shop/issues", _fill_and_sign_in(url)
            finally:
                process.terminate()


def _fill_and_sign_in(url):
    with httpx.Client(base_url=f"{url}/api/v1", auth=(USER, PASSWORD), trust_env=False) as api:
        api.post("/user/repos", json={"name": "shop", "private": True}).raise_for_status()
        for title in [f"{place} {fault}" for place in _PLACES for fault in _FAULTS][:ISSUES]:
            api.post(f"/repos/{USER}/shop/issues", json={"title": title}).raise_for_status()
    with httpx.Client(base_url=url, trust_env=False) as browser:
        browser.get("/user/login")
        form = {"user_name": USER, "password": PASSWORD, "_csrf": browser.cookies.get("_csrf", "")}
        browser.post("/user/login", data=form)
        return cookie_state(**browser.cookies)
