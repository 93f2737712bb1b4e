#!/usr/bin/env python3
"""What a sandboxed command costs in a small repository, beside Codex's sandboxed one.

    unshare -rn sh -c 'ip link set lo up && bench/sandbox.py --codex PROGRAM'

The namespace keeps the peer from the network. Give Codex's own binary, not its Node.js launcher.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import agents
from overhead import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--codex", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    def adze(url: str) -> list[str]:
        return [*agents.adze(url)[:-1], "--sandbox", "workspace", "-c", "sandbox.git=true", "--ask-hosts", "-p"]

    def codex(url: str) -> list[str]:
        return [word.replace("danger-full-access", "workspace-write") for word in agents.codex(options.codex, url)]

    with tempfile.TemporaryDirectory(dir=Path.home()) as folder:
        home = Path(folder)
        subprocess.run(["git", "init", "-q", home / "work"], check=True)
        rounds = [
            (measure(adze, ("shell", "command"), home)[1], measure(codex, ("exec_command", "cmd"), home)[1])
            for _ in range(options.runs)
        ]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"ms a sandboxed step: adze {ours:.1f}, Codex {theirs:.1f}; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
