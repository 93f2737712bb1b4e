#!/usr/bin/env python3
"""What `adze batch` adds to an item beyond git's own time, and whether its memory grows with the items."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import agents
import evaluation
import scripted


def git_alone(repo: str, home: Path, count: int) -> float:
    """The seconds for the least that an item needs of git: a checkout without later history, and a patch."""
    script = f"""for n in $(seq {count}); do git init -q --template= w; cd w
        git fetch -q --no-auto-maintenance {repo} HEAD; git reset -q --hard FETCH_HEAD
        echo x > new; git add -A; git diff --cached --binary > ../patch; cd ..; rm -rf w; done"""
    started = time.perf_counter()
    subprocess.run(["bash", "-ec", script], cwd=home, env=agents.environment(home), check=True)
    return (time.perf_counter() - started) / count


def batch(repo: str, home: Path, count: int, jobs: int) -> tuple[float, list[int]]:
    """The seconds for an item, and the runner's peak memory in KiB after each."""
    plan = evaluation.write_batch(
        home / "plan.toml", [{"id": f"i{n}", "repo": repo, "prompt": "Go."} for n in range(count)]
    )
    peaks: list[int] = []
    with scripted.serving(
        lambda body, _: "Done." if b'"role":"tool"' in body else ("write_file", {"path": "new", "content": "x"})
    ) as (url, _):
        command = [
            agents.ADZE,
            "batch",
            "run",
            str(plan),
            "--out",
            f"{home}/out{count}",
            f"--jobs={jobs}",
            "--base-url",
            url,
            "-m",
            "scripted",
        ]
        started = time.perf_counter()
        with subprocess.Popen(command, env=agents.environment(home), stdout=subprocess.PIPE) as runner:
            assert runner.stdout
            for _line in runner.stdout:
                peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{runner.pid}/status").read_text()))
        assert runner.returncode == 0
        return (time.perf_counter() - started) / count, peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        repo = evaluation.repository(home / "repo", {f"f{n}": b"text\n" for n in range(20)})
        alone, (each, _) = git_alone(repo, home, 50), batch(repo, home, 50, 1)
        print(f"An item: {each * 1e3:.0f} ms; git alone: {alone * 1e3:.0f} ms; adze adds {(each - alone) * 1e3:.0f} ms")
        _, peaks = batch(repo, home, options.items, 4)
        print(
            f"The runner after a tenth of {options.items} items: {peaks[len(peaks) // 10] / 1024:.1f} MiB; "
            f"at the end: {peaks[-1] / 1024:.1f} MiB"
        )


if __name__ == "__main__":
    main()
