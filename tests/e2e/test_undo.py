"""Checkpoints and `adze undo`, as a user meets them."""

import json
import os
import random
import shlex
import stat
import time

import pytest
from harness import eventually
from model_server import Say, call


def tree(folder):
    """Each path with its type, mode and content."""
    found = {}
    for parent, folders, files in os.walk(os.fsencode(folder)):
        for path in (os.path.join(parent, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, os.fsencode(folder))] = (oct(mode), content)
    return found


def turn(adze, command, *flags):
    done = adze.run("tool", "--yolo", *flags, "shell", json.dumps({"command": command}))
    assert done.json["data"]["exit_code"] == 0, done.out
    return done


def undo(adze, *flags):
    done = adze.run("undo", "--yes", *flags)
    assert done.code == 0, done.out + done.err
    return done.out


def turns(adze):
    return adze.run("undo", "--list", "--json").json


def store(adze):
    (folder,) = (adze.home / ".local/share/adze/checkpoints/v1").iterdir()
    return folder


def kill(process):
    process.kill()
    process.wait()


def test_a_turn_of_the_model_is_undone_whole_and_git_is_untouched(adze, model):
    adze.write("run.sh", "one\r\n").chmod(0o751)
    adze.sh("git init -q; git add .; git commit -qm first; echo mine > notes; mkdir empty")
    before = tree(adze.work)
    model.script = [call("shell", command="rm run.sh; rmdir empty"), call("shell", command="echo x | tee notes new")]
    session = adze.ask(model, prompt="tidy up").events("session")[0]["id"]
    after = tree(adze.work)
    (listed,) = turns(adze)
    assert (listed["title"], listed["session"], listed["paths"], listed["state"]) == ("tidy up", session, 4, "done")
    text = undo(adze)
    assert all(line in text for line in ("restore  run.sh", "restore  empty/", "revert   notes", "delete   new"))
    assert tree(adze.work) == before and turns(adze)[0]["state"] == "undone"
    undo(adze, "--redo")
    assert tree(adze.work) == after and turns(adze)[0]["state"] == "done"


def test_a_turn_that_only_talks_stores_nothing(adze, model):
    model.script = [Say("hello")]
    adze.ask(model)
    done = adze.run("undo", "--yes")
    assert (done.code, turns(adze)) == (1, []) and "nothing to undo" in done.err
    assert not (adze.home / ".local/share/adze/checkpoints").exists()


def test_without_agreement_it_only_lists(adze):
    turn(adze, "echo x > new")
    done = adze.run("undo")
    assert done.code == 1 and "delete   new" in done.out and "--yes" in done.err and (adze.work / "new").exists()


@pytest.mark.parametrize("flags", [["--to", "soon"], ["--redo", "--list"], ["--to", "1", "--redo"], ["3"]])
def test_bad_usage(adze, flags):
    assert adze.run("undo", *flags).code == 2


def test_undo_steps_back_and_redo_forward(adze):
    states = [tree(adze.work)]
    for command in ("echo 1 > a", "echo 2 > a; mkdir d; echo b > d/b", "mv d e; rm a"):
        turn(adze, command)
        turn(adze, "touch -c a")  # changes nothing, and is passed over
        states.append(tree(adze.work))
    for state in states[2::-1]:
        undo(adze)
        assert tree(adze.work) == state
    for state in states[1:]:
        undo(adze, "--redo")
        assert tree(adze.work) == state
    assert "no undo" in adze.run("undo", "--redo", "--yes").err
    assert "no turn 99" in adze.run("undo", "--to", "99", "--yes").err
    undo(adze, "--to", turns(adze)[1]["id"])
    assert tree(adze.work) == states[1]
    undo(adze, "--redo")
    assert tree(adze.work) == states[3]


def test_what_the_user_did_since_stays(adze):
    adze.sh("echo 1 | tee a b")
    turn(adze, "echo 2 | tee a b; mkdir d; touch d/new")
    adze.sh("echo mine | tee b d/mine")
    text = undo(adze)
    assert "b (changed afterwards)" in text and "d (it holds other files)" in text
    assert adze.sh("cat a b d/*; ls d") == "1\nmine\nmine\nmine\n"


def test_going_far_back_keeps_an_edit_between_two_turns(adze):
    turn(adze, "echo 1 > a")
    adze.write("a", "mine\n")
    turn(adze, "echo 2 > a")
    assert "a (changed afterwards)" in undo(adze, "--to", turns(adze)[-1]["id"])
    assert adze.sh("cat a") == "mine\n"


def test_a_change_of_the_ignore_rules_deletes_and_loses_nothing(adze):
    adze.sh("echo -e 'build/\n*.key' > .gitignore; mkdir build; echo 1 | tee build/out a.key gone.key notes")
    turn(adze, "echo notes > .gitignore; echo 2 > notes; rm gone.key")
    assert "restore  gone.key" in undo(adze)
    assert adze.sh("cat build/out a.key notes .gitignore") == "1\n1\n1\nbuild/\n*.key\n"


