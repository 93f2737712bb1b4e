"""The driver of `pykernel`; interpreter.hpp has the protocol. It runs on the user's Python, 3.8 or later."""

from __future__ import annotations

import ast
import base64
import builtins
import contextlib
import fcntl
import io
import json
import linecache
import os
import signal
import sys
import traceback
import types
import warnings
from typing import Any

MOST_CHARACTERS = 1_000_000
MOST_FIGURES = 8
MOST_PIXELS = 2000


def set_aside(fd: int) -> int:
    """Moves a descriptor to where code does not look for one, and no program inherits it."""
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 100)
    os.close(fd)
    return moved


def shortened(text: str) -> str:
    extra = len(text) - MOST_CHARACTERS
    half = MOST_CHARACTERS // 2
    return f"{text[:half]}\n[{extra} characters dropped]\n{text[-half:]}" if extra > 0 else text


def describe(error: BaseException) -> str:
    """The traceback from the first frame of a cell on."""
    frames = error.__traceback__
    while frames and not frames.tb_frame.f_code.co_filename.startswith("<cell "):
        frames = frames.tb_next
    return shortened("".join(traceback.format_exception(type(error), error, frames)).rstrip())


def png_of(figure: Any) -> str:
    # A tight box keeps labels that stick out, and may so be larger than the figure.
    dpi = min(figure.dpi, MOST_PIXELS / max(figure.get_size_inches()))
    while True:
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=dpi, bbox_inches="tight")
        png = file.getvalue()
        side = max(int.from_bytes(png[at : at + 4], "big") for at in (16, 20))
        if side <= MOST_PIXELS:
            return base64.b64encode(png).decode()
        dpi *= 0.98 * MOST_PIXELS / side


def take_figures(value: object) -> list[str]:
    """Renders and closes the open figures. One that is the cell's value is shown again, though closed."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if not hasattr(pyplot, "get_fignums") or pyplot is None:
        return []
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.close("all")
    if isinstance(value, pyplot.Figure) and value not in figures:
        figures.append(value)
    if len(figures) > MOST_FIGURES:
        print(f"[Only the first {MOST_FIGURES} of {len(figures)} figures are shown.]")
    return [png_of(figure) for figure in figures[:MOST_FIGURES]]


class ModuleWatch:
    """Python keeps an imported module as it was, so a cell would run old code after an edit, without a word."""

    def __init__(self, workspace: str) -> None:
        self.prefix = os.path.join(workspace, "")
        self.count = 0
        self.known: dict[str, tuple[str, object, object]] = {}  # by name: the path, the spec and the file's stamp

    @staticmethod
    def stamp(path: str) -> object:
        try:
            status = os.stat(path)
        except OSError:
            return None
        return (status.st_mtime_ns, status.st_size, status.st_ino)

    def report(self) -> str:
        """Names each change once, and notes the modules that are new."""
        stale = []
        for name, (path, spec, stamp) in list(self.known.items()):
            # A reload gives the module another spec.
            now = (path, getattr(sys.modules.get(name), "__spec__", None), self.stamp(path))
            if now[1] is spec and now[2] != stamp:
                stale.append(path[len(self.prefix) :])
            self.known[name] = now
        if len(sys.modules) != self.count:
            self.count = len(sys.modules)
            for name, module in list(sys.modules.items()):
                # A lazy module would load itself if it were asked for an attribute in the usual way.
                own = object.__getattribute__(module, "__dict__") if issubclass(type(module), types.ModuleType) else {}
                path = str(own.get("__file__"))
                if name not in self.known and path.startswith(self.prefix) and "site-packages" not in path:
                    self.known[name] = (path, own.get("__spec__"), self.stamp(path))
        advice = "The old code still runs: use importlib.reload, or the action reset."
        return f"[{', '.join(stale)} changed on disk after the import. {advice}]\n" if stale else ""


class Kernel:
    def __init__(self) -> None:
        # pickle and dataclasses look for a cell's classes in `__main__`.
        self.own_module = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        self.loop: Any = None
        self.workspace = os.getcwd()
        self.modules = ModuleWatch(self.workspace)
        # A write to this pipe raises SIGINT here. Sent from outside, the signal would end the sandbox around us.
        self.interrupts = set_aside(5)
        pid = os.getpid()
        fcntl.fcntl(self.interrupts, fcntl.F_SETOWN, -pid if os.getpgrp() == pid else pid)
        fcntl.fcntl(self.interrupts, fcntl.F_SETSIG, signal.SIGINT)
        fcntl.fcntl(self.interrupts, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)

    def evaluate(self, tree: ast.Module | ast.Expression, name: str) -> object:
        mode = "exec" if isinstance(tree, ast.Module) else "eval"
        code = compile(tree, name, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        value = eval(code, self.names)
        coroutine_flag = 0x80
        if not code.co_flags & coroutine_flag:
            return value
        import asyncio  # slow to load, and seldom needed

        self.loop = self.loop or asyncio.new_event_loop()
        task = self.loop.create_task(value)
        try:
            return self.loop.run_until_complete(task)
        finally:
            task.cancel()

    def leave_a_deleted_folder(self) -> None:
        try:
            os.getcwd()
        except FileNotFoundError:
            with contextlib.suppress(OSError):
                os.chdir(self.workspace)
                os.write(2, b"[The current folder was deleted, so this runs in the workspace.]\n")

    def execute(self, cell: int, source: str) -> object:
        self.leave_a_deleted_folder()
        name = f"<cell {cell}>"
        linecache.cache[name] = (len(source), None, io.StringIO(source, None).readlines(), name)
        tree = ast.parse(source, name)
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr):
            return self.evaluate(tree, name)
        tree.body.pop()
        self.evaluate(tree, name)
        return self.evaluate(ast.Expression(last.value), name)

    def answer(self, cell: int, source: str) -> dict[str, object]:
        reply: dict[str, object] = {}
        try:
            try:
                signal.signal(signal.SIGINT, signal.default_int_handler)
                # The interrupt may have come before the cell began.
                with contextlib.suppress(BlockingIOError):
                    if b"%d" % cell in os.read(self.interrupts, 4096).split():
                        raise KeyboardInterrupt
                value = self.execute(cell, source)
                if value is not None:
                    self.names["_"] = value
                    reply["value"] = shortened(repr(value))
                reply["images"] = take_figures(value)
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        except BaseException as error:
            reply["error"] = describe(error)
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):  # the code may have put anything there
                stream.flush()
        with contextlib.suppress(Exception):
            os.write(2, os.fsencode(self.modules.report()))
        return reply


def imitate_a_prompt() -> None:
    """As after `source bin/activate` and `python`."""
    os.environ.pop("PYTHONSAFEPATH", None)
    if "" not in sys.path:
        sys.path.insert(0, "")
    if sys.prefix != sys.base_prefix:
        os.environ["VIRTUAL_ENV"] = sys.prefix
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    vars(builtins).update(exit=sys.exit, quit=sys.exit)  # the usual ones close stdin
    warnings.filterwarnings("ignore", ".*(non-interactive|non-GUI backend)")  # from pyplot.show()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    imitate_a_prompt()
    pid = os.getpid()
    kernel = Kernel()
    with open(set_aside(3), "rb") as requests, open(set_aside(4), "wb") as replies:

        def send(reply: dict[str, object]) -> None:
            replies.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
            replies.flush()

        send({})
        for line in requests:
            request = json.loads(line)
            reply = kernel.answer(request["cell"], request["code"])
            if os.getpid() != pid:  # the code forked, and only the parent may answer
                os._exit(1 if "error" in reply else 0)
            send(reply)


main()
