#!/usr/bin/env python3
"""Gives the small tasks of tasks.toml to adze, and to pi if it is named, with any model that speaks Chat Completions.

    bench/tasks.py --base-url URL --model NAME [--pi PROGRAM] [--keep FOLDER] [TASK...]
    bench/tasks.py --local FILE [--held-out] [--keep FOLDER] [TASK...]
    bench/tasks.py --check

--local has adze serve a GGUF file itself, in auto mode, with each task's test as its --check. --held-out takes the bugs
of held_out.toml instead.

The model's commands run unasked, in bubblewrap: they can write to a scratch folder only, but they can read your files
and reach the network. ADZE_API_KEY gives the key.
--check uses no model: each checker must refuse the untouched task, and accept its solution.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import agents

Task = dict[str, Any]
TASKS: dict[str, Task] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
HELD_OUT: dict[str, Task] = tomllib.loads(Path(__file__).with_name("held_out.toml").read_text())


def lay_out(task: Task, work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    for name, content in task["files"].items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_bytes(content.encode())
    subprocess.run("git init -q && git add -A", shell=True, cwd=work, check=True)


def confined(command: list[str], work: Path) -> list[str]:
    home = str(work.parent)
    mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", home, home]
    limits = ["--unshare-pid", "--cap-drop", "ALL", "--die-with-parent"]
    return ["bwrap", *mounts, *limits, "--setenv", "TMPDIR", home, "--", *command]


def bash(script: str, work: Path, answer: str = "") -> subprocess.CompletedProcess[str]:
    env = {"PATH": os.environ["PATH"], "ANSWER": answer, "PYTHONDONTWRITEBYTECODE": "1"}
    command = confined(["timeout", "20", "bash", "-ec", script], work)
    return subprocess.run(command, cwd=work, env=env, capture_output=True, text=True, check=False)


def is_solved(task: Task, work: Path, answer: str) -> bool:
    tests_stand = "git diff --quiet -- 'test*'" if "test" in task else "true"
    scripts = [tests_stand, task.get("test", "true"), task["check"]]
    return all(bash(script, work, answer).returncode == 0 for script in scripts)


def check_tasks(work: Path) -> int:
    unsound = []
    tasks = TASKS | HELD_OUT
    for name, task in tasks.items():
        lay_out(task, work)
        passes = is_solved(task, work, task["prompt"]) or bash(task.get("test", "false"), work).returncode == 0
        if passes or not is_solved(task, work, bash(task["solution"], work).stdout):
            unsound.append(name)
    print(f"{len(tasks) - len(unsound)} of {len(tasks)} tasks are sound.", *unsound)
    return 1 if unsound else 0


def tally(event: dict[str, Any], counts: Counter[str]) -> str | None:
    """Counts an event of either agent, and gives the answer if it holds one."""
    kind, message = event["type"], event.get("message", {})
    if kind in ("tool_result", "tool_execution_end"):
        # pi counts a command that exits with an error as a failed call, so that goes for both.
        failed = event.get("isError") or event.get("ok") is False or (event.get("data") or {}).get("exit_code")
        counts.update({"calls": 1, "failed calls": int(bool(failed))})
    elif kind == "usage":
        counts.update({"requests": 1, "tokens in": event["input_tokens"], "tokens out": event["output_tokens"]})
    elif kind == "result":
        counts.update({"said success": int(event["status"] == "success")})
        return str(event["text"])
    elif kind == "message_end" and message["role"] == "assistant":
        usage = message["usage"]
        counts.update({"requests": 1, "tokens in": usage["input"] + usage["cacheRead"], "tokens out": usage["output"]})
        return "".join(part.get("text", "") for part in message["content"])
    return None


def attempt(command: list[str], task: Task, home: Path, steps: int, record: Path) -> Counter[str]:
    work, answer, counts = home / "work", "", Counter[str]()
    lay_out(task, work)
    env = agents.environment(home, os.environ.get("ADZE_API_KEY", "none"))
    if "--auto" in command:  # it has its own sandbox then
        command = [*command, task["prompt"], "--check", task["test"]]
    else:
        command = confined([*command, task["prompt"]], work)
    with (
        subprocess.Popen(command, cwd=work, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as agent,
        record.open("wb") as events,
    ):
        assert agent.stdout
        for line in agent.stdout:
            events.write(line)
            answer = tally(json.loads(line), counts) or answer
            if counts["calls"] >= steps:  # pi has no limit of its own
                agent.terminate()
                agent.stdout.read()  # or it would complain of a closed pipe
                answer = ""
                break
    counts["solved"] = int(is_solved(task, work, answer))
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--base-url")
    parser.add_argument("--local", type=Path, metavar="FILE")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--model", default="default")
    parser.add_argument("--pi", type=Path)
    parser.add_argument("--calls", type=int, default=25, help="the most calls for a task")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for adze")
    parser.add_argument("--only", choices=["adze", "pi"], help="runs just this agent")
    parser.add_argument("--keep", type=Path, help="a folder for each run's events")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        if options.check:
            return check_tasks(home / "work")
        tasks = HELD_OUT if options.held_out else TASKS
        tasks = {name: task for name, task in tasks.items() if "test" in task or not options.local}
        names = options.tasks or list(tasks)
        if not (options.base_url or options.local) or set(names) - set(tasks):
            parser.error(f"give --base-url or --local, and tasks among {', '.join(tasks)}")
        commands = {"adze": agents.adze(options.base_url, options.model)}
        if options.local:
            model = ["--provider", "local", "--model", str(options.local.resolve())]
            commands = {"adze": [agents.ADZE, *model, "--auto", "--json", "-p"]}
        commands["adze"][1:1] = [word for setting in options.set for word in ("-c", setting)]
        if options.pi:
            key = os.environ.get("ADZE_API_KEY", "none")
            commands["pi"] = agents.pi(options.pi, home, options.base_url, options.model, key)
        keep = options.keep or home
        keep.mkdir(parents=True, exist_ok=True)
        for agent, command in commands.items():
            if options.only not in (None, agent):
                continue
            total = Counter[str]()
            for name in names:
                counts = attempt(command, tasks[name], home, options.calls, keep / f"{agent}-{name}.jsonl")
                print(f"  {agent} {name}: {dict(counts)}", flush=True)
                total.update(counts)
            print(f"{agent}, {len(names)} tasks: {dict(total)}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