def test_nested_repositories_and_odd_names(adze):
    adze.sh("git init -q inner; echo 1 | tee inner/a $'new\\nline' $'\\xff' ./-rf ' '")
    before = tree(adze.work)
    turn(adze, "rm inner/a $'new\\nline' $'\\xff' ./-rf ' '")
    assert "new\\nline" in undo(adze)
    assert tree(adze.work) == before


def test_a_large_file_is_named_and_goes_back_to_its_name(adze):
    adze.sh("truncate -s 51M big")
    assert "big" in turn(adze, "mv big moved").err
    undo(adze)
    assert adze.sh("stat -c '%n %s' *") == f"big {51 << 20}\n"
    turn(adze, "mv big moved; echo more >> moved")
    assert "moved (larger than 50" in undo(adze) and adze.sh("ls") == "moved\n"


def test_a_change_that_keeps_size_and_time_is_seen(adze):
    adze.sh("echo 1 > a; touch -d 2020-01-01 a")
    time.sleep(0.05)
    turn(adze, "echo x > other")
    turn(adze, "echo 2 > a; touch -d 2020-01-01 a")
    undo(adze)
    assert adze.sh("cat a") == "1\n"


def test_no_link_leads_a_restore_outside(adze):
    outside = adze.write(adze.folder / "outside/a", "2\n").parent
    untouched = tree(outside)
    adze.sh("mkdir d e; echo 1 | tee d/a d/b e/a hard")
    turn(adze, "echo 2 | tee d/a hard; rm -r d/b e; ln -s ../outside e")
    adze.sh("rm -r d; ln -s ../outside d; ln -f ../outside/a hard")
    assert "d/b (its folder is gone)" in undo(adze)
    assert tree(outside) == untouched
    assert adze.sh("cat e/a hard") == "1\n1\n" and not (adze.work / "e").is_symlink()


def test_read_only_folders(adze):
    adze.sh("mkdir -p d/e; echo 1 > d/e/a; chmod 500 d/e d")
    before = tree(adze.work)
    turn(adze, "chmod -R u+w d; rm -r d/e; mkdir d/f; touch d/f/b; chmod 555 d/f; chmod 500 d")
    after = tree(adze.work)
    undo(adze)
    assert tree(adze.work) == before
    undo(adze, "--redo")
    assert tree(adze.work) == after


def test_the_home_folder_as_the_workspace(adze):
    adze.work = adze.home
    adze.write("notes", "1\n")
    turn(adze, "echo 2 > notes")
    turn(adze, "echo 3 > notes")
    assert [listed["paths"] for listed in turns(adze)] == [1, 1]
    undo(adze, "--to", "1")
    assert adze.sh("cat notes") == "1\n"


def test_the_store_is_private(adze):
    adze.write("secret", "1").chmod(0o644)
    turn(adze, "rm secret")
    assert all(path.stat().st_mode & 0o077 == 0 for path in [store(adze), *store(adze).rglob("*")])


def test_a_damaged_copy_is_never_written_back(adze):
    adze.sh("echo first > a; echo other > b")
    turn(adze, "echo 2 | tee a b")
    (copy,) = (path for path in store(adze).glob("contents/*") if path.read_text() == "first\n")
    copy.write_text("wrong\n")
    done = adze.run("undo", "--yes")
    assert done.code == 1 and "a (Its saved copy is missing or damaged)" in done.out
    assert adze.sh("cat a b; ls -A") == "2\nother\na\nb\n"


def test_commands_run_when_nothing_can_be_saved(adze):
    adze.write(adze.home / ".local/share/adze/checkpoints", "in the way")
    assert "cannot be undone" in turn(adze, "touch a").err
    assert turn(adze, "touch b", "-c", "undo.enabled=false").err == ""


def test_a_turn_that_still_runs(adze):
    pipe = adze.pipe()
    pipe.data("shell", command="echo 1 > a")
    assert turns(adze)[0]["state"] == "running"
    undo(adze)
    assert tree(adze.work) == {}
    pipe.data("shell", command="echo 1 > b")
    adze.finish(pipe.process)
    assert "delete   b" in undo(adze) and tree(adze.work) == {}


def test_several_at_once(adze):
    started = [adze.start("tool", "--yolo", "shell", json.dumps({"command": f"echo {n} > {n}"})) for n in range(6)]
    assert [(done.code, done.err) for done in map(adze.finish, started)] == [(0, "")] * 6
    assert len(turns(adze)) == 6
    undo(adze, "--to", turns(adze)[-1]["id"])
    assert tree(adze.work) == {}


