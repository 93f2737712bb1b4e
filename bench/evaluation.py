"""What the scripts that make evaluations share. Each writes a batch file, which `adze batch` runs."""

import argparse
import base64
import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import agents
import scripted


@dataclass
class Task:
    keys: dict[str, str]  # of its [[item]]
    solution: str = field(repr=False)  # a command; it is in no batch file that a model is given


def git(folder: Path, *words: str) -> bytes:
    who = ["-c", "user.name=adze", "-c", "user.email=adze@localhost", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", "-C", folder, *who, *words])


def repository(folder: Path, files: dict[str, bytes]) -> str:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for words in ("init -q", "add -A", "commit -q --allow-empty -m Start"):
        git(folder, *words.split())
    return str(folder.resolve())


def piped(data: bytes, command: str) -> str:
    """A command that carries its own input, so that it needs no file outside the checkout."""
    return f"echo '{base64.b64encode(data).decode()}' | base64 -d | {command}"


def write_batch(file: Path, items: list[dict[str, str]]) -> Path:
    tables = [
        "[[item]]\n" + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in item.items())
        for item in items
    ]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(tables))
    return file


def sound(tasks: list[Task]) -> list[Task]:
    """Those that fail when nothing is done, and pass with their solution. It takes no model."""
    items = []
    for number, task in enumerate(tasks):
        keys = {key: value for key, value in task.keys.items() if key != "check"}
        solved = f'ADZE_ANSWER="$({task.solution}\n)" || exit\n{keys["verify"]}'
        items += [keys | {"id": f"idle-{number}"}, keys | {"id": f"solved-{number}", "verify": solved}]
    with tempfile.TemporaryDirectory() as folder, scripted.serving(lambda *_: "I did nothing.") as (url, _):
        plan = write_batch(Path(folder) / "check.toml", items)
        command = [agents.ADZE, "batch", "run", str(plan), "--out", f"{folder}/out", "--json", "--jobs", "2"]
        lines = subprocess.run(
            [*command, "--base-url", url, "--model", "idle"], stdout=subprocess.PIPE, check=False
        ).stdout
    results = {result["id"]: result for result in map(json.loads, lines.splitlines())}
    kept = []
    for number, task in enumerate(tasks):
        idle, solved = results[f"idle-{number}"], results[f"solved-{number}"]
        if idle["status"] == "failed" and solved["status"] == "unchanged":
            kept.append(task)
        else:
            print(f"Left out {task.keys['id']}: {solved['reason'][-200:] or 'it passes as it is'!r}")
    return kept


def parser(about: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("--into", type=Path, required=True, help="a new folder, which gets batch.toml")
    return made


def finish(tasks: list[Task], into: Path) -> int:
    kept = sound(tasks) if tasks else []
    file = write_batch(into / "batch.toml", [task.keys for task in kept])
    print(f"{len(kept)} of {len(tasks)} tasks are sound. They are in {file}.")
    return 0 if kept else 1
