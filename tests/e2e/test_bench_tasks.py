"""The scripts that make evaluations keep the tasks that tell a solution from doing nothing."""

import subprocess
import sys
import tomllib

import pytest
from harness import CHECKOUT, PROGRAM

pytestmark = pytest.mark.bulk


def make(adze, script, *arguments):
    command = [sys.executable, "-B", CHECKOUT / "bench" / script, "--into", adze.folder / "made", *arguments]
    said = subprocess.check_output(command, env=adze.env | {"ADZE": PROGRAM}, text=True)
    return said, tomllib.loads((adze.folder / "made/batch.toml").read_text())["item"]


def test_each_small_task_is_sound(adze):
    assert "22 of 22" in make(adze, "tasks.py")[0]


def test_each_held_out_bug_is_sound(adze):
    assert "10 of 10" in make(adze, "tasks.py", "--held-out")[0]


def test_history_gives_the_commits_whose_tests_tell(adze):
    adze.sh(
        """git init -q; step() { echo "$2" > code; echo "$3" > "test_$1.sh"; git add -A; git commit -qm "Step $1"; }
        step a 1 true; step b 2 'grep 2 code'; step c 3 true; step d 4 false"""
    )
    said, [item] = make(adze, "history.py", adze.work, "--test", "sh {files}")
    assert (
        "1 of 3" in said
        and item["prompt"].endswith("Step b")
        and item["ref"] == adze.sh("git rev-parse HEAD~3").strip()
    )


def test_an_exercise_comes_without_its_answer_and_its_tests(adze):
    files = {
        ".meta/config.json": (
            '{"files": {"solution": ["one.py"], "test": ["one_test.py"], "example": [".meta/example.py"]}}'
        ),
        ".meta/example.py": "ONE = 1",
        ".docs/instructions.md": "Define ONE.",
        "one.py": "",
        "one_test.py": "import unittest, one\nclass T(unittest.TestCase):\n  def test(self): assert one.ONE",
    }
    for name, text in files.items():
        adze.write(f"python/exercises/practice/one/{name}", text)
    _, [item] = make(adze, "polyglot.py", adze.work, "--language", "python")
    assert adze.sh(f"git -C {item['repo']} ls-files") == "one.py\n"
