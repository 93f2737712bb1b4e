"""The benchmark's checkers tell a solved task from an untouched one."""

import subprocess
import sys

from harness import CHECKOUT


def test_each_task_is_sound():
    run = subprocess.run(
        [sys.executable, "-B", CHECKOUT / "bench/tasks.py", "--check"], capture_output=True, check=False
    )
    assert run.stdout == b"32 of 32 tasks are sound.\n", run
