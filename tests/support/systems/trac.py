"""Trac, with a user who may work on tickets."""

import base64
import hashlib
import time
from contextlib import contextmanager

import httpx

from tests.support.office import cookie_state
from tests.support.processes import answers, free_port
from tests.support.systems.running import installed, query, run, serving, temporary_folder


class Trac:
    user, password = "clerk", "practice-password"

    def __init__(self, url, project):
        self.url, self.database = url, project / "db/trac.db"
        self.login = self.sign_in()

    def sign_in(self):
        """A new login. Only /login asks for the password, by HTTP Basic, and then Trac goes by its cookie."""
        response = httpx.get(f"{self.url}/login", auth=(self.user, self.password), trust_env=False, timeout=60)
        return cookie_state(trac_auth=response.cookies["trac_auth"])

    def expire_logins(self):
        self._query("DELETE FROM auth_cookie")

    def add_ticket(self, summary, description=""):
        """Its number."""
        now = time.time_ns() // 1000
        sql = """
            INSERT INTO ticket (summary, description, time, changetime, type, status, priority, component, reporter,
                                owner, cc, keywords, milestone, version, resolution)
            VALUES (?, ?, ?, ?, 'defect', 'new', 'major', 'component1', 'customer', '', '', '', '', '', '')
            RETURNING id
        """
        return self._query(sql, summary, description, now, now)[0]["id"]

    def ticket(self, number):
        """Its attachments are by name, each with the bytes that Trac serves for it."""
        (ticket,) = self._query("SELECT summary, status, resolution FROM ticket WHERE id = ?", number)
        changes = self._query("SELECT * FROM ticket_change WHERE ticket = ? ORDER BY time", number)
        files = self._query("SELECT filename FROM attachment WHERE type = 'ticket' AND id = ?", str(number))
        return ticket | {
            "comments": [it["newvalue"] for it in changes if it["field"] == "comment" and it["newvalue"]],
            "attachments": {it["filename"]: self._attachment(number, it["filename"]) for it in files},
        }

    def state(self):
        return {table: self._query(f"SELECT * FROM {table}") for table in ("ticket", "ticket_change", "attachment")}

    def _attachment(self, number, name):
        cookies = {it["name"]: it["value"] for it in self.login["cookies"]}
        url = f"{self.url}/raw-attachment/ticket/{number}/{name}"
        return httpx.get(url, cookies=cookies, trust_env=False, timeout=60).raise_for_status().content

    def _query(self, sql, *values):
        return query(self.database, sql, *values)


@contextmanager
def trac():
    programs, port = installed("trac") / "bin", free_port()
    url = f"http://127.0.0.1:{port}"
    with temporary_folder() as folder:
        project = folder / "desk"
        run([programs / "trac-admin", project, "initenv", "Help desk", "sqlite:db/trac.db"], folder)
        # Without a login, nothing can be seen.
        query(project / "db/trac.db", "UPDATE permission SET username = 'authenticated' WHERE username = 'anonymous'")
        digest = base64.b64encode(hashlib.sha1(Trac.password.encode()).digest()).decode()
        (passwords := folder / "passwords").write_text(f"{Trac.user}:{{SHA}}{digest}\n")
        command = [programs / "tracd", "--single-env", "--hostname=127.0.0.1", f"--port={port}"]
        with serving([*command, f"--basic-auth=*,{passwords},desk", project], folder, lambda: answers(url)):
            yield Trac(url, project)
