#!/usr/bin/env python3
"""Makes a batch file of the small tasks in tasks.toml, or of the bugs in held_out.toml."""

import sys
import tomllib
from pathlib import Path

import evaluation


def main() -> int:
    parser = evaluation.parser(__doc__)
    parser.add_argument("--held-out", action="store_true")
    options = parser.parse_args()
    source = Path(__file__).with_name("held_out.toml" if options.held_out else "tasks.toml")
    tasks = []
    for name, task in tomllib.loads(source.read_text()).items():
        files = {path: text.encode() for path, text in task["files"].items()} | {".gitignore": b"__pycache__\n"}
        keys = {"id": name, "prompt": task["prompt"], "repo": evaluation.repository(options.into / name, files)}
        steps = ["set -e", "export ANSWER=$ADZE_ANSWER", task["check"]]
        if "test" in task:
            keys["check"] = task["test"]
            steps += ["git diff --quiet $(git rev-list --max-parents=0 HEAD) -- 'test*'", task["test"]]
        tasks.append(evaluation.Task(keys | {"verify": "\n".join(steps)}, task["solution"]))
    return evaluation.finish(tasks, options.into)


if __name__ == "__main__":
    sys.exit(main())
