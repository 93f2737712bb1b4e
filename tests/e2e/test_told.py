"""What the model is told, so that it needs fewer steps and words."""

import json
import shutil

import pytest
from model_server import Say, call


def picture(adze, model, *flags):
    adze.ask(model, *flags)
    return model.requests[-1].items[0]["content"].split("\n\n")[-1]


def test_the_picture_has_the_branch_and_no_secret_or_ignored_name(adze, model):
    adze.write(adze.home / ".gitconfig", "[core]\r\n\texcludesFile = ~/mine\r\n")
    adze.write(adze.home / "mine", "*.swp\n")
    adze.sh("git init -q -b spout; mkdir src out; echo out > .gitignore; touch a.c a.swp .env 'b c' $'x\\ny'")
    git = adze.write(adze.folder / "bin/git", f"#!/bin/sh\ntouch {adze.folder}/ran")
    git.chmod(0o755)
    adze.env["PATH"] = f"{git.parent}:{adze.env['PATH']}"
    assert (
        picture(adze, model)
        == 'You are inside the folder work, git branch spout. It holds: src/ a.c "b c" x\\x0Ay .gitignore'
    )
    assert not (adze.folder / "ran").exists()


def test_the_picture_of_a_worktree_and_of_many_files(adze, model):
    adze.sh(
        "git init -q; git commit -q --allow-empty -m a; git worktree add -q ../other -b side; "
        "cd ../other; touch é{1..400}"
    )
    text = picture(adze, model, "--workspace", "../other")
    assert "other, git branch side" in text and text.endswith(" more") and 550 < len(text.encode()) <= 600


def test_a_slow_command_goes_on_as_a_process(adze, model):
    slow = "echo early; until [ -e go ]; do sleep 0.05; done; echo late; echo err >&2; exit 5"
    both = Say(
        calls=[("shell", {"command": "touch go"}), ("process", {"action": "poll", "id": "p1", "waitForExit": True})]
    )
    model.script = [call("shell", command=slow), both]
    results = adze.ask(model, "-c", "shell.foreground_seconds=1").events("tool_result")
    assert results[0]["data"].items() >= {"stdout": "early\n", "id": "p1", "running": True, "exit_code": None}.items()
    assert "process" in model.requests[1].tools
    (polled,) = (result["data"] for result in results if result["name"] == "process")
    assert (polled["output"], polled["exit_code"]) == ("late\nerr\n", 5)


def test_a_timeout_that_is_named_or_has_no_conversation_holds(adze, model):
    model.script = [call("shell", command="sleep 60", timeoutSeconds=0.2)]
    assert adze.ask(model).events("tool_result")[0]["data"]["timed_out"]
    assert adze.pipe("-c", "shell.foreground_seconds=0.05").data("shell", command="sleep 0.3")["exit_code"] == 0


def test_an_edit_answers_with_its_lines_and_shows_only_what_differs(adze):
    adze.write("a", "".join(f"  line {n}\n" for n in range(1, 41)))
    tool = adze.pipe()
    tool("read_file", path="a")
    edits = [{"old": "line 2\n", "new": "x\ny\n"}, {"old": "  line 20\n", "new": ""}, {"old": "line 40", "new": "z"}]
    assert tool("edit_file", path="a", edits=edits)["text"] == "Edited a: lines 2-3, 21 (removed there), 40."
    assert "+  other" in tool("edit_file", path="a", old="\tline   9\n", new="\tother\n")["text"]


def test_reading_from_the_end_and_the_gaps_of_a_query(adze):
    adze.write("a", "\r\n".join("hit" if n in (1, 5, 20) else "-" for n in range(1, 22)))
    tool = adze.pipe()
    assert tool("read_file", path="a", offset=-2)["text"] == "20→hit\n21→-"
    assert tool("read_file", path="a", offset=-99, limit=1)["text"].startswith("1→hit")
    text = tool("read_file", path="a", query="hit")["text"]
    assert text.count("--") == 1 and "7→-\n--\n18→-" in text


@pytest.mark.parametrize(
    ("tool", "arguments", "unknown"),
    [
        ("edit_file", {"path": "a", "old": "x", "new": "y"}, "replaceAll"),
        ("edit_file", {"path": "a", "old": "", "new": "y"}, "mode"),
        ("edit_file", {"path": "a"}, "patch"),
        ("read_file", {"path": "a"}, "offset"),
        ("read_file", {"file": "a"}, "offset"),
        ("grep", {"pattern": "x"}, "offset"),
        ("grep", {"pattern": "nowhere"}, "includeIgnored"),
    ],
)
def test_brief_tools_get_no_hint_that_they_cannot_follow(adze, model, tool, arguments, unknown):
    adze.sh("yes x | head -2000 > a; echo out > .gitignore; touch out")
    for brief in (False, True):
        model.script = [call("read_file", path="a"), call(tool, **arguments)]
        adze.ask(model, "-c", f"model.brief_tools={json.dumps(brief)}")
        assert (unknown in model.requests[-1].results[-1]) != brief


