"""Django's admin, with the users that django_site.py gives it."""

import base64
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.support.office import cookie_state
from tests.support.processes import answers, free_port
from tests.support.systems.running import query, serving, temporary_folder


class DjangoAdmin:
    user, password = "admin", "admin-password"

    def __init__(self, url, database):
        self.url, self.database = url, database
        self.users_url = f"{url}auth/user/"
        self.login = self.sign_in()
        self._as_seeded = database.with_name("seeded.db")
        _copy(database, self._as_seeded)

    def sign_in(self):
        """A new login."""
        with httpx.Client(trust_env=False, timeout=60) as browser:
            token = browser.get(f"{self.url}login/").cookies["csrftoken"]
            form = {"username": self.user, "password": self.password, "csrfmiddlewaretoken": token}
            browser.post(f"{self.url}login/", data=form)
            return cookie_state(**browser.cookies)

    def expire_logins(self):
        self.query("DELETE FROM django_session")

    def reset(self):
        """Undoes all that was done since it started."""
        _copy(self._as_seeded, self.database)

    def add_user(self, name, email=""):
        """Its id."""
        sql = """
            INSERT INTO auth_user (username, email, password, first_name, last_name, is_active, is_staff, is_superuser,
                                   date_joined)
            VALUES (?, ?, '!', '', '', 1, 0, 0, datetime()) RETURNING id
        """
        return self.query(sql, name, email)[0]["id"]

    def users(self):
        """Each row of auth_user, by name."""
        return {row["username"]: row for row in self.query("SELECT * FROM auth_user")}

    def state(self):
        tables = ("auth_user", "auth_group", "auth_user_groups", "auth_user_user_permissions", "django_admin_log")
        return {table: self.query(f"SELECT * FROM {table}") for table in tables}

    def query(self, sql, *values):
        return query(self.database, sql, *values)


@contextmanager
def django_admin(seed=None):
    port = free_port()
    url = f"http://127.0.0.1:{port}/admin/"
    with temporary_folder() as folder:
        # With -P, the files beside the program cannot hide a package of the same name.
        command = [sys.executable, "-P", Path(__file__).with_name("django_site.py"), folder / "site.db", str(port)]
        command += [DjangoAdmin.user, DjangoAdmin.password, *([base64.b32decode(seed).hex()] if seed else [])]
        with serving(command, folder, lambda: answers(f"{url}login/")):
            yield DjangoAdmin(url, folder / "site.db")


def _copy(source, target):
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
        reader.backup(writer)
