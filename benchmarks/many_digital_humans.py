"""2,000 Digital Humans against 200: the home page, finding one by its name, and a run while a tab is open."""

import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

from benchmarks.rig import Figure, copy, deskhand, in_turn, runners_tables
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_service.ids import new_id
from tests.support.console import ConsoleBrowsers, Session, chromium
from tests.support.packages import REPORTS, package
from tests.support.server import TOKEN, DigitalHuman


def measure(folder, scale):
    with ExitStack() as stack:
        small, large = (_serve(stack, folder / str(count), count) for count in (200, 2_000))
        for work, does in {"The home page": _home, "`deskhand show NAME`": _show}.items():
            few, many = in_turn(10 * scale, partial(does, small), partial(does, large))
            yield Figure(work, f"{many:,.0f} ms, which is {many / few:.2f} times", "1.5 times", many <= 1.5 * few)
        [alone] = in_turn(10 * scale, partial(_twenty_runs, large))
        ConsoleBrowsers(stack.enter_context(chromium()), large).enter()
        [watched] = in_turn(10 * scale, partial(_twenty_runs, large))
        measured = f"{watched / alone:.2f} times as long as with none"
        yield Figure("Runs while the home page is open", measured, "1.5 times", watched <= 1.5 * alone)


def _serve(stack, data, count):
    with deskhand(data) as owner:
        original = owner.install(package(REPORTS))
    with runners_tables(data) as session:  # Importing each would take longer than the measurement.
        row = session.get(DigitalHumanRow, original.id)
        for number in range(1, count):
            copy(session, row, id=new_id("dh"), name=f"Reporter {number}")
    owner = stack.enter_context(deskhand(data))
    owner.console, owner.reporter = stack.enter_context(Session(owner, TOKEN)), DigitalHuman(owner, original.id)
    return owner


def _home(owner):
    owner.console.get("/").raise_for_status()


def _show(owner):
    environment = os.environ | {"DESKHAND_URL": owner.url, "DESKHAND_TOKEN": TOKEN}
    subprocess.run(
        [sys.executable, "-m", "deskhand_cli", "show", "Reporter 77"], env=environment, check=True, capture_output=True
    )


def _twenty_runs(owner):
    for _ in range(20):
        assert owner.reporter.run()["status"] == "succeeded"
