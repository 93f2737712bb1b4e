"""One run of the agent."""

import tempfile
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any

from adze._program import Error, Flag, Folder, Process, arguments
from adze.events import Event, Result


def stream(
    prompt: str, workspace: Folder = ".", settings: Mapping[str, Any] | None = None, **flags: Flag
) -> Generator[Event, None, None]:
    """Yields the events, with the result last. Closing it ends the run.

    Each keyword is one of adze's flags, as in `max_cost=1` or `allow=["edit"]`. The prompt is plain text.
    """
    with tempfile.TemporaryFile() as text:
        text.write(prompt.encode())
        text.seek(0)
        process = Process(["--json", "--print", "-", *arguments(flags, settings)], workspace, text)
    with closing(process):
        for event in process.lines():
            if event["type"] == "session" and event["id"] is None:
                raise Error([*process.lines()][-1]["text"])
            yield event
            if event["type"] == "result":
                process.child.wait()
                return
        raise process.failure()


def run(prompt: str, workspace: Folder = ".", settings: Mapping[str, Any] | None = None, **flags: Flag) -> Result:
    """Gives the result, whose `status` says how the run ended. Raises Error for a run that cannot begin."""
    [result] = (event for event in stream(prompt, workspace, settings, **flags) if event["type"] == "result")
    return result
