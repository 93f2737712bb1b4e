#!/usr/bin/env python3
"""What a warm language server adds to an edit, beyond the server's own time. Needs `ty` on the PATH.

Usage: bench/diagnostics.py
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAM = os.environ.get("ADZE", str(Path(__file__).resolve().parents[1] / "build/release/adze"))
EDITS = 60


def edit_milliseconds(folder: Path, *flags: str) -> float:
    (folder / "work/main.py").write_text(
        "".join(f"def f{n}(a: int) -> int:\n    return a + {n}\n" for n in range(300)) + "x = f0(0)\n"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with subprocess.Popen(
        [PROGRAM, "tool", "--yolo", *flags],
        cwd=folder / "work",
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as adze:

        def timed(name: str, **arguments: str) -> float:
            assert adze.stdin and adze.stdout
            start = time.perf_counter()
            print(json.dumps({"name": name, "arguments": {"path": "main.py"} | arguments}), file=adze.stdin, flush=True)
            result = json.loads(adze.stdout.readline())
            assert result["ok"] and (name == "read_file" or ("diagnostics" in result["data"]) == bool(flags)), result
            return (time.perf_counter() - start) * 1000

        timed("read_file")
        return statistics.median(timed("edit_file", old=f"f0({n})", new=f"f0({n + 1})") for n in range(EDITS))


def server_milliseconds(log: Path) -> float:
    """From each change that the server was sent to its next message."""
    entries = [entry for entry in map(json.loads, log.read_text().splitlines()) if entry["type"].startswith("lsp_")]
    changes = [place for place, entry in enumerate(entries) if 'didChange"' in entry["message"]]
    return 1000 * float(
        statistics.median(
            next(later["time"] for later in entries[place:] if '"items"' in later["message"]) - entries[place]["time"]
            for place in changes
        )
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "work").mkdir()
        patient = ("-c", "code.diagnostics=true", "-c", "code.wait_seconds=30")
        plain, checked = edit_milliseconds(folder), edit_milliseconds(folder, *patient)
        edit_milliseconds(folder, *patient, "--debug-log", str(folder / "log"))
        own = server_milliseconds(folder / "log")
    print(
        f"An edit: {plain:.1f} ms; with its errors: {checked:.1f} ms; "
        f"the server's own share: {own:.1f} ms; adze adds {checked - plain - own:.1f} ms"
    )


if __name__ == "__main__":
    main()
