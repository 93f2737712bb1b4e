"""Runs the built program with a home and a workspace of its own."""

import json
import os
import re
import select
import subprocess
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("ADZE", str(CHECKOUT / "build/release/adze"))
SANITIZED = b"san_init" in Path(PROGRAM).read_bytes()  # it then holds on to freed memory, and maps a great deal
STATIC = b"/ld-linux" not in Path(PROGRAM).read_bytes()[:4096]
PATIENCE = 90  # seconds: only a hang takes this long, even under a sanitizer on a busy machine


def eventually(check):
    """Waits until `check()` is true, and gives its value."""
    give_up = time.monotonic() + PATIENCE / 2
    while time.monotonic() < give_up:
        if value := check():
            return value
        time.sleep(0.01)
    raise AssertionError("it never happened")


def commands_in(page):
    """The blocks of shell commands on a page of the manual."""
    return re.findall(r"```sh\n(.*?)```", (CHECKOUT / page).read_text(), re.S)


def is_running(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def peak_megabytes(tool):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{tool.process.pid}/status").read_text())[1]) / 1024


class Outcome:
    """A finished run."""

    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out.decode(), err.decode()
        assert "Sanitizer" not in self.err and "runtime error:" not in self.err, self.err

    @property
    def json(self):
        return json.loads(self.out)

    def events(self, kind=None):
        events = [json.loads(line) for line in self.out.split("\n") if line]
        return [event for event in events if kind in (None, event["type"])]

    @property
    def result(self):
        last = self.events()[-1]
        assert last["type"] == "result"
        return last


class ToolPipe:
    """One `adze tool` process. Calling it gives a tool's result."""

    def __init__(self, process):
        self.process = process

    def send(self, line):
        self.process.stdin.write(line)
        self.process.stdin.flush()
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no answer"
        return json.loads(self.process.stdout.readline())

    def __call__(self, tool, /, **arguments):
        return self.send(json.dumps({"name": tool, "arguments": arguments}).encode() + b"\n")

    def data(self, tool, /, **arguments):
        result = self(tool, **arguments)
        assert result["ok"], result
        return result["data"]


class Adze:
    def __init__(self, folder):
        self.folder, self.home, self.work = folder, folder / "home", folder / "work"
        self.home.mkdir()
        self.work.mkdir()
        self.env = {name: value for name, value in os.environ.items() if name == "PATH" or "SAN_OPTIONS" in name}
        self.env |= {"HOME": str(self.home), "LANG": "C.UTF-8"}
        self.started = []

    def write(self, name, content=""):
        """`name` is relative to the workspace, or a path."""
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def settings(self, toml):
        return self.write(self.home / ".config/adze/config.toml", toml)

    def sh(self, command):
        who = {f"GIT_{role}_{part}": "t@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        return subprocess.check_output(["bash", "-ec", command], cwd=self.work, env=self.env | who, text=True)

    def start(self, *arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([PROGRAM, *map(str, arguments)], cwd=self.work, env=self.env, **streams | options)
        self.started.append(process)
        return process

    @staticmethod
    def finish(process, stdin=None):
        out, err = process.communicate(stdin, timeout=PATIENCE)
        return Outcome(process.returncode, out or b"", err or b"")

    def run(self, *arguments, stdin=b"", **options):
        return self.finish(self.start(*arguments, stdin=subprocess.PIPE, **options), stdin)

    def ask(self, model, *flags, prompt="go", stdin=b""):
        """A headless run with events, in yolo mode unless the flags name another."""
        return self.run(*model.flags, "--yolo", "--json", "-p", prompt, *flags, stdin=stdin)

    def pipe(self, *flags):
        """In yolo mode unless the flags name another."""
        return ToolPipe(self.start("tool", "--yolo", *flags, stdin=subprocess.PIPE, stderr=None))

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
            for stream in (process.stdin, process.stdout, process.stderr):
                if stream:
                    stream.close()
