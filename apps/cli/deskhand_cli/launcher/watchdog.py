"""Has the kernel kill this process if it hangs, so that other replicas take over as after any death. Linux only.

Taking over from a process that may wake up is not safe: it could still send a write that it had journalled.
Nothing inside a frozen process can act, and SIGKILL is the one signal that reaches it.
"""

import asyncio
import ctypes
import faulthandler
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

MAX_HANG_SECONDS = 30

_SIGEV_SIGNAL = 0


class _Sigevent(ctypes.Structure):
    _fields_ = (
        ("value", ctypes.c_void_p),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("unused", ctypes.c_char * 64),
    )


@asynccontextmanager
async def killed_if_it_hangs(seconds: int = MAX_HANG_SECONDS) -> AsyncIterator[None]:
    # The standard library's timers can send only signals that wait until a stopped process goes on.
    timers, timer = ctypes.CDLL("librt.so.1", use_errno=True), ctypes.c_void_p()
    kill = _Sigevent(signal=signal.SIGKILL, notify=_SIGEV_SIGNAL)
    if timers.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(kill), ctypes.byref(timer)):
        raise OSError(ctypes.get_errno(), "The watchdog's timer could not be made")

    def put_off() -> None:
        timers.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, seconds, 0), None)
        # SIGKILL leaves no word in the log, so this says beforehand where the process is stuck.
        faulthandler.dump_traceback_later(seconds * 0.9)

    async def keep_putting_off() -> None:
        while True:
            await asyncio.sleep(seconds / 10)
            put_off()

    put_off()
    task = asyncio.create_task(keep_putting_off())
    try:
        yield
    finally:
        task.cancel()
        timers.timer_delete(timer)
        faulthandler.cancel_dump_traceback_later()
