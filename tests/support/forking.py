"""Runs the `deskhand` command in a process of its own, forked from one that has imported it already.

Importing takes seconds, and the tests start and kill hundreds of processes.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from deskhand_cli.__main__ import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(f"deskhand_{name}.app" for name in ("runner", "browser", "scheduler", "registry", "console")),
        *("deskhand_cli.main", "deskhand_cli.launcher.server", "deskhand_runner.agent.deciders.model"),
        *("pydantic_ai.models.openai", "openai.resources.chat", "psycopg"),
    ]
)


class Forked:
    """It has those methods of a `Popen` that the tests use. Its standard streams are files."""

    def __init__(self, *arguments, environment, stdin=os.devnull, stdout=os.devnull, stderr=os.devnull):
        given = [list(map(str, arguments)), {name: str(value) for name, value in environment.items()}]
        self._process = _FORKS.Process(target=_run, args=[*given, [stdin, stdout, stderr]], daemon=True)
        self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        assert self.poll() is not None, "It did not end."
        return self.poll()


def deskhand(*arguments, input="", **environment):
    with tempfile.TemporaryDirectory() as folder:
        streams = {name: Path(folder, name) for name in ("stdin", "stdout", "stderr")}
        streams["stdin"].write_text(input)
        code = Forked(*arguments, environment=os.environ | environment, **streams).wait()
        return subprocess.CompletedProcess(
            arguments, code, streams["stdout"].read_text(), streams["stderr"].read_text()
        )


def _run(arguments, environment, streams):
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
    sys.stdin, sys.argv = os.fdopen(0), ["deskhand", *arguments]
    main()
