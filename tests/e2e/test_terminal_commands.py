"""Slash commands, in tmux."""

import base64
import re

import pytest
from harness import eventually, is_running
from model_server import Say, call


def converse(tmux, model, *prompts):
    for prompt in prompts:
        model.script.append(Say(f"reply to {prompt}"))
        tmux.enter(prompt)
        tmux.shows(f"reply to {prompt}")
        tmux.idle()


def test_a_command_completes_and_an_unknown_one_keeps_the_draft(tmux, model):
    tmux.open(*model.flags)
    tmux.type("/he")
    tmux.shows("List the commands")
    tmux.press("Enter")
    tmux.shows("Show a result whole")
    tmux.type("/modle x")
    tmux.press("Enter")
    tmux.shows("The nearest is /mode")
    assert tmux.draft() == "/modle x" and not model.requests
    tmux.press("C-u")
    converse(tmux, model, "/etc/hosts is a path")
    tmux.enter("/quit")
    assert tmux.exit_code() == 0


def test_help_fits_a_narrow_window(tmux, model):
    tmux.open(*model.flags, size=(36, 24))
    tmux.enter("/help")
    tmux.shows("\nCtrl-O\n  Show a result whole\n")


def test_model_effort_and_mode_hold_for_the_next_request(tmux, model):
    tmux.open(*model.flags)
    for command, answer in (
        ("/model other", "normal · other"),
        ("/effort low", "effort is now low"),
        ("/mode yolo", "YOLO"),
    ):
        tmux.enter(command)
        tmux.shows(answer)
    tmux.enter("/effort utmost")
    tmux.shows("There is no effort `utmost`")
    converse(tmux, model, "one")
    assert (model.requests[0].body["model"], model.requests[0].body["reasoning_effort"]) == ("other", "low")


def test_clear_starts_anew_and_sessions_goes_back(tmux, model):
    tmux.open(*model.flags, "--plan")
    converse(tmux, model, "apples")
    tmux.enter("/clear")
    tmux.shows("a new session")
    converse(tmux, model, "pears")
    assert "apples" not in model.requests[-1].text and "plan · scripted" in tmux.text()
    tmux.enter("/sessions")
    tmux.shows("Resume which session?")
    tmux.press("Enter")
    tmux.shows("It ends like this")
    converse(tmux, model, "plums")
    assert "apples" in model.requests[-1].text and "pears" not in model.requests[-1].text


def test_an_export_is_of_this_session_though_another_is_newer(tmux, adze, model):
    tmux.open(*model.flags)
    converse(tmux, model, "apples")
    adze.ask(model, prompt="pears")
    tmux.enter("/sessions export --output kept.md")
    eventually((adze.work / "kept.md").exists)
    assert "apples" in (adze.work / "kept.md").read_text()


def test_a_fork_leaves_the_original_as_it_was(tmux, adze, model):
    tmux.open(*model.flags)
    converse(tmux, model, "apples")
    tmux.enter("/fork")
    tmux.shows("a copy of")
    converse(tmux, model, "pears")
    assert "apples" in model.requests[-1].text
    logs = [path.read_text() for path in adze.home.rglob("*.jsonl") if "history" not in path.parts]
    assert sorted("pears" in log for log in logs) == [False, True]


def test_reports_and_copy(tmux, model):
    tmux.open(*model.flags)
    converse(tmux, model, "apples")
    answers = {"/usage": "of them cached", "/context": "of 128.0k tokens", "/todo": "no checklist"}
    for command, answer in (answers | {"/jobs": "Nothing runs", "/copy": "clipboard"}).items():
        tmux.enter(command)
        tmux.shows(answer)
    copied = eventually(lambda: re.search(rb"\x1b]52;c;(.*?)\a", tmux.output))
    assert base64.b64decode(copied[1]) == b"reply to apples" and len(model.requests) == 1


def test_jobs_stops_a_process_and_a_worker_after_their_turn(tmux, adze, model):
    def answer(request):
        if request.purpose == "worker":
            return call("shell", command="echo $$ > worker; exec sleep 600")
        return model.script.pop(0)

    spawn = ("process", {"action": "spawn", "command": "echo $$ > process; exec sleep 600"})
    model.answer, model.script = answer, [Say(calls=[spawn, ("subagent", {"task": "doze", "background": True})])]
    tmux.open(*model.flags, "--yolo")
    converse(tmux, model, "apples")
    for job, name in (("p1", "process"), ("worker-1", "worker")):
        file = adze.work / name
        pid = int(eventually(lambda file=file: file.exists() and file.read_text()))
        assert is_running(pid)
        tmux.enter(f"/jobs cancel {job}")
        eventually(lambda pid=pid: not is_running(pid))
    converse(tmux, model, "pears")
    assert len(model.requests) == 4 and "stopped the worker worker-1" in model.requests[-1].text