def test_turns_side_by_side_that_saw_half_of_each_others_work(adze):
    writer, early, late = adze.pipe(), adze.pipe(), adze.pipe()
    writer.data("shell", command="touch other")
    early.data("shell", command="touch early")
    writer.data("shell", command="echo half > a")
    late.data("shell", command="touch late")
    writer.data("shell", command="echo more >> a")
    adze.finish(late.process)
    writer.data("shell", command="echo whole >> a")
    adze.finish(writer.process)
    adze.finish(early.process)
    assert "Left alone" not in undo(adze, "--to", turns(adze)[-1]["id"])
    assert tree(adze.work) == {}


def test_a_kill_between_calls_does_not_blame_the_turn_for_later_work(adze):
    adze.sh("echo 1 | tee a b")
    pipe = adze.pipe()
    pipe.data("shell", command="echo 2 > a; touch new")
    kill(pipe.process)
    time.sleep(0.05)
    adze.sh("echo mine | tee b c")
    assert "killed" in undo(adze)
    assert adze.sh("cat a b c; ls") == "1\nmine\nmine\na\nb\nc\n"


def test_a_kill_within_a_command_is_recorded_by_the_next_turn(adze):
    adze.write("a", "1\n")
    process = adze.start("tool", "--yolo", "shell", json.dumps({"command": "rm a; touch b; sleep 60"}))
    eventually((adze.work / "b").exists)
    kill(process)
    turn(adze, "echo 3 > a")
    assert [listed["state"] for listed in turns(adze)] == ["done", "killed"]
    undo(adze)
    assert adze.sh("ls") == "b\n"
    undo(adze)
    assert adze.sh("cat a; ls") == "1\na\n"


def many_files(adze):
    for n in range(150):
        adze.write(f"d{n % 10}/f{n}", str(n) * 1000)
    return tree(adze.work)


def test_a_kill_within_a_checkpoint_loses_nothing(adze):
    before = many_files(adze)
    copies = adze.home / ".local/share/adze/checkpoints/v1"
    for count in (1, 40, 100):
        process = adze.start("tool", "--yolo", "shell", json.dumps({"command": "sleep 60; touch never"}))
        while process.poll() is None and len(list(copies.glob("*/contents/*"))) < count:
            pass
        kill(process)
    turn(adze, "rm -r d*")
    undo(adze)
    assert tree(adze.work) == before and len(turns(adze)) == 1


@pytest.mark.parametrize("then", ["undo", "redo"])
@pytest.mark.parametrize("sign", ["d9", "d0/f0", "d5/f5"])
def test_a_kill_within_an_undo_loses_nothing(adze, sign, then):
    before = many_files(adze)
    turn(adze, "rm -r d*; echo file > d9; echo new > new")
    after = tree(adze.work)
    process = adze.start("undo", "--yes")
    while process.poll() is None and (adze.work / sign).is_file() == (sign == "d9"):
        pass
    kill(process)
    if then == "redo":
        undo(adze, "--redo")
    elif turns(adze)[0]["state"] != "undone":
        undo(adze)
    assert tree(adze.work) == (after if then == "redo" else before)


def random_command(dice):
    def path():
        return "/".join(dice.choice(["a", "b", "c", "a.b"]) for _ in range(dice.choice([1, 1, 2, 2, 3])))

    one, other = path(), path()
    text = shlex.quote(dice.choice(["", "x", "y", "one\\r\\ntwo", "\\0\\377", "%70000s"]))
    return dice.choice(
        [
            f"mkdir -p $(dirname {one}); printf {text} > {one}",
            f"printf {text} >> {one}",
            f"mkdir -p {one}",
            f"rm -rf {one}",
            f"mv -T {one} {other}",
            f"rm -rf {other}; cp -aT {one} {other}",
            f"chmod {dice.choice(['700', '755', '1777', '2750'])} {one}",
            f"test -f {one} && chmod {dice.choice(['400', '644', '4755'])} {one}",
            f"ln -sfT {other} {one}",
            f"ln -fT {other} {one}",
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_after_any_changes_undo_and_redo_give_the_exact_trees(adze, seed):
    dice = random.Random(seed)
    adze.sh("set +e; exec 2>/dev/null;" + ";".join(random_command(dice) for _ in range(25)) + "; true")
    states = [tree(adze.work)]
    for _ in range(3):
        pipe = adze.pipe()
        for _ in range(10):
            pipe("shell", command=random_command(dice))
        adze.finish(pipe.process)
        if tree(adze.work) != states[-1]:
            states.append(tree(adze.work))
    assert len(turns(adze)) == len(states) - 1 > 0
    for state in states[-2::-1]:
        undo(adze)
        assert tree(adze.work) == state
    for state in states[1:]:
        undo(adze, "--redo")
        assert tree(adze.work) == state
    undo(adze, "--to", turns(adze)[-1]["id"])
    assert tree(adze.work) == states[0]
