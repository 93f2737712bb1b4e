#!/usr/bin/env python3
"""Makes a batch file of Aider's polyglot exercises, from a checkout of Aider-AI/polyglot-benchmark.

The exercises are Exercism's.
The model gets the instructions and the stub. It sees neither the tests nor the answers in .meta.
"""

import io
import json
import shlex
import sys
import tarfile
from pathlib import Path

import evaluation
from evaluation import Task, piped

# Each also switches on the tests that an exercise starts without. The C++ builds go by their folder's name.
COMMANDS = {
    "cpp": (
        "cp -r . /tmp/{name} && cmake -S /tmp/{name} -B /tmp/built -DEXERCISM_RUN_ALL_TESTS=1 && cmake "
        "--build /tmp/built"
    ),
    "go": "go test ./...",
    "java": "sed -i '/@Disabled/d' $(find src/test -name '*.java') && sh gradlew test",
    "javascript": "sed -i -E 's/\\bx(test|it|describe)\\(/\\1(/' *.spec.js && npm install && npm test",
    "python": "python3 -m unittest *_test.py",
    "rust": "cargo test -- --include-ignored",
}


def unpacking(files: dict[str, bytes]) -> str:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:xz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return piped(data.getvalue(), "tar xJm --no-same-owner")


def task_of(exercise: Path, language: str, into: Path) -> Task:
    listed = json.loads((exercise / ".meta/config.json").read_text())["files"]
    paths = (path.relative_to(exercise) for path in sorted(exercise.rglob("*")) if path.is_file())
    files = {
        str(path): (exercise / path).read_bytes()
        for path in paths
        if path.parts[0] not in (".meta", ".docs", ".approaches", ".articles")
    }
    tests = {name: files.pop(name) for name in listed["test"]}
    answers = {}
    for example in map(Path, listed["example"]):
        fitting = [name for name in listed["solution"] if Path(name).suffix == example.suffix]
        name = f"src/main/java/{example.name}" if language == "java" else fitting[0]
        answers[name] = (exercise / example).read_bytes()
    if (exercise / ".meta/Cargo-example.toml").exists():
        answers["Cargo.toml"] = (exercise / ".meta/Cargo-example.toml").read_bytes()
    pages = (exercise / ".docs" / name for name in ("introduction.md", "instructions.md", "instructions.append.md"))
    prompt = "\n\n".join(page.read_text() for page in pages if page.exists()).replace("{{", "{ {")
    name = f"{language}-{exercise.name}"
    keys = {
        "id": name,
        "repo": evaluation.repository(into / name, files),
        "prompt": (
            f"{prompt}\n\nDo this in {', '.join(listed['solution'])}. Keep the names that are there: tests "
            "will call them."
        ),
        "verify": f"{unpacking(tests)} && {COMMANDS[language].format(name=shlex.quote(exercise.name))}",
    }
    return Task(keys, unpacking(answers))


def main() -> int:
    parser = evaluation.parser(__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--language", action="append", choices=COMMANDS, help="all by default")
    parser.add_argument("--first", type=int, help="how many exercises of each language")
    options = parser.parse_args()
    tasks = [
        task_of(exercise, language, options.into)
        for language in options.language or COMMANDS
        for exercise in sorted((options.checkout / language / "exercises/practice").iterdir())[: options.first]
    ]
    return evaluation.finish(tasks, options.into)


if __name__ == "__main__":
    sys.exit(main())