def test_a_memory_may_speak_of_flags(tmux, adze, model):
    tmux.open(*model.flags)
    tmux.enter("/memory add --kind procedure push with --force --yes, or -n --pin")
    tmux.shows("Saved")
    (saved,) = adze.run("memory", "list", "--json").json
    assert (saved["content"], saved["kind"], saved["pinned"]) == ("push with --force --yes, or -n", "procedure", True)


@pytest.mark.parametrize("prompt", ["see @notes now", "/tidy see @notes now"])
def test_titles_and_rewind_hold_only_what_was_typed(tmux, adze, model, prompt):
    adze.write("notes", "jottings")
    adze.write(".adze/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nSweep.\n")
    tmux.open(*model.flags, "--yolo")
    model.script.append(call("write_file", path="a", content="b"))
    converse(tmux, model, prompt)
    assert "jottings" in model.requests[0].text
    assert adze.run("sessions", "list").out.endswith(f"  {prompt}\n")
    assert adze.run("undo", "--list").out.endswith(f"  {prompt}\n")
    tmux.enter("/rewind")
    for question in ("which prompt?", "What shall go back?"):
        tmux.shows(question)
        tmux.press("Enter")
    eventually(lambda: "back at that point" in tmux.text() and tmux.draft() == prompt)


def write_in_a_turn(tmux, model, name):
    model.script.append(call("write_file", path=name, content=f"text of {name}\n"))
    converse(tmux, model, f"make {name}")


def test_diff_undo_and_redo(tmux, adze, model):
    tmux.open(*model.flags, "--yolo")
    write_in_a_turn(tmux, model, "apples")
    tmux.enter("/diff")
    eventually(lambda: tmux.text().count("+ text of apples") == 2)
    for command, there in (("/undo", False), ("/redo", True)):
        tmux.enter(command)
        tmux.shows("Go ahead?")
        tmux.press("Enter")
        tmux.hides("Go ahead?")
        eventually(lambda there=there: (adze.work / "apples").exists() == there)
    converse(tmux, model, "more")
    assert "undid earlier work, which changed: apples." in model.requests[-1].text


@pytest.mark.parametrize(
    ("choice", "remembered", "there"), [("1", False, False), ("2", False, True), ("3", True, False)]
)
def test_rewind_takes_back_the_conversation_the_files_or_both(tmux, adze, model, choice, remembered, there):
    tmux.open(*model.flags, "--yolo")
    write_in_a_turn(tmux, model, "apples")
    write_in_a_turn(tmux, model, "pears")
    tmux.enter("/rewind")
    tmux.shows("before which prompt?")
    tmux.press("Enter")
    tmux.shows("What shall go back?")
    tmux.press(choice, "Enter")
    tmux.hides("What shall go back?")
    if not remembered:
        eventually(lambda: tmux.draft() == "make pears")
        tmux.press("C-u")
    converse(tmux, model, "more")
    assert ("reply to make pears" in model.requests[-1].text) == remembered
    assert (adze.work / "pears").exists() == there and (adze.work / "apples").exists()


def test_a_command_shares_the_subcommand_s_work(tmux, adze, model):
    tmux.open(*model.flags)
    tmux.enter("/extensions enable 'retry'")
    tmux.shows("retry is on from the next run")
    assert "retry = true" in (adze.home / ".config/adze/config.toml").read_text()
    tmux.enter("/extensions enable nothing")
    tmux.shows("✗ `nothing` is no extension")


def test_compact_asks_for_a_summary_with_the_focus(tmux, model):
    tmux.open(*model.flags)
    model.script = [Say("a long tale\n" * 300 + "the end")]
    tmux.enter("apples")
    tmux.shows("the end")
    tmux.idle()
    converse(tmux, model, "pears")
    tmux.enter("/compact the orchard")
    tmux.shows("Compacted the conversation")
    assert model.requests[-1].purpose == "compaction" and "the orchard" in model.requests[-1].text
