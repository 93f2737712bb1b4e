#!/usr/bin/env python3
"""Checks that includes under src/ point down the layers and form no ring, and that system calls stay in src/os."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["base", "os", "core", "workspace rpc", "providers policy session", "extensions", "tools", "app", "hosts"]
RANK = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer.split()}
SYSTEM_HEADER = re.compile(r"(sys|linux|curl|netinet|arpa)/.*|(unistd|fcntl|dirent|poll|spawn|termios|dlfcn|pty)\.h")


def faults(source: Path, text: str) -> Iterator[str]:
    """`source` is relative to src/."""
    own = source.parts[0]
    if own not in RANK:
        if source.name != "main.cpp":
            yield "is in no known layer"
        return
    for quote, header in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', text, re.MULTILINE):
        target = header.split("/")[0]
        if quote == "<":
            if own != "os" and SYSTEM_HEADER.fullmatch(header):
                yield f"includes <{header}>, which belongs in src/os"
        elif target != own and RANK.get(target, len(LAYERS)) >= RANK[own]:
            yield f'includes "{header}", which is not in a lower layer'
        elif own == "tools" and header in ("core/agent.hpp", "core/dispatcher.hpp", "core/gate.hpp"):
            yield f'includes "{header}"; a tool knows only its call context'


def cycle_in(root: Path) -> list[str]:
    """Modules that include each other in a ring, if there are any. A header and its source are one module."""
    uses: dict[str, set[str]] = {}
    for path in root.rglob("*.[ch]pp"):
        module = str(path.relative_to(root).with_suffix(""))
        uses.setdefault(module, set()).update(re.findall(r'^#include "([^"]+)\.hpp"', path.read_text(), re.MULTILINE))
        uses[module].discard(module)
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return [f"these include each other in a ring: {', '.join(error.args[1])}"]
    return []


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "src"
    found = [
        f"src/{path.relative_to(root)} {fault}"
        for path in sorted(root.rglob("*.[ch]pp"))
        for fault in faults(path.relative_to(root), path.read_text())
    ]
    found += cycle_in(root)
    for line in found:
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
