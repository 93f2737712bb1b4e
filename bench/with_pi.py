#!/usr/bin/env python3
"""Gives the items of an evaluation's batch file to pi, for figures to set beside adze's report.

pi asks nothing, so it runs in bubblewrap and can write to a scratch folder only. It can read your files and reach the
network. ADZE_API_KEY gives the key.
"""

import argparse
import json
import os
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import agents
from evaluation import git


def attempt(item: dict[str, str], options: argparse.Namespace, home: Path) -> Counter[str]:
    work, counts, answer = home / "work", Counter[str](), ""
    git(home, "init", "-q", "work")
    git(work, "fetch", "-q", item["repo"], item.get("ref", "HEAD"))
    git(work, "checkout", "-q", "FETCH_HEAD")
    key = os.environ.get("ADZE_API_KEY", "none")
    env = agents.environment(home, key)
    box = [
        "bwrap",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--proc",
        "/proc",
        "--tmpfs",
        "/tmp",
        "--bind",
        str(home),
        str(home),
    ]
    box += ["--unshare-pid", "--cap-drop", "ALL", "--die-with-parent", "--chdir", str(work)]
    subprocess.run([*box, "bash", "-c", item.get("setup", "")], env=env, check=True)
    command = [
        *box,
        *agents.pi(options.pi, home, options.base_url, options.model, key, options.max_output_tokens),
        item["prompt"],
    ]
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as pi:
        assert pi.stdout
        for event in map(json.loads, pi.stdout):
            if event["type"] == "message_end" and (message := event["message"])["role"] == "assistant":
                usage = message["usage"]
                counts.update(steps=1, input_tokens=usage["input"] + usage["cacheRead"], output_tokens=usage["output"])
                answer = "".join(part.get("text", "") for part in message["content"])
            # pi has no limit of its own. Like adze, it gets to run the calls of its last step.
            if event["type"] == "turn_end" and counts["steps"] >= options.max_steps:
                pi.kill()
                break
    verdict = subprocess.run(
        [*box, "bash", "-c", item["verify"]], env=env | {"ADZE_ANSWER": answer}, capture_output=True, check=False
    )
    counts["passed"] = int(verdict.returncode == 0)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    for name in ("--base-url", "--model"):
        parser.add_argument(name, required=True)
    parser.add_argument("--pi", type=Path, required=True)
    parser.add_argument("--only", action="append", metavar="ID")
    parser.add_argument("--max-steps", type=int, default=200)
    parser.add_argument("--max-output-tokens", type=int, default=16384)
    options = parser.parse_args()
    total = Counter[str]()
    for item in tomllib.loads(options.batch.read_text())["item"]:
        if not options.only or item["id"] in options.only:
            with tempfile.TemporaryDirectory() as home:
                counts = attempt(item, options, Path(home))
            print(item["id"], dict(counts), flush=True)
            total.update(counts)
    print("In all:", dict(total))


if __name__ == "__main__":
    main()
