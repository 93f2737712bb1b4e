"""Finds the program, and speaks its flags."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

Folder = str | os.PathLike[str]
Flag = bool | int | float | Folder | Sequence[str] | None


class Error(Exception):
    """adze could not start, or ended without an answer."""


def program() -> str:
    """ADZE_PROGRAM, or else the one that was installed with this package, or else the one on the PATH."""
    places = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    found = os.environ.get("ADZE_PROGRAM") or shutil.which("adze", path=places)
    if not found:
        raise Error("The program adze is not on the PATH. Install it, or name it in ADZE_PROGRAM.")
    return found


def toml(value: Any) -> str:
    """JSON is TOML too, but for its tables."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml(key)} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=os.fspath)


def arguments(flags: Mapping[str, Flag], settings: Mapping[str, Any] | None) -> list[str]:
    """Each value is joined to its flag, so that none can be taken for another flag."""
    words = [f"--config={key}={toml(value)}" for key, value in (settings or {}).items()]
    for name, given in flags.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words


class Process:
    """adze, with a JSON object on each line that it prints."""

    def __init__(self, words: list[str], workspace: Folder, stdin: Any) -> None:
        # A pipe that nobody reads would fill up.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        command = [program(), *words, f"--workspace={Path(workspace)}"]
        try:
            self.child = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=self._errors)
        except OSError as error:
            self._errors.close()
            raise Error(f"{command[0]} cannot be started: {error.strerror}.") from error

    def lines(self) -> Iterator[Any]:
        assert self.child.stdout
        return map(json.loads, self.child.stdout)

    def failure(self) -> Error:
        code = self.child.wait()
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 2000, 0))
        return Error(self._errors.read().decode(errors="replace").strip() or f"adze ended with {code}.")

    def close(self) -> None:
        """adze ends all that it has started."""
        if self._errors.closed:
            return
        self.child.terminate()
        with self._errors, suppress(BrokenPipeError), self.child:
            pass
