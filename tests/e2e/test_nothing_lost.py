"""Undo, several adze at once and a small disk lose no byte."""

import fcntl
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PROGRAM, eventually
from model_server import call
from test_undo import store, tree, turn, undo

ONLY = b"the only copy\n"


def lay_out(adze):
    adze.sh(
        "git init -q; echo -e 'data/\n*.local\nbuild/' > .gitignore; echo 1 > kept; mkdir -p data/deep; touch data/x"
    )
    for name in ("data/deep/a", "one.local", "build/app", "../outside", ".git/notes"):
        adze.write(name, ONLY + name.encode())
    adze.sh("sleep 0.1")  # a file of the checkpoint's own clock tick cannot be told from a new one


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ("data/deep/a", "mv data dataset"),
        ("data/deep/a", "mv data/deep/a a; echo more >> a"),
        ("data/deep/a", "cp -r data dataset && rm -r data"),
        ("data/deep/a", "cp data/deep/a a && rm data/deep/a"),
        ("data/deep/a", "tar cf all.tar data && rm -r data"),
        ("one.local", "mv one.local kept"),
        ("one.local", "cp one.local kept; rm one.local"),
        ("one.local", "cat one.local >> kept; rm one.local"),
        ("build/app", "mv build/app app"),
        ("../outside", "mv ../outside ."),
        (".git/notes", "mv .git old"),
    ],
)
@pytest.mark.parametrize("ignored_mib", [0, 1])
def test_undo_keeps_the_last_copy(adze, source, command, ignored_mib):
    lay_out(adze)
    turn(adze, command + "; touch empty", "-c", f"undo.ignored_mib={ignored_mib}")
    said = undo(adze)
    assert ("only copy" in said or (adze.work / source).exists()) and not (adze.work / "empty").exists()
    assert any(ONLY + source.encode() in (content or b"") for _, content in tree(adze.work).values())


@pytest.mark.parametrize(
    "command",
    [
        "cp -rp data dataset",
        "mv kept other; echo 2 >> other",
        "echo 2 >> kept; tar cf t data; tar xf t -C data/.. data/x",
    ],
)
def test_undo_still_removes_what_is_no_last_copy(adze, command):
    lay_out(adze)
    before = tree(adze.work)
    turn(adze, command)
    undo(adze)
    assert tree(adze.work) == before


def test_a_cleaned_build_or_a_tools_own_file_is_no_reason_to_keep_it(adze):
    lay_out(adze)
    turn(adze, "rm -r build; echo 1 > new")
    undo(adze)
    tool = adze.pipe()
    tool.data("shell", command="rm one.local")
    tool.data("write_file", path="written", content="1")
    adze.finish(tool.process)
    undo(adze)
    assert not (adze.work / "new").exists() and not (adze.work / "written").exists()


def test_a_moved_file_stays_when_its_old_name_is_taken_or_its_copy_is_damaged(adze):
    adze.sh("echo a > a; echo b > b; echo d > d")
    turn(adze, "mv b c; mv a b; mv d e")
    adze.write("a", "the user's")
    (copy,) = (file for file in (store(adze) / "contents").iterdir() if file.read_text() == "d\n")
    copy.write_text("x\n")
    adze.run("undo", "--yes")
    assert adze.sh("cat a b c e") == "the user'sa\nb\nd\n"


@pytest.mark.parametrize("way", ["append", "edit", "linked"])
def test_several_adze_lose_no_change_that_they_report(adze, way):
    adze.sh("echo end > a; mkdir other")
    if way == "linked":
        adze.sh("ln a other/a")

    def change(number):
        tool, done = adze.pipe("-c", "undo.enabled=false"), []
        path = "other/a" if way == "linked" and number % 2 else "a"
        for line in (f"{number}-{n}\n" for n in range(30)):
            if way == "append":
                result = tool("write_file", path=path, content=line, mode="append")
            else:
                tool("read_file", path=path)
                result = tool("edit_file", path=path, old="end\n", new=line + "end\n")
            assert result["ok"] or way != "append"
            done += [line.strip()] * result["ok"]
        return done

    with ThreadPoolExecutor(4) as pool:
        done = [line for lines in pool.map(change, range(4)) for line in lines]
    assert done and sorted((adze.work / "a").read_text().split()) == sorted([*done, "end"])


def test_an_append_goes_in_place_and_hides_no_change_of_others(adze):
    path, tool = adze.write("log", "1\r\n"), adze.pipe()
    with path.open("ab", buffering=0) as program:
        tool.data("edit_file", edits=[{"path": "log", "append": "2\n"}])
        program.write(b"3\r\n")
        tool.data("write_file", path="log", content="4\n", mode="append")
    assert path.read_bytes() == b"1\r\n2\r\n3\r\n4\r\n"
    assert tool("write_file", path="log", content="")["error"] == "stale"


