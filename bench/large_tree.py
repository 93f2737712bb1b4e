#!/usr/bin/env python3
"""How the first checkpoint, memory and a later step grow from a tree of 100,000 small files to one of a million."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import agents


def measure(files: int, home: Path) -> list[float]:
    tree = home / "tree"
    for number in range(files):
        folder = tree / f"{number // 10_000}/{number // 100 % 100}"
        if number % 100 == 0:
            folder.mkdir(parents=True)
        (folder / f"file{number}.txt").write_text(f"{number % 1000}\n")
    command, pipe = [agents.ADZE, "tool", "--yolo"], subprocess.PIPE
    with subprocess.Popen(command, cwd=tree, env=agents.environment(home), stdin=pipe, stdout=pipe, text=True) as adze:

        def step() -> float:
            assert adze.stdin and adze.stdout
            start = time.perf_counter()
            print(
                json.dumps({"name": "shell", "arguments": {"command": "date +%N > now"}}), file=adze.stdin, flush=True
            )
            assert json.loads(adze.stdout.readline())["ok"]
            return time.perf_counter() - start

        def await_rest() -> None:
            """A checkpoint goes on in the background, so it is done when adze uses no more processor time."""
            used = None
            while used != (used := Path(f"/proc/{adze.pid}/stat").read_text().split()[13:15]):
                time.sleep(0.5)

        start = time.perf_counter()
        step()
        await_rest()
        first = time.perf_counter() - start - 0.5
        for _ in range(3):  # the folders are watched from the third look on
            step()
            await_rest()
        later = statistics.median(step() for _ in range(21))
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{adze.pid}/status").read_text())[0]
    return [first, int(peak) / 1024, later * 1000]


def main() -> None:
    rows = []
    for files in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as home:
            rows.append(measure(files, Path(home)))
    for name, small, large in zip(
        ["s for the first checkpoint", "MB at the peak", "ms a later step"], *rows, strict=True
    ):
        print(f"{name:28}{small:10.1f}{large:10.1f}{large / small:8.1f} times")


if __name__ == "__main__":
    main()
