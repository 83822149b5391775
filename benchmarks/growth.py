"""Ten times the usual package, memory, transcript and history. Each size has a server of its own."""

import random
from contextlib import ExitStack, closing
from functools import partial

from benchmarks.history import fill
from benchmarks.rig import Figure, deskhand, in_turn, mebibytes, settings_for
from tests.support.console import Session
from tests.support.model import ScriptedModel, call, report
from tests.support.packages import package
from tests.support.server import TOKEN

USES_MEMORY = """async (run) => {
  await run.call('memory_read', { field: 'seen', contains: ['T-7'] })
  await run.call('memory_update', { append: { seen: [run.trigger.input] } })
}"""


def measure(folder, scale):
    with closing(ScriptedModel()) as model:
        for work, prepare in {
            "Importing 1,000 files of 10 KB, against 100": _package,
            "A run with 50,000 items in memory, against 5,000": _memory,
            "A model's run of 300 steps, against 30": partial(_transcript, model),
            "The console's pages with 10,000 runs, against 1,000": _history,
        }.items():
            with ExitStack() as stack:

                def server(data, stack=stack):
                    owner = stack.enter_context(deskhand(data, **settings_for(model)))
                    owner.console = stack.enter_context(Session(owner, TOKEN))
                    return owner

                owners, works = zip(*(prepare(server, folder / f"{work[:12]}{n}", n) for n in (1, 10)), strict=True)
                usual, large = in_turn(5 * scale, *works)
                light, heavy = (mebibytes(owner.pid) for owner in owners)
            measured = f"{large / usual:.1f} times the time ({large:,.0f} ms), and {heavy / light:.2f} times the memory"
            yield Figure(work, measured, "12 times each", max(large / usual, heavy / light) <= 12)


def _package(server, data, times):
    owner, seeded = server(data), random.Random(1)

    def works():
        files = {f"skills/notes/{n}.md": seeded.randbytes(5_000).hex() for n in range(100 * times)}
        owner.install(package(files=files))

    return owner, works


def _memory(server, data, times):
    it = (owner := server(data)).install(package(USES_MEMORY))
    owner.send("PATCH", f"{it.path}/memory", {"set": {"seen": [f"T-{n}" for n in range(5_000 * times)]}})
    return owner, lambda: _succeeds(it, "T-new")


def _transcript(model, server, data, times):
    it = (owner := server(data)).install()

    def works():
        steps = (call("Write", file_path=f"{n}.md", content=f"Note {n}. " * 50) for n in range(30 * times))
        model.rule = lambda _: next(steps, report())
        _succeeds(it)
        model.requests.clear()

    return owner, works


def _history(server, data, times):
    pages = fill(data, 1_000 * times)
    owner = server(data)
    return owner, lambda: [owner.console.get(path).raise_for_status() for path in pages]


def _succeeds(it, input=None):
    assert it.run(input)["status"] == "succeeded"
