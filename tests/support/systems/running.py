"""What the systems share: where they are installed, and how their programs are run."""

import os
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tests.support.waiting import eventually

INSTALLED = Path("/opt/deskhand-systems")


class NotInstalled(Exception):
    pass


def installed(name):
    """The folder of a system's programs."""
    if not (INSTALLED / name / "installed").exists():
        raise NotInstalled(f"{name} is not installed. Run scripts/install-systems.")
    return INSTALLED / name


@contextmanager
def temporary_folder():
    """Unlike pytest's own, its path is short enough for a socket, and open to other users."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def run(command, folder, *, env=None, **options):
    """The program's output."""
    done = subprocess.run(command, cwd=folder, env=_environment(folder, env), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def serving(command, folder, is_ready, *, env=None, **options):
    """Runs a server, and ends it with all that it has started."""
    log = folder / f"{Path(command[0]).name}.log"
    options |= {"cwd": folder, "env": _environment(folder, env), "process_group": 0, "stdin": subprocess.DEVNULL}
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            eventually(lambda: process.poll() is not None or is_ready(), 120)
            assert process.poll() is None, log.read_text()
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def query(database, sql, *values):
    """Runs one statement in an SQLite file, and gives its rows as dictionaries."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql, values)]


def _environment(folder, more):
    """Nothing of the developer's own settings, such as a proxy, reaches a system."""
    return {"PATH": f"{os.environ['PATH']}:/usr/sbin", "HOME": str(folder), "LANG": "C.UTF-8", **(more or {})}
