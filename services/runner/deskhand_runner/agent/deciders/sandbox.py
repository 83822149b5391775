"""QuickJS, with the `run` object that a routine gets, under limits of time and memory."""

import json
import time
from pathlib import Path
from typing import Any

import quickjs

from deskhand_contracts.common import MAX_DEPTH, well_formed

THINKING_SECONDS = 5
MEMORY_BYTES = 128 * 1024 * 1024

_PRELUDE, _HANDLE_ITEMS = (Path(__file__).with_name(name).read_text() for name in ("routine.js", "handle_items.js"))


class RoutineFailed(Exception):
    pass


class CrowdedOut(Exception):
    """QuickJS stopped a routine that was within its time, since it counts what the whole process computes."""


class Sandbox:
    def __init__(self, process_seconds: float) -> None:
        self._process_seconds = process_seconds
        self._context = quickjs.Context()
        self._context.set_memory_limit(MEMORY_BYTES)
        self._context.set_time_limit(process_seconds)
        self._entry = self._context.eval(_PRELUDE)(self._context.eval(_HANDLE_ITEMS))

    def tell(self, name: str, value: object) -> Any:
        """Lets the routine run until it waits again, and returns what it wants by then."""
        deadline = time.thread_time() + THINKING_SECONDS
        process_deadline = time.process_time() + self._process_seconds
        try:
            self._entry(name, json.dumps(value))
            while time.thread_time() <= deadline:
                if not self._context.execute_pending_job():
                    return well_formed(json.loads(self._entry("poll", "null")))
        except quickjs.JSException as error:
            said = str(error).partition("\n")[0]
            if "interrupted" not in said:
                raise RoutineFailed(said) from None
            # A routine can throw those words itself, and must not be replayed for ever.
            if time.thread_time() <= deadline and time.process_time() >= process_deadline:
                raise CrowdedOut from None
        except RecursionError:
            raise RoutineFailed(f"a call's arguments are nested over {MAX_DEPTH} deep.") from None
        raise RoutineFailed(f"it computed for more than {THINKING_SECONDS} s between two calls.")
