"""The driver that `adze batch run --ray` starts. Ray places the items, and repeats those whose node is lost."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import ray

from adze import program

Files = dict[str, bytes]
FILES = ("change.patch", "events.jsonl", "result.json")


def run_item(order: dict[str, Any], flags: list[str]) -> tuple[Files, str]:
    """Runs on a node. The files travel through Ray, so no disk is shared."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "item"
        command = [program(), "batch", "item", "--out", str(out), *flags]
        # The item ends when its standard input does, so it cannot outlive a worker that is killed.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as item:
            assert item.stdin and item.stderr
            print(json.dumps(order | {"ends_with_input": True}), file=item.stdin, flush=True)
            words = item.stderr.read()[-2000:]
            code = item.wait()
        if code == 0:
            return {name: (out / name).read_bytes() for name in FILES}, ""
        return {}, "" if code == 3 else f"Its process ended with {code}. {words}"


def drive(task: dict[str, Any], orders: Iterator[tuple[int, str]], news: TextIO) -> None:
    remote = ray.remote(num_cpus=1, max_retries=3)(run_item)
    running: dict[Any, int] = {}
    budget = task["budget"]
    while True:
        # Ray's own pattern for bounding the tasks that wait, which also lets the cluster grow meanwhile.
        room = (task["jobs"] or 2 * int(ray.cluster_resources().get("CPU", 0)) + 1) - len(running)
        for index, line in itertools.islice(orders, max(room, 0) if budget is None or budget > 0 else 0):
            running[remote.remote(json.loads(line) | {"budget": budget}, task["flags"])] = index
        if not running:
            return
        [done], _ = ray.wait(list(running))
        index = running.pop(done)
        try:
            files, last_words = ray.get(done)
        except ray.exceptions.RayError as error:
            files, last_words = {}, f"Ray could not run it: {str(error)[-2000:]}"
        if not files and not last_words:  # it used up the budget
            budget = 0
            continue
        folder = Path(task["staging"]) / str(index)
        folder.mkdir(mode=0o700)
        for name in FILES if files else ():
            (folder / name).write_bytes(files[name])
        if files and budget is not None:
            budget -= json.loads(files["result.json"])["usage"].get("cost_usd", 0)
        print(json.dumps({"index": index, "last_words": last_words}), file=news, flush=True)


def main() -> None:
    task = json.loads(sys.stdin.readline())
    os.set_inheritable(3, False)
    ray.init(address=task["address"], logging_level="WARNING", log_to_driver=False)
    with open(3, "w") as news:
        drive(task, enumerate(sys.stdin), news)


if __name__ == "__main__":
    main()
