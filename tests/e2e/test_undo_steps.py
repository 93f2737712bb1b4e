"""Undo by steps and paths, ignored files, and `adze diff`."""

import random

import pytest
from model_server import Say, call
from test_undo import random_command, tree, turn, turns, undo


@pytest.mark.parametrize("seed", range(6))
def test_each_step_back_gives_the_exact_tree(adze, seed):
    dice = random.Random(seed)
    if seed % 2:  # so many files that the kernel's notices are used
        adze.sh("mkdir many; cd many; touch {1..600}")
    states, pipe = [tree(adze.work)], adze.pipe()
    for number in range(25):
        if number % 5:
            pipe("shell", command=random_command(dice))
        else:
            pipe("write_file", path=dice.choice(["a", "b/a", "c/c"]), content=str(number), mode="append")
        if tree(adze.work) != states[-1]:
            states.append(tree(adze.work))
    adze.finish(pipe.process)
    assert len(turns(adze)[0]["steps"]) == len(states) - 1 > 3
    for state in states[-2::-1]:
        undo(adze, "--step")
        assert tree(adze.work) == state
    assert turns(adze)[0]["state"] == "undone"
    for state in states[1:4]:
        undo(adze, "--redo")
        assert tree(adze.work) == state
    undo(adze)
    assert tree(adze.work) == states[0]


def test_the_calls_of_one_reply_are_one_step_in_all_folders(adze, model):
    adze.sh("mkdir ../lib")
    both = Say("", [("write_file", {"path": "a", "content": "1"}), ("shell", {"command": "touch b ../lib/b"})])
    model.script = [both, call("write_file", path="../lib/c", content="1")]
    adze.ask(model, "--add-dir", "../lib")
    assert [sorted(step["paths"]) for step in turns(adze)[0]["steps"]] == [["../lib/b", "a", "b"], ["../lib/c"]]
    assert "step 2 of turn 1" in undo(adze, "--step") and adze.sh("ls . ../lib").split() == [
        ".:",
        "a",
        "b",
        "../lib:",
        "b",
    ]
    undo(adze, "../lib")
    assert adze.sh("ls ../lib") == "" and turns(adze)[0]["paths"] == 2


def test_the_users_edit_between_two_steps_stays(adze):
    pipe = adze.pipe()
    pipe.data("shell", command="echo 1 | tee a b")
    adze.sh("echo mine | tee a c")
    pipe.data("shell", command="echo 2 >> a")
    adze.finish(pipe.process)
    undo(adze)
    assert adze.sh("ls; cat *") == "a\nc\nmine\nmine\n"


def test_what_a_process_a_hook_or_the_check_does_between_steps_counts(adze, model):
    pipe = adze.pipe()
    pipe.data("process", action="spawn", command="until test -e ../go; do sleep 0.02; done; touch late; sleep 60")
    adze.sh("touch ../go; until test -e late; do sleep 0.02; done")
    adze.finish(pipe.process)
    assert "delete   late" in undo(adze)
    adze.settings(
        '[[hooks]]\nevent = "PostToolUse"\ncommand = "echo tidy >> a"\n[[hooks]]\nevent = "Stop"\n'
        'command = "touch stopped"'
    )
    model.script = [call("write_file", path="a", content="1")]
    adze.ask(model, "--check", "touch checked")
    assert (
        adze.sh("ls").split() == ["a", "checked", "stopped"]
        and "Left alone" not in undo(adze)
        and tree(adze.work) == {}
    )


def test_paths(adze):
    adze.sh("mkdir d; echo 1 > d/a; echo 2 > d/b; echo 3 > old")
    turn(adze, "rm -r d; mv old new; echo 4 > other")
    assert "did not change nothing" in adze.run("undo", "--yes", "nothing").err
    undo(adze, "./d/a", adze.work / "new")
    assert adze.sh("find * -type f | sort") == "d/a\nold\nother\n"
    assert "Left alone" not in undo(adze) and adze.sh("cat d/* old; ls") == "1\n2\n3\nd\nold\n"


def test_git_clean_is_taken_back_but_for_what_is_made_anew(adze):
    adze.sh(
        """git init -q; printf '%s\\n' .env data node_modules cache '*.log' > .gitignore
        git add .; git commit -qm first
        mkdir -p data/d node_modules cache; echo 1 | tee .env data/d/a node_modules/a cache/CACHEDIR.TAG a.log"""
    )
    pipe = adze.pipe()
    for command in (
        "touch passing.log",
        "git clean -fdx -e a.log; echo 2 >> a.log; touch new.log; git commit -q --allow-empty -m x",
    ):
        pipe.data("shell", command=f"git() {{ command git -c user.name=t -c user.email=t@example.com $@; }}; {command}")
    adze.finish(pipe.process)
    assert "commits stay" in undo(adze)
    assert adze.sh("ls; cat .env data/d/a a.log").split() == ["a.log", "data", "new.log", "1", "1", "1", "2"]


def test_history_follows_a_renamed_workspace_but_not_a_copy(adze):
    turn(adze, "echo 1 > a")
    adze.sh("cp -a . ../copy")
    adze.work = adze.work.rename(adze.folder / "renamed")
    assert adze.run("undo", "--yes", "--workspace", "../copy").code == 1 and "delete   a" in undo(adze)


def test_diff_is_of_the_latest_session(adze):
    assert adze.run("diff").out == ""
    turn(adze, "seq 3 > a; touch gone")
    turn(adze, "sed -i s/2/two/ a; rm gone; seq 2 > new")
    assert adze.run("diff", "--stat").out == "a     +1 -1\ngone  deleted\nnew   +2 -0 new\n3 paths, +3 -1\n"
    assert "\n-2\n+two\n" in adze.run("diff").out
