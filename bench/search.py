#!/usr/bin/env python3
"""Times grep beside ripgrep in one run, and measures its memory.

    bench/search.py --tree DIR [--adze PROGRAM] [--rg PROGRAM]

"First" is a new process for each search. "Later" is a search in a process that has searched the tree before and had
time to summarise it. The patterns suit the Linux sources. Nothing in the tree is changed; a file of 1 GB is written to
a temporary folder.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PATTERNS = {
    "a rare name": "tick_nohz_idle_enter",
    "a common name": "mutex_unlock",
    "any letter case": "(?i)watchdog_timeout",
    "three names": "EOWNERDEAD|SIGSTKFLT|O_TMPFILE",
    "a regex with a literal": r"struct \w+_operations \w+ =",
    "a regex without": r"[A-Z]{4}[0-9]{3}[a-z]",
}


@dataclass
class Session:
    """One `adze tool` process."""

    process: subprocess.Popen[str]

    def count(self, pattern: str, **more: object) -> int:
        assert self.process.stdin and self.process.stdout
        call = {"name": "grep", "arguments": {"pattern": pattern, "countOnly": True, **more}}
        print(json.dumps(call), file=self.process.stdin, flush=True)
        return int(json.loads(self.process.stdout.readline())["data"]["total"])

    def status(self, name: str) -> int:
        found = re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text(), re.MULTILINE)
        assert found
        return int(found[1])

    def peak_megabytes(self) -> str:
        return f"{self.status('VmHWM') * 1024 / 1e6:.0f} MB"


@dataclass
class Programs:
    adze: str
    rg: str
    folder: Path
    environment: dict[str, str]

    @contextmanager
    def session(self) -> Iterator[Session]:
        pipe = subprocess.PIPE
        command = [self.adze, "tool"]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=pipe, stdout=pipe, text=True) as it:
            yield Session(it)

    def first_search(self, pattern: str) -> int:
        with self.session() as session:
            return session.count(pattern)

    def ripgrep(self, pattern: str) -> int:
        # ASCII classes, as in RE2; they are also ripgrep's faster mode.
        command = [self.rg, "--hidden", "--glob=!.git", "--no-unicode", "--count", "--no-filename", pattern, "."]
        run = subprocess.run(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, check=False)
        return sum(map(int, run.stdout.split()))


def median_times(searches: list[Callable[[str], int]], pattern: str, runs: int) -> list[float]:
    """The searches take turns, so that a busy moment hits them alike. They must agree on the count."""
    times: list[list[float]] = [[] for _ in searches]
    counts = set()
    for _ in range(runs):
        for search, its_times in zip(searches, times, strict=True):
            start = time.perf_counter()
            counts.add(search(pattern))
            its_times.append(time.perf_counter() - start)
    if len(counts) > 1:
        raise SystemExit(f"The counts for {pattern} differ: {sorted(counts)}")
    return [statistics.median(its_times) for its_times in times]


def measure_tree(programs: Programs, runs: int) -> None:
    with programs.session() as session:
        session.count("x", path="Makefile")  # too small a search to start the summaries
        idle_threads = session.status("Threads")
        session.count("warm up")
        start = time.perf_counter()
        while session.status("Threads") > idle_threads:
            time.sleep(0.05)
        summarising = time.perf_counter() - start
        print("| Pattern | ripgrep | First search | Later search |\n|---|---|---|---|")
        for name, pattern in PATTERNS.items():
            base, first, later = median_times([programs.ripgrep, programs.first_search, session.count], pattern, runs)
            print(f"| {name} | {base * 1000:.0f} ms | {first / base:.2f} | {later / base:.2f} |")
        print(f"\nSummarised in {summarising:.1f} s; peak memory {session.peak_megabytes()}")


def measure_huge_file(programs: Programs) -> None:
    for name, piece in [("short lines", b"0123456789 abcdefghi\n"), ("one line", b"0123456789 abcdefghi ")]:
        with (programs.folder / "huge").open("wb") as file:
            file.writelines([piece * 47_620] * 1000)
            file.write(b"needle\n")
        with programs.session() as session:
            assert session.count("needle$", countOnly=False, context=2) == 1
            matches = session.count("abc", countOnly=False)
            print(f"1 GB in {name}, {matches:,} of them matching: peak memory {session.peak_megabytes()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tree", type=Path, required=True)
    parser.add_argument(
        "--adze", type=os.path.abspath, default=Path(__file__).resolve().parents[1] / "build/release/adze"
    )
    parser.add_argument("--rg", default="rg", help="a name on PATH, or an absolute path")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        environment = {"HOME": home, "PATH": os.environ["PATH"]}
        measure_tree(Programs(options.adze, options.rg, options.tree, environment), options.runs)
        measure_huge_file(Programs(options.adze, options.rg, Path(scratch), environment))


if __name__ == "__main__":
    main()
