#!/usr/bin/env python3
"""Makes a batch file of a repository's history: each commit whose tests fail before it and pass after it.

    bench/history.py ~/click --into /tmp/click --test 'PYTHONPATH=src python3 -m pytest -q {files}'

The model gets the commit's parent and its message. `verify` puts in the commit's tests and runs them.
"""

import gzip
import re
import shlex
import sys
from pathlib import Path

import evaluation
from evaluation import Task, git, piped

TESTS = r"(^|/)(tests?|spec|__tests__|testdata)/|(^|/)test_|[._-](test|spec)s?\.|Tests?\."
LONGEST_COMMAND = 120_000  # Linux takes 128 KiB as one argument


def task_of(repo: Path, commit: str, is_test: re.Pattern[str], test: str, setup: str) -> Task | None:
    changed = git(repo, "diff-tree", "-r", "-z", "--name-only", f"{commit}~", commit).decode().split("\0")[:-1]
    tests = [name for name in changed if is_test.search(name)]
    others = [name for name in changed if name not in tests]
    if not tests or not others:
        return None

    def applying(names: list[str]) -> str:
        patch = git(repo, "--literal-pathspecs", "diff-tree", "-p", "--binary", f"{commit}~", commit, "--", *names)
        return piped(gzip.compress(patch, mtime=0), "gunzip | git apply --whitespace=nowarn")

    parent = git(repo, "rev-parse", f"{commit}~").decode().strip()
    kept = (
        git(repo, "--literal-pathspecs", "ls-tree", "-z", "--name-only", commit, "--", *tests).decode().split("\0")[:-1]
    )
    # Whatever the model did to these tests is taken back first.
    reset = f'for f in {shlex.join(tests)}; do rm -f "$f"; git restore -s {parent} -- "$f" 2>/dev/null; done'
    verify = f"{reset}\n{applying(tests)} && {{ {test.replace('{files}', shlex.join(kept))}\n}}"
    message = git(repo, "show", "-s", "--format=%B", commit).decode(errors="replace").strip().replace("{{", "{ {")
    keys = {
        "id": commit[:10],
        "repo": str(repo),
        "ref": parent,
        "prompt": f"Make this change:\n\n{message}",
        "verify": verify,
    }
    task = Task(keys | ({"setup": setup} if setup else {}), applying(others))
    return task if len(verify + task.solution) < LONGEST_COMMAND else None


def main() -> int:
    parser = evaluation.parser(__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--test", required=True, help="runs the tests; {files} stands for those of the commit")
    parser.add_argument("--setup", default="", help="prepares a checkout")
    parser.add_argument("--tests", type=re.compile, default=TESTS, help="a pattern for the paths of tests")
    parser.add_argument("--ref", default="HEAD")
    parser.add_argument("--last", type=int, default=100, help="how many commits to look at")
    options = parser.parse_args()
    repo = options.repo.resolve()
    commits = git(repo, "rev-list", "--min-parents=1", "--no-merges", f"-{options.last}", options.ref).decode().split()
    tasks = [task_of(repo, commit, options.tests, options.test, options.setup) for commit in commits]
    return evaluation.finish([task for task in tasks if task], options.into)


if __name__ == "__main__":
    sys.exit(main())
