"""What scripts/release made installs as the manual says, and does its main job outside the checkout."""

import platform
import shlex
import shutil
import subprocess
import sys

import pytest
from certificates import serving_chain
from harness import CHECKOUT, PROGRAM, commands_in
from model_server import ModelServer, Say, call

pytestmark = pytest.mark.packages
DIST = CHECKOUT / "build/dist"
INSTALL = commands_in("docs/install.md")


def documented(word):
    (command,) = [block for block in INSTALL if word in block]
    return command


def fixes_a_file(adze, model, program):
    adze.write("sum.sh", "echo $((1 - 1))\n")
    model.script = [call("read_file", path="sum.sh"), call("edit_file", path="sum.sh", old="-", new="+")]
    model.script += [call("grep", pattern="1 . 1"), call("shell", command=". ./sum.sh"), Say("Fixed.")]
    assert adze.sh(f"{program} {shlex.join(model.flags)} --yolo -p 'Fix it' </dev/null") == "Fixed.\n"
    assert "1 + 1" in model.requests[-1].results[-2] and model.requests[-1].results[-1].startswith("2")
    adze.sh(f"{program} undo --yes")
    return (adze.work / "sum.sh").read_text() == "echo $((1 - 1))\n"


def in_bare_root(adze, *mounts):
    """A root that holds only the static program, a static bash and the test's folder."""
    binds = f"--ro-bind {PROGRAM} /adze --ro-bind /bin/bash-static /bin/bash --bind {adze.folder} {adze.folder}"
    return f"bwrap --dev /dev --proc /proc --tmpfs /tmp {binds} {' '.join(mounts)} --setenv PATH /bin /adze"


@pytest.mark.parametrize("word", ["tar -xf", ".whl", "npm install", "dpkg --install"])
def test_each_package_installs_in_its_one_line(adze, model, word):
    local = adze.home / ".local"
    adze.env |= {"PATH": f"{local}/bin:{local}/usr/bin:{adze.env['PATH']}", "npm_config_prefix": str(local)}
    adze.env |= {"PIP_NO_INDEX": "1", "npm_config_offline": "true"}
    command = documented(word)
    if word == ".whl":
        adze.sh(f"{sys.executable} -m venv {local}")
    if word == "dpkg --install":
        adze.sh(f"mkdir -p {local}/var/lib/dpkg")
        command = command.replace(word, f"dpkg --root {local} --force-not-root --force-bad-path --install")
    adze.sh(f"cd {DIST}\n{documented('sha256sum')}\n{command}")
    assert adze.sh("command -v adze").startswith(str(local)) and fixes_a_file(adze, model, "adze")
    if word == ".whl":
        assert adze.sh('python -c \'import adze; print(adze.Tools(".").call("glob", pattern="*")["text"])\'')
    if word == "tar -xf":
        assert all((local / "share" / name).exists() for name in ("man/man1/adze.1", "doc/adze/licences/curl"))


def test_pip_builds_it_from_a_git_url(adze, model):
    adze.sh(f"{sys.executable} -m venv {adze.home}/venv")
    command = documented("git+file").replace("/path/to/adze", str(CHECKOUT))
    subprocess.run(f". {adze.home}/venv/bin/activate && {command}", shell=True, cwd=adze.work, check=True)
    assert fixes_a_file(adze, model, adze.home / "venv/bin/adze")


def test_it_works_in_a_root_without_libraries(adze, model):
    assert fixes_a_file(adze, model, in_bare_root(adze))


@pytest.mark.parametrize(
    "place",
    [
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    ],
)
def test_it_finds_the_certificates_of_each_distribution(adze, place):
    with ModelServer(serving_chain(adze)) as model:
        without = adze.sh(f"{in_bare_root(adze)} {shlex.join(model.flags)} -p go </dev/null 2>&1 || true")
        assert "Install the package ca-certificates" in without
        assert fixes_a_file(adze, model, in_bare_root(adze, f"--ro-bind {adze.work}/root {place}"))


def test_the_other_processor_runs_under_qemu(adze):
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    (archive,) = DIST.glob(f"*-{other}-linux.tar.gz")
    shutil.unpack_archive(archive, adze.home / "other")
    (program,) = adze.home.glob("other/*/bin/adze")
    adze.env["SSL_CERT_FILE"] = str(adze.work / "root")
    with ModelServer(serving_chain(adze)) as model:
        assert fixes_a_file(adze, model, f"{CHECKOUT}/build/static/sources/qemu-user/usr/bin/qemu-{other} {program}")
