"""Runs adze, a coding agent, from Python. See docs/python.md."""

from adze._program import Error, program
from adze._runs import run, stream
from adze._tools import ToolResult, Tools
from adze.events import Event, Result

__all__ = ["Error", "Event", "Result", "ToolResult", "Tools", "program", "run", "stream"]
