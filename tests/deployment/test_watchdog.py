import signal
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux"),
    pytest.mark.limit("watchdog.MAX_HANG_SECONDS"),
]

WATCHED = """
import asyncio, os, signal, time
from deskhand_cli.launcher.watchdog import killed_if_it_hangs

async def serve():
    async with killed_if_it_hangs(2):
        %s
    time.sleep(2.2)

asyncio.run(serve())
"""


def ended(work):
    return subprocess.run([sys.executable, "-c", WATCHED % work], capture_output=True, text=True, timeout=60)


def test_a_process_whose_event_loop_is_stuck_says_where_and_is_killed():
    stuck = ended("time.sleep(50)")
    assert stuck.returncode == -signal.SIGKILL
    assert "in serve" in stuck.stderr


def test_a_frozen_process_is_killed_before_it_can_wake_up():
    assert ended("os.kill(os.getpid(), signal.SIGSTOP)").returncode == -signal.SIGKILL


def test_a_process_that_is_idle_or_shutting_down_is_left_alone():
    assert ended("await asyncio.sleep(2.5)").returncode == 0
