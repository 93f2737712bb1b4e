#!/usr/bin/env python3
"""Gives adze the largest inputs that it takes, and fails if one takes it over 512 MB or two seconds to end."""

import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import agents
import scripted

Calls = list[scripted.Call]


def png(side: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + head
        + chunk(b"IDAT", zlib.compress(bytes((4 * side + 1) * side), 1))
        + chunk(b"IEND", b"")
    )


def images(work: Path, side: int, count: int) -> list[Calls]:
    (work / "a.png").write_bytes(png(side))
    return [[("read_file", {"path": "a.png"})] * count]


def large_edit(work: Path) -> list[Calls]:
    (work / "a").write_text(("x" * 99 + "\n") * 620_000 + "old\n")
    return [[("read_file", {"path": "a"})], [("edit_file", {"path": "a", "old": "old", "new": "new"})]]


def many_changes(work: Path, count: int, as_patch: bool) -> list[Calls]:
    rows = [f"value_{n} = {n}  # {'.' * 20}\n" for n in range(10 * count)]
    (work / "a").write_text("".join(rows))
    chosen = list(enumerate(rows))[::10]
    how: dict[str, Any] = {"edits": [{"old": row, "new": row.upper()} for _, row in chosen]}
    if as_patch:
        how = {"patch": "".join(f"@@ -{n + 1} +{n + 1} @@\n-{row}+{row.upper()}" for n, row in chosen)}
    return [[("read_file", {"path": "a"})], [("edit_file", {"path": "a", **how})]]


def notebook(work: Path) -> list[Calls]:
    cells = [{"cell_type": "code", "source": ["x = 1\n"] * 10, "outputs": [], "metadata": {}}] * 20_000
    (work / "a.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}, indent=1))
    edit = {"path": "a.ipynb", "cell": "9000", "action": "delete"}
    return [[("read_file", {"path": "a.ipynb"})], [("edit_notebook", edit)]]


def isolated_workers(work: Path) -> list[Calls]:
    for n in range(2000):
        (work / f"f{n}").write_text(str(n))
    subprocess.run(
        "git init -q; git add -A; git -c user.name=a -c user.email=a@localhost commit -qm a",
        shell=True,
        cwd=work,
        check=True,
    )
    return [[("subagent", {"task": "Say done.", "isolated": True})] * 30]


def set_up(work: Path) -> list[Calls]:
    for n in range(1500):
        for folder in ("commands", "agents", "rules"):
            (work / ".claude" / folder).mkdir(parents=True, exist_ok=True)
            (work / ".claude" / folder / f"n{n}.md").write_text(
                f"---\nname: n{n}\ndescription: {'word ' * 50}\npaths: d{n}/*\n---\nText."
            )
    (work / ".claude/settings.json").write_text(
        json.dumps({"permissions": {"deny": [f"Read(d{n}/**)" for n in range(1500)]}})
    )
    return [[("grep", {"pattern": "Text"})]]


CASES: dict[str, Callable[[Path], list[Calls]]] = {
    "A call of 1.9 million values": lambda _: [[("glob", {"pattern": [{}] * 1_900_000})]],
    "A call of 60 MB": lambda _: [[("write_file", {"path": "a", "content": ("x" * 99 + "\n") * 590_000})]],
    "Six images of 16 million pixels": lambda work: images(work, 4000, 6),
    "Two images of 50 million pixels": lambda work: images(work, 7070, 2),
    "40 commands that print 4 MB each": lambda _: [[("shell", {"command": "yes | head -c 4000000"})] * 40],
    "A gigabyte of NULs": lambda _: [[("shell", {"command": "head -c 1G /dev/zero"})]],
    "An edit in 60 MiB": large_edit,
    "2,000 edits": lambda work: many_changes(work, 2000, False),
    "The same as a patch": lambda work: many_changes(work, 2000, True),
    "A notebook of 20,000 cells": notebook,
    "30 isolated workers, 2,000 files": isolated_workers,
    "1,500 each of commands, agents, rules and denials": set_up,
}


def measure(prepare: Callable[[Path], list[Calls]], home: Path) -> tuple[float, float]:
    """The peak in MB, and the seconds of the last round."""
    (work := home / "work").mkdir()
    rounds, peaks = prepare(work), []

    def answer(_body: bytes, purpose: str) -> Calls | str:
        peaks.append(int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text())[0]) / 1024)
        return rounds.pop(0) if rounds and purpose == "turn" else "Done."

    with scripted.serving(answer) as (url, exchanges):
        command = [*agents.adze(url), "Go.", "-c", "model.context_window=100000000"]
        run = subprocess.Popen(
            command,
            cwd=work,
            env=agents.environment(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        assert run.wait(300) == 0
    turns = [exchange for exchange in exchanges if exchange.purpose == "turn"]
    return max(peaks), turns[-1].arrived - turns[-2].answered


def seconds_to_end(home: Path) -> float:
    with (
        scripted.serving(lambda *_: "x" * 1_000_000) as (url, _),
        subprocess.Popen(
            [*agents.adze(url), "Go."],
            cwd=home,
            env=agents.environment(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        ) as run,
    ):
        assert run.stdout
        run.stdout.read(1000)
        started = time.perf_counter()
        run.terminate()
        os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
        return time.perf_counter() - started


def main() -> int:
    within = True
    for name, prepare in CASES.items():
        with tempfile.TemporaryDirectory() as home:
            peak, seconds = measure(prepare, Path(home))
        print(f"{name:52}{peak:5.0f} MB {seconds:7.2f} s", flush=True)
        within = within and peak <= 512
    with tempfile.TemporaryDirectory() as home:
        seconds = seconds_to_end(Path(home))
    print(f"{'SIGTERM while nobody reads the output':60}{seconds:8.2f} s")
    return 0 if within and seconds < 2 else 1


if __name__ == "__main__":
    sys.exit(main())