def on_a_small_disk(adze, script):
    """The home folder and the workspace share 16 MiB."""
    setup = f"mount -t tmpfs -o size=16m t {adze.work}; cd {adze.work}; mkdir home work; export HOME=$PWD/home; cd work"
    helper = f'tool() {{ {shlex.quote(PROGRAM)} tool --yolo "$@"; }}'
    command = ["unshare", "-rm", "bash", "-ec", f"{setup}\n{helper}\n{script}"]
    return subprocess.run(command, env=adze.env, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("when", ["before", "during"])
def test_checkpoints_leave_room_and_say_so(adze, when):
    fill = "for n in $(seq 90); do head -c 100000 /dev/urandom > $n; done"
    done = on_a_small_disk(
        adze,
        f"""echo old > small; {fill if when == "before" else ""}
        tool shell '{{"command": "{fill if when == "during" else "touch x"}; echo new > small"}}' > /dev/null
        df -k --output=avail . | tail -1; {PROGRAM} undo --yes > /dev/null; cat small""",
    )
    free, small = done.stdout.split()
    assert int(free) > 3500 and small == "old" and "Saving stopped" in done.stderr


def test_an_append_that_does_not_fit_is_cut_back(adze):
    done = on_a_small_disk(
        adze,
        """echo start > log; head -c 16700000 /dev/zero > full
        tool --no-session -c undo.enabled=false write_file \
          "{\\"path\\": \\"log\\", \\"mode\\": \\"append\\", \\"content\\": \\"$(seq -s x 20000)\\"}" >&2 || cat log""",
    )
    assert done.stdout == "start\n" and "No space" in done.stderr


def steps(adze, model, *commands):
    model.script = [call("shell", command=each) if isinstance(each, str) else each for each in commands]
    assert adze.ask(model, "--yolo", "-c", "tools.fs_admin=true", "-c", "undo.ignored_mib=0").code == 0


@pytest.mark.parametrize("second", ["mv outside other", "mkdir d; mv outside d", "tar cf t outside; rm outside"])
def test_a_file_that_was_moved_in_stays_under_any_later_name(adze, model, second):
    lay_out(adze)
    steps(adze, model, "mv ../outside .", second)
    assert "only copy" in undo(adze)
    assert any(ONLY + b"../outside" in (content or b"") for _, content in tree(adze.work).values())


@pytest.mark.parametrize(
    ("turns", "undos"),
    [
        ([["mv one.local two.local", "gzip -c two.local > a.gz; rm two.local"]], [[]]),
        ([["gzip -c one.local > a.gz; : > one.local"]], [[]]),
        ([["gzip -c one.local > b.gz; rm one.local", call("rename_file", **{"from": "b.gz", "to": "a.gz"})]], [[]]),
        ([["gzip -c one.local > a.gz", "rm one.local; touch e"]], [["--step"], ["--step"]]),
        ([["gzip -c one.local > a.gz; rm one.local"]], [["a.gz"]]),
        ([["gzip -c one.local > a.gz"], ["rm one.local; touch e"]], [[], []]),
        ([["gzip -c one.local > a.gz"], ["rm one.local; touch e"]], [["--to", "1"]]),
    ],
)
def test_the_archive_of_an_unsaved_file_stays_whenever_its_source_went(adze, model, turns, undos):
    lay_out(adze)
    for commands in turns:
        steps(adze, model, *commands)
    said = [adze.run("undo", "--yes", *flags).out for flags in undos]
    assert "only copy" in said[-1] and adze.sh("gzip -dc a.gz").encode() == ONLY + b"one.local"


@pytest.mark.parametrize(
    ("tool", "arguments"), [("rename_file", {"from": "a", "to": "b"}), ("delete_file", {"path": "a"})]
)
def test_a_file_is_not_taken_away_while_another_adze_changes_its_folder(adze, tool, arguments):
    file, folder = adze.write("a", "1"), os.open(adze.work, os.O_RDONLY)
    tools = adze.pipe("-c", "tools.fs_admin=true")
    fcntl.flock(folder, fcntl.LOCK_EX)
    tools.process.stdin.write(json.dumps({"name": tool, "arguments": arguments}).encode() + b"\n")
    tools.process.stdin.flush()
    adze.sh("sleep 0.3")
    assert file.exists()
    os.close(folder)
    eventually(lambda: not file.exists())
