#!/usr/bin/env python3
"""Writes docs/tools.md from the tools' declarations.

Usage: scripts/tools_manual.py PROGRAM     such as build/dev/adze
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MANUAL = Path(__file__).resolve().parents[1] / "docs/tools.md"

INTRODUCTION = """\
# Tools

<!-- Made by scripts/tools_manual.py from the tools' declarations. Change those, not this page. -->

To look up a tool's arguments, find it here, in the words that the model reads.

A **loaded** tool's schema is sent with every request. A **deferred** one
is only named in `load_tools` until the model loads it, and runs also when it is called without that. Some tools exist
only with a setting, a key, a program or a terminal: `adze tools` lists those that you have, and `adze tools --all` adds
those that a setting turns on or that need a terminal.

Arguments are checked before anything runs, and an unknown name is an error. `null` means absent. A number, boolean,
array or object may come as a string of JSON.
"""

# What tools need in order to be registered, beyond a setting. No tool is called, so none of it has to work.
PROGRAMS = ["bun", "python3"]
VARIABLES = {"BRAVE_API_KEY": "unused"}
FILES = {
    ".agents/skills/example/SKILL.md": "---\nname: example\ndescription: An example.\n---\nNothing.\n",
    ".config/adze/config.toml": '[mcp.servers.example]\ncommand = "example"\n',
}

Schema = dict[str, Any]


def declarations(program: Path) -> list[Schema]:
    """The same on every machine, since the program sees only a scratch home."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for name, text in (FILES | {f"bin/{name}": "" for name in PROGRAMS}).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
            (home / name).chmod(0o700)
        (home / "work").mkdir()
        listing = subprocess.check_output(
            [program.resolve(), "tools", "--all", "--json"],
            cwd=home / "work",
            env=VARIABLES | {"HOME": folder, "PATH": str(home / "bin")},
        )
    tools: list[Schema] = json.loads(listing)
    return tools


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|").replace("\n", " ") for cell in cells) + " |"


def prose(text: str) -> str:
    """Descriptions are plain text, in which a glob is no emphasis."""
    pieces = text.split("`")
    pieces[::2] = (piece.replace("*", r"\*").replace("<", "&lt;") for piece in pieces[::2])
    return "`".join(pieces)


def type_of(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    kind = f"array of {schema['items']['type']}s" if "items" in schema else str(schema["type"])
    least, most = (schema.get(f"{end}imum", schema.get(f"{end}Items")) for end in ("min", "max"))
    if most is None:
        return kind
    return f"{kind}, at most {most}" if least is None else f"{kind}, {least} to {most}"


def argument_rows(schema: Schema, prefix: str = "") -> Iterator[str]:
    required = schema.get("required", [])
    properties = schema.get("properties", {})
    for name in required + [name for name in properties if name not in required]:
        value = properties[name]
        yield row(f"`{prefix}{name}`", type_of(value), "yes" * (name in required), prose(value.get("description", "")))
        yield from argument_rows(value.get("items", value), prefix + name + ("[]." if "items" in value else "."))


def section(tool: Schema) -> str:
    rows = list(argument_rows(tool["parameters"]))
    table = [row("Argument", "Type", "Required", "Notes"), "|---|---|---|---|", *rows] if rows else ["No arguments."]
    return "\n".join([f"## {tool['name']}", "", prose(tool["description"]), "", *table, ""])


def manual(tools: list[Schema]) -> str:
    overview = [row("Tool", "Does", "Tier", "Schema"), "|---|---|---|---|"]
    for tool in tools:
        link = f"[`{tool['name']}`](#{tool['name']})"
        overview.append(row(link, prose(tool["summary"]), tool["tier"], "deferred" if tool["deferred"] else "loaded"))
    return "\n".join([INTRODUCTION, *overview, "", *map(section, tools)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    MANUAL.write_text(manual(declarations(Path(sys.argv[1]))))
