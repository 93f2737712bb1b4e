"""adze's tools without a model."""

import json
import os
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from adze._program import Flag, Folder, Process, arguments
from adze.events import Outcome as ToolResult

__all__ = ["ToolResult", "Tools"]


class Tools:
    """One session of calls, behind adze's policy. Use it in a `with` block, or close it."""

    def __init__(self, workspace: Folder = ".", settings: Mapping[str, Any] | None = None, **flags: Flag) -> None:
        self._process = Process(["tool", *arguments(flags, settings)], workspace, subprocess.PIPE)
        self._turn = threading.Lock()

    def call(self, tool: str, /, **given: Any) -> ToolResult:
        """A call that fails or is refused has `ok` false, and raises nothing."""
        line = json.dumps({"name": tool, "arguments": given}, default=os.fspath).encode() + b"\n"
        pipe = self._process.child.stdin
        assert pipe
        with self._turn:
            with suppress(BrokenPipeError):
                pipe.write(line)
                pipe.flush()
            try:
                result: ToolResult = next(self._process.lines())
            except StopIteration:
                raise self._process.failure() from None
            except KeyboardInterrupt:  # its answer would be taken for that of the next call
                self._process.close()
                raise
        return result

    __call__ = call

    def close(self) -> None:
        assert self._process.child.stdin
        with suppress(BrokenPipeError):
            self._process.child.stdin.close()
        self._process.child.wait()
        self._process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
