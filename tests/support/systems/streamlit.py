"""Streamlit, serving the approvals app in streamlit_app.py."""

import secrets
import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.support.office import cookie_state
from tests.support.processes import answers, free_port
from tests.support.systems.running import installed, query, serving, temporary_folder

_TABLES = {"claims": "id INTEGER PRIMARY KEY, purpose, amount, status DEFAULT 'waiting'", "approvals": "claim, note"}


class Streamlit:
    user, password = "approver", "practice-password"

    def __init__(self, url, database, session):
        self.url, self._database = url, database
        self.login = cookie_state(claims_session=session)
        for name, columns in _TABLES.items():
            query(database, f"CREATE TABLE {name} ({columns})")
        self.add_claim("Train tickets", 84.5)
        self.add_claim("Printer paper", 19.9)

    def add_claim(self, purpose, amount):
        """Its id. The app offers it as "Claim ID: PURPOSE"."""
        sql = "INSERT INTO claims (purpose, amount) VALUES (?, ?) RETURNING id"
        return query(self._database, sql, purpose, amount)[0]["id"]

    def claim(self, id):
        """It has one note for each time that it was approved."""
        (claim,) = query(self._database, "SELECT purpose, amount, status FROM claims WHERE id = ?", id)
        approvals = query(self._database, "SELECT note FROM approvals WHERE claim = ?", id)
        return claim | {"notes": [approval["note"] for approval in approvals]}

    def state(self):
        return {table: query(self._database, f"SELECT * FROM {table}") for table in _TABLES}


@contextmanager
def streamlit():
    program, port, session = installed("streamlit") / "bin/streamlit", free_port(), secrets.token_hex()
    url = f"http://127.0.0.1:{port}"
    with temporary_folder() as folder:
        # Streamlit imports from the app's folder first, where this file would hide it.
        app = shutil.copy(Path(__file__).with_name("streamlit_app.py"), folder)
        command = [program, "run", app, "--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
        command += ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none", "--client.toolbarMode=minimal"]
        account = {"CLAIMS_USER": Streamlit.user, "CLAIMS_PASSWORD": Streamlit.password, "CLAIMS_SESSION": session}
        with serving(command, folder, lambda: answers(f"{url}/_stcore/health"), env=account):
            yield Streamlit(url, folder / "claims.db", session)
