#!/usr/bin/env python3
"""What an agent costs beside its model: 20 shell commands in turn, for adze and for the peers that are named.

    unshare -rn sh -c 'ip link set lo up && bench/overhead.py --pi PROGRAM --codex PROGRAM'

With --tls the model has a chain of certificates like those of the large providers, and each agent gets the system's
whole bundle with that chain's root added.

The namespace keeps the peers from the network. Give Codex's own binary, not its Node.js launcher. It needs GNU time.
"""

import argparse
import ssl
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import agents
from scripted import Call, serving

STEPS = 20
SYSTEM_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")
FIGURES = ["ms to the first request", "ms a step", "MB at the peak", "bytes in the first request"]


def make_certificates(folder: Path) -> ssl.SSLContext:
    """A root on P-384, and an intermediate and a server on P-256. The agents get the file `bundle`."""
    signer: list[str] = []
    for name, curve in [("root", "P-384"), ("intermediate", "P-256"), ("server", "P-256")]:
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:{curve} -nodes -subj /CN={name}"
        command += f" -keyout {name}.key -out {name}"
        if name == "server":
            command += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        subprocess.run([*command.split(), *signer], cwd=folder, capture_output=True, check=True)
        signer = ["-CA", name, "-CAkey", f"{name}.key"]
    (folder / "chain").write_text((folder / "server").read_text() + (folder / "intermediate").read_text())
    (folder / "bundle").write_text(SYSTEM_BUNDLE.read_text() + (folder / "root").read_text())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "chain", folder / "server.key")
    return context


def measure(
    command: Callable[[str], list[str]], shell: tuple[str, str], home: Path, tls: ssl.SSLContext | None = None
) -> list[float]:
    def script(body: bytes, _: str) -> Call | str:
        done = body.count(b"ran-42")  # which only a command that really ran prints
        return (shell[0], {shell[1]: f"echo ran-$((40 + 2))-{done}"}) if done < STEPS else "Done."

    env = agents.environment(home)
    if tls:  # Node.js has the usual roots built in
        env |= {"SSL_CERT_FILE": str(home / "bundle"), "NODE_EXTRA_CA_CERTS": str(home / "root")}
    with serving(script, tls) as (url, exchanges):
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(home / "peak"), *command(url), "Go."]
        quiet = subprocess.DEVNULL
        started = time.perf_counter()
        subprocess.run(timed, cwd=home / "work", env=env, stdin=quiet, capture_output=True, check=True)
    assert len(exchanges) == STEPS + 1, len(exchanges)
    step = statistics.median(later.arrived - earlier.answered for earlier, later in pairwise(exchanges))
    peak = int((home / "peak").read_text()) / 1024
    return [(exchanges[0].arrived - started) * 1000, step * 1000, peak, exchanges[0].size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pi", type=Path)
    parser.add_argument("--codex", type=Path)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--tls", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        subprocess.run(["git", "init", "-q", home / "work"], check=True)
        tls = make_certificates(home) if options.tls else None
        runners: dict[str, Callable[[], list[float]]] = {
            "adze": lambda: measure(agents.adze, ("shell", "command"), home, tls)
        }
        if options.pi:
            runners["pi"] = lambda: measure(
                lambda url: agents.pi(options.pi, home, url), ("bash", "command"), home, tls
            )
        if options.codex:
            runners["Codex"] = lambda: measure(
                lambda url: agents.codex(options.codex, url), ("exec_command", "cmd"), home, tls
            )
        # In turns, so that a busy moment hits all alike. The first round warms the caches.
        rounds = [{name: run() for name, run in runners.items()} for _ in range(options.runs + 1)][1:]
    for place, figure in enumerate(FIGURES):
        values = {name: statistics.median(one[name][place] for one in rounds) for name in runners}
        best = min((value for name, value in values.items() if name != "adze"), default=None)
        ratio = f"  adze / best peer: {values['adze'] / best:.2f}" if best else ""
        print(f"{figure:28}" + "".join(f"{name} {value:<10.1f}" for name, value in values.items()) + ratio)


if __name__ == "__main__":
    main()