def test_a_resumed_session_learns_of_an_undo_and_a_redo_once(adze, model):
    model.script = [call("write_file", path="made.txt", content="1")]
    adze.ask(model)
    for flags, word in [([], "undid"), (["--redo"], "redid")]:
        adze.run("undo", "--yes", *flags)
        adze.ask(model, "--continue")
        adze.ask(model, "--continue")
        assert model.requests[-1].text.count(f"{word} earlier work, which changed: made.txt") == 1
    adze.ask(model)
    assert "undid" not in model.requests[-1].text


@pytest.mark.parametrize(("filler", "kept"), [(0, "Warm the pot."), (4000, "had loaded the skill tea")])
def test_a_skill_outlives_compactions(adze, model, filler, kept):
    adze.write(".agents/skills/tea/SKILL.md", "---\ndescription: Tea.\n---\nWarm the pot.\n" + "Wait a bit.\n" * filler)
    steps = iter([call("skill", name="tea")] + [call("shell", command=f"seq {1500 + n}") for n in range(30)])
    model.answer = lambda request: Say("Notes.") if request.purpose == "compaction" else next(steps, Say("done"))
    run = adze.ask(model, "-c", "model.context_window=24000")
    assert run.code == 0 and len(run.events("compaction")) > 1 and model.requests[-1].text.count(kept) == 1


def test_a_change_of_mode_loads_its_tools(adze, model, provider):
    adze.ask(model)
    adze.ask(model, "--continue", "--orchestrate")
    assert ["subagent" in request.tools for request in model.requests] == [False, True]


@pytest.mark.parametrize(
    ("repl", "files", "code"),
    [
        ("pykernel", {"top.py": "import deep", "deep.py": "x = 1"}, "import top"),
        ("bun_repl", {"top.mjs": "import './deep.mjs'", "deep.mjs": "1"}, "await import('./top.mjs'); 0"),
        ("bun_repl", {"top.cjs": "require('./deep.cjs')", "deep.cjs": "1"}, "require('./top.cjs'); 0"),
    ],
)
def test_a_repl_names_a_module_that_changed_once(adze, repl, files, code):
    assert repl == "pykernel" or shutil.which("node")
    for name, text in files.items():
        adze.write(name, text)
    tool = adze.pipe()
    assert "changed" not in tool(repl, code=code)["text"]
    deep = list(files)[1]
    adze.write(deep, "12345")
    assert f"[{deep} changed on disk" in tool(repl, code="1")["text"]
    assert "changed" not in tool(repl, code="1")["text"]


def test_a_grep_with_context_counts_as_a_first_read_only(adze):
    adze.write("a", "one\ntwo\n")
    tool = adze.pipe()
    tool("grep", pattern="two")
    assert tool("edit_file", path="a", old="two", new="2")["error"] == "not_read"
    tool("grep", pattern="two", context=1)
    assert tool("edit_file", path="a", old="two", new="2")["ok"]
    adze.write("a", "other\n" + "\n" * 9 + "2\n")
    tool("grep", pattern="2", context=1)
    assert tool("edit_file", path="a", old="2", new="two")["error"] == "stale"


def test_a_bad_pattern_shows_what_it_finds_as_text(adze):
    adze.write("a", "total(1)\n")
    result = adze.pipe()("grep", pattern="total(")
    assert result["error"] == "invalid_arguments" and result["text"].endswith("a:1:total(1)")


def test_the_model_is_told_of_the_check_once(adze, model):
    adze.ask(model, "--check", "true # mine")
    adze.ask(model, "--check", "true # mine", "--continue")
    assert [request.text.count("true # mine") for request in model.requests] == [1, 1]


@pytest.mark.parametrize(
    ("head", "words"),
    [
        ("ref: refs/heads/trunk", ", git branch trunk"),
        ("1" * 40, ", git with a detached HEAD"),
        ("ref: refs/heads/.invalid", ""),  # git's stand-in beside a reftable
    ],
)
def test_the_picture_names_a_branch_only_where_head_has_one(adze, model, head, words):
    adze.sh(f"git init -q; echo '{head}' > .git/HEAD")
    adze.ask(model)
    assert f"inside the folder work{words}. " in model.requests[0].text
