#!/usr/bin/env python3
"""The time to resume a long session, and whether 2,000 steps with large results, workers and compaction stay level."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import agents
from scripted import Call, serving

STEPS = 2000


def resume_seconds(entries: int, home: Path) -> float:
    """From the start to the first request, which holds every entry."""
    batch = [{"role": "assistant", "text": "Reading the next part."}, {"role": "user", "text": "Go on. " * 30}]
    log = home / f".local/share/adze/sessions/bench/{entries:016x}.jsonl"
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as lines:
        print(f'{{"id":"{log.stem}","type":"session","version":1,"workspace":"{home}"}}', file=lines)
        for number in range(1, entries + 1):
            role, text = batch[number % 2].values()
            links = f'"id":"{number:012x}","parent":"{number - 1:012x}","time":0'
            print(f'{{{links},"text":"{text}","type":"{role}"}}', file=lines)
    times = []
    for _ in range(5):
        with serving(lambda *_: "Done.") as (url, exchanges):
            flags = ["--resume", log.stem, "-c", "model.context_window=1000000000"]
            started = time.perf_counter()
            subprocess.run(
                [*agents.adze(url), "Go.", *flags],
                cwd=home,
                env=agents.environment(home),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                check=True,
            )
        assert exchanges[0].size > entries * 100
        times.append(exchanges[0].arrived - started)
    return statistics.median(times)


def soak(home: Path) -> bool:
    samples: list[tuple[float, int]] = []  # MB and descriptors, at each step

    def script(body: bytes, purpose: str) -> Call | str:
        if purpose == "worker":
            return "Seen." if b'"role":"tool"' in body else ("read_file", {"path": "large.txt"})
        if purpose != "turn" or len(samples) == STEPS:
            return "All is well so far."
        resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{adze.pid}/status").read_text())
        assert resident
        samples.append((int(resident[1]) / 1024, len(os.listdir(f"/proc/{adze.pid}/fd"))))
        if len(samples) % 20 == 0:
            return ("subagent", {"task": "Read large.txt."})
        return ("shell", {"command": f"cat large.txt # {len(samples)}"})

    (home / "work").mkdir()
    (home / "work/large.txt").write_text("".join(f"{number:49}\n" for number in range(1000)))
    with serving(script) as (url, exchanges):
        command = [*agents.adze(url), "Go.", "--max-steps", str(STEPS + 1)]
        quiet = subprocess.DEVNULL
        adze = subprocess.Popen(command, cwd=home / "work", env=agents.environment(home), stdin=quiet, stdout=quiet)
        assert adze.wait() == 0
    steps = [(b.arrived - a.answered) * 1000 for a, b in pairwise(exchanges) if a.purpose == b.purpose == "turn"]
    compactions = sum(exchange.purpose == "compaction" for exchange in exchanges)
    print(f"{STEPS} steps with results of 50 KB, {STEPS // 20} workers and {compactions} compactions")
    level = compactions > 0
    series: dict[str, list[float]] = {"MB": [s[0] for s in samples], "descriptors": [s[1] for s in samples]}
    for name, values in (series | {"ms a step": steps}).items():
        early, late = statistics.median(values[200:400]), statistics.median(values[-200:])
        print(f"  {name:12} early {early:5.1f}  late {late:5.1f}  {late / early:.2f}x")
        level = level and late < 1.25 * early
    return level


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (resume_seconds(entries, Path(folder)) for entries in (10_000, 100_000))
        print(f"resume: 10,000 entries {small:.3f} s, 100,000 entries {large:.3f} s, {large / small:.1f}x")
        return 0 if soak(Path(folder)) and large < 12 * small else 1


if __name__ == "__main__":
    sys.exit(main())
