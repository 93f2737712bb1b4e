"""A disk that fails at each call in turn, and one that is full."""

import errno
import itertools
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, SANITIZED, STATIC
from model_server import Say, call

OLD = {"a": "one\n", "b": "two\n", "gone": "three\n"}
NEW = {"a": "ONE\n", "b": "TWO\n", "made": "four\n"}
EDITS = [{"path": name, "old": OLD[name], "new": NEW[name]} for name in "ab"]
TURN = [
    Say(calls=[("read_file", {"path": name}) for name in "ab"]),
    call("edit_file", edits=EDITS),
    call("shell", command="rm gone; echo four > made"),
]


def files(adze):
    return {path.name: path.read_text() for path in adze.work.iterdir() if not path.name.startswith(".adze-")}


@pytest.mark.skipif(SANITIZED or STATIC, reason="a library must be preloaded, and be the first")
@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EIO])
@pytest.mark.parametrize("stage", ["turn", "undo"])
def test_each_call_may_fail(adze, model, tmp_path_factory, stage, error):
    shim, mark = (tmp_path_factory.mktemp("shim") / name for name in ("fail_nth.so", "mark"))
    subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("fail_nth.c")], check=True)
    usual = adze.env
    for nth in itertools.count(1):
        for folder in (adze.home, adze.work):
            shutil.rmtree(folder)
            folder.mkdir()
        for name, text in OLD.items():
            adze.write(name, text)
        failing = usual | {"LD_PRELOAD": str(shim), "FAIL_NTH": str(nth), "FAIL_WITH": str(error)}
        failing |= {"FAIL_UNDER": str(adze.folder), "FAIL_MARK": str(mark)}

        model.script, adze.env = list(TURN), failing if stage == "turn" else usual
        run = adze.ask(model)
        after_turn, adze.env = files(adze), failing
        said = run.err + (adze.run("undo", "--yes").err if stage == "undo" else "")
        adze.env = usual
        if not mark.is_symlink():
            break
        where = f"call {nth}, on {mark.readlink()}: {said}"
        mark.unlink()

        assert run.code in (0, 1, 2) and "internal error" not in said, where
        assert (after_turn["a"] == NEW["a"]) == (after_turn["b"] == NEW["b"]), where
        assert all(text in (OLD.get(name), NEW.get(name)) for name, text in files(adze).items()), where
        if files(adze) != OLD:
            said += adze.run("undo", "--yes").out
        # What could not be saved cannot come back, and that was said before anything changed.
        assert files(adze) == OLD or (stage == "turn" and "undo" in run.err.lower()), f"{where} {said} {files(adze)}"
        if model.requests and adze.run("sessions", "--json").json:
            model.script = []
            assert adze.ask(model, "--continue").result["status"] == "success", where
    assert nth > 10


def test_undo_frees_a_disk_that_the_turn_filled(adze):
    script = f"""mount -t tmpfs -o size=40m t .; cd $PWD; mkdir home work; export HOME=$PWD/home; cd work; echo old > a
        {PROGRAM} tool --yolo shell '{{"command": "echo new > a; head -c 9000000 /dev/urandom > big"}}' >/dev/null
        cat /dev/zero > ../rest || true
        {PROGRAM} undo --yes >&2; ls; cat a"""
    assert adze.sh(shlex.join(["unshare", "-rm", "bash", "-ec", script])) == "a\nold\n"
