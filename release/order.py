"""Writes a linker script that puts the functions of an ordinary run side by side.

The kernel maps a program in large pieces. With those functions scattered, a run would take in most of the file.
They are found by a run over TLS under qemu, which names each function that it translates.

    order.py QEMU PROGRAM SCRIPT      with bench/ on PYTHONPATH
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import agents
from overhead import make_certificates
from scripted import Reply, serving

REPLIES: list[Reply] = [
    ("read_file", {"path": "file"}),
    ("edit_file", {"path": "file", "old": "one", "new": "two"}),
    ("shell", {"command": "echo $((1 + 1)); cat file"}),
    "Done.",
]


def functions_that_run(qemu: str, program: str, home: Path) -> set[str]:
    work, replies = home / "work", iter(REPLIES)
    subprocess.run(["git", "init", "-q", work], check=True)
    (work / "file").write_text("one\n")
    with serving(lambda *_: next(replies), make_certificates(home)) as (url, _):
        command = [qemu, "-d", "in_asm", program, *agents.adze(url)[1:], "Go."]
        env = agents.environment(home) | {"SSL_CERT_FILE": str(home / "root")}
        run = subprocess.run(command, cwd=work, env=env, input="", capture_output=True, text=True, check=True)
    return set(re.findall(r"^IN: ([\w.]+)$", run.stderr, re.MULTILINE))


def main() -> None:
    qemu, program, script = sys.argv[1:]
    with tempfile.TemporaryDirectory() as home:
        used = functions_that_run(qemu, program, Path(home))
    # A function may have several names, and its section is called after any one of them.
    names_at = defaultdict(set)
    symbols = subprocess.check_output(["nm", program], text=True)
    for address, name in re.findall(r"^(\w+) [tTW] ([\w.]+)$", symbols, re.MULTILINE):
        names_at[address].add(name)
    names = sorted({name for same in names_at.values() if same & used for name in same})
    sections = "".join(f"*(.text.{name})\n" for name in names)
    Path(script).write_text(f"SECTIONS {{ .text.used : {{\n*(.text.startup)\n{sections}}} }} INSERT BEFORE .text;\n")


if __name__ == "__main__":
    main()
