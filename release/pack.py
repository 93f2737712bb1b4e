"""Packs the static programs: for each processor an archive, a wheel and a Debian package, and one npm package for all.

pack.py WORK OUT PROCESSOR...      the first processor is this machine's own
"""

import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION: str = PROJECT["version"]
# For Debian and for npm.
OTHER_NAMES = {"x86_64": ("amd64", "x64"), "aarch64": ("arm64", "arm64")}
# Files get one fixed time, so that the same programs give the same packages.
TIME = int(os.environ.setdefault("SOURCE_DATE_EPOCH", "1767225600"))
# npm links one name to one file. A shell starts the right program sooner than Node.js would.
LAUNCHER = """#!/bin/sh
launcher=$(readlink -f "$0")
exec "${launcher%/*}/adze-$(uname -m)" "$@"
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def write(path: Path, *lines: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines))


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def write_archive(folder: Path, target: Path) -> None:
    def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", TIME
        return entry

    with gzip.GzipFile(target, "wb", mtime=TIME) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(folder, folder.name, filter=without_owner)


def pack_wheel(tree: Path, processor: str, stage: Path, out: Path) -> None:
    shutil.copytree(ROOT / "python/adze", stage / "adze", ignore=shutil.ignore_patterns("__pycache__"))
    copy(tree / "bin/adze", stage / f"adze-{VERSION}.data/scripts/adze")
    about = stage / f"adze-{VERSION}.dist-info"
    shutil.copytree(tree / "share/doc/adze/licences", about / "licenses")
    fields = ["Metadata-Version: 2.1", "Name: adze", f"Version: {VERSION}", f"Summary: {PROJECT['description']}"]
    fields += ["License: MIT", f"Requires-Python: {PROJECT['requires-python']}"]
    for extra, needs in PROJECT["optional-dependencies"].items():
        fields += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {need}; extra == "{extra}"' for need in needs)]
    write(about / "METADATA", *fields)
    tags = [f"Tag: py3-none-{system}_{processor}" for system in ("manylinux_2_17", "musllinux_1_1")]
    write(about / "WHEEL", "Wheel-Version: 1.0", "Generator: adze", "Root-Is-Purelib: false", *tags)
    run(sys.executable, "-m", "wheel", "pack", stage, "--dest-dir", out)


def pack_deb(tree: Path, processor: str, stage: Path, out: Path) -> None:
    shutil.copytree(tree, stage / "usr")
    kilobytes = sum(path.stat().st_size for path in stage.rglob("*")) // 1024
    write(
        stage / "DEBIAN/control",
        "Package: adze",
        f"Version: {VERSION}",
        f"Architecture: {OTHER_NAMES[processor][0]}",
        "Maintainer: The adze maintainers",
        f"Installed-Size: {kilobytes}",
        "Recommends: ca-certificates, git, bubblewrap, universal-ctags",
        "Suggests: python3, nodejs, ffmpeg, espeak-ng, poppler-utils",
        "Section: devel",
        "Priority: optional",
        f"Description: {PROJECT['description']}",
    )
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", stage, out)


def pack_npm(trees: dict[str, Path], stage: Path, out: Path) -> None:
    for processor, tree in trees.items():
        copy(tree / "bin/adze", stage / f"bin/adze-{processor}")
    shutil.copytree(tree / "share/doc/adze/licences", stage / "licences")
    copy(tree / "share/man/man1/adze.1", stage / "adze.1")
    (stage / "bin/adze").write_text(LAUNCHER)
    (stage / "bin/adze").chmod(0o755)
    about = {"name": "adze", "version": VERSION, "description": PROJECT["description"], "license": "MIT"}
    about |= {"bin": {"adze": "bin/adze"}, "man": "adze.1", "os": ["linux"]}
    write(stage / "package.json", json.dumps(about | {"cpu": [OTHER_NAMES[name][1] for name in trees]}, indent=2))
    write_archive(stage, out / f"adze-{VERSION}.tgz")


def main() -> None:
    work, out, processors = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    os.umask(0o022)
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        trees = {name: Path(scratch) / f"adze-{VERSION}-{name}-linux" for name in processors}
        for processor, tree in trees.items():
            # The program prints its own man page and completions, so those come from the one that runs here.
            run("cmake", "--install", work / processors[0] / "adze", "--component", "program", "--prefix", tree)
            copy(work / processor / "adze/adze", tree / "bin/adze")
            shutil.copytree(work / "sources/licences", tree / "share/doc/adze/licences")
            copy(ROOT / "LICENSE", tree / "share/doc/adze/licences/adze")
            write_archive(tree, out / f"{tree.name}.tar.gz")
            pack_wheel(tree, processor, Path(scratch, "wheel", processor), out)
            pack_deb(tree, processor, Path(scratch, "deb", processor), out)
        pack_npm(trees, Path(scratch, "package"), out)
    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}" for path in sorted(out.iterdir())]
    write(out / "SHA256SUMS", *sums)


if __name__ == "__main__":
    main()
