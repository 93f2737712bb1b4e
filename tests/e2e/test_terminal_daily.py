"""Workers, sessions, attachments, keys and attention, in tmux."""

import json

import pytest
from harness import eventually
from model_server import Say, call
from test_gate import GIF

WAITING = call("shell", command="touch began; until [ -e go ]; do sleep 0.05; done")


def sent(model, count=1):
    eventually(lambda: len(model.requests) >= count)
    return json.dumps(model.requests[count - 1].body["messages"][1:])


def test_a_workers_commands_changes_and_answer_stay_once(tmux, model):
    model.script += [
        call("subagent", task="Find out why the spout leaks", title="Spout"),
        call("shell", command="echo broke-$((6 * 7)); exit 1"),
        call("write_file", path="spout.txt", content="sealed\n"),
        Say("It had a crack."),
        Say("All done."),
    ]
    tmux.open(*model.flags, "--yolo")
    tmux.enter("go")
    tmux.shows("All done.")
    tmux.idle()
    text = tmux.text()
    assert [text.count(part) for part in ("broke-42", "It had a crack.", "Changed: spout.txt")] == [1, 1, 1], text
    assert "▸ worker-1 Spout" in text


def test_a_worker_is_listed_and_steered(adze, tmux, model):
    model.script += [call("subagent", task="Wait"), WAITING, Say("Heard."), Say("Over.")]
    tmux.open(*model.flags, "--yolo")
    tmux.enter("go")
    eventually((adze.work / "began").exists)
    tmux.enter("/jobs tell worker-1 mind the lid")
    tmux.enter("/jobs")
    tmux.shows("worker-1  worker  Wait")
    adze.write("go", "")
    assert "mind the lid" in sent(model, 3)


def test_ctrl_o_picks_among_folded_results(tmux, model):
    model.script += [call("shell", command="seq 1000 1060"), call("shell", command="seq 2000 2060"), Say("Counted.")]
    tmux.open(*model.flags, "--yolo")
    tmux.enter("go")
    tmux.shows("Counted.")
    tmux.idle()
    assert "1030" not in tmux.text()
    tmux.press("C-o")
    tmux.shows("Show which result?")
    tmux.press("Down", "Enter")
    tmux.shows("1030")
    assert "2030" not in tmux.text()


def test_ctrl_b_moves_the_command_to_the_background(tmux, model):
    model.script += [call("shell", command="echo up-$((6 * 7)); sleep 100"), Say("It goes on.")]
    tmux.open(*model.flags, "--yolo")
    tmux.enter("go")
    tmux.shows("up-42")
    tmux.press("C-b")
    tmux.shows("It goes on.")
    tmux.shows("1 job")


def test_sessions_have_names_and_a_picker_that_tells_a_fork(adze, tmux, model):
    adze.sh("git init -q -b trunk")
    for flags, prompt in ((["--name", "kettle"], "about the spout"), ([], "about the lid")):
        model.script.append(Say(f"noted, {prompt}"))
        assert adze.run(*model.flags, *flags, "-p", prompt).code == 0
    tmux.open(*model.flags, "--resume", ready="Resume which session?")
    tmux.shows("trunk")
    tmux.type("kett")
    tmux.hides("about the lid")
    tmux.shows("noted, about the spout")
    tmux.press("Enter")
    tmux.shows("❯ about the spout")
    tmux.enter("/fork")
    tmux.enter("/rename teapot")
    tmux.enter("/clear")
    tmux.enter("/resume")
    tmux.shows("fork of")
    model.script.append(Say("ok"))
    assert adze.run(*model.flags, "--resume", "teapot", "-p", "again").code == 0
    assert "about the spout" in sent(model, 3)


@pytest.mark.parametrize("form", ["'{}' ", '"{}"', "{escaped}", "file://{url}"])
def test_a_dragged_image_becomes_a_label(adze, tmux, model, form):
    (picture := adze.folder / "Screen Shot.gif").write_bytes(GIF)
    model.script.append(Say("A dot."))
    tmux.open(*model.flags)
    tmux.paste(form.format(picture, escaped=str(picture).replace(" ", "\\ "), url=str(picture).replace(" ", "%20")))
    eventually(lambda: tmux.draft().startswith("["))
    tmux.press("Enter")
    assert "data:image/gif" in sent(model)
    tmux.shows("an image")


def test_ctrl_v_reads_the_clipboard(adze, tmux, model):
    (adze.folder / "dot").write_bytes(GIF)
    adze.write(adze.folder / "bin/wl-paste", f"#!/bin/sh\ncat {adze.folder}/dot\n").chmod(0o755)
    model.script.append(Say("A dot."))
    tmux.open(*model.flags, env=f"PATH={adze.folder}/bin:$PATH")
    tmux.press("C-v")
    eventually(lambda: tmux.draft().startswith("["))
    tmux.press("Enter")
    assert "data:image/gif" in sent(model)


def test_each_mention_says_what_became_of_it(adze, tmux, model):
    adze.write("a.txt", "ant\r\nbee\r\ncow\r\ndog\r\n")
    adze.write("shelf/jar.txt", "")
    model.script.append(Say("Seen."))
    tmux.open(*model.flags)
    tmux.enter("@a.txt:2-3 @shelf/ @gone.txt @a.txt#L9 ok")
    request = sent(model)
    assert "bee" in request and "cow" in request and "dog" not in request and "jar.txt" in request
    for remark in ("a.txt:2-3: 2 lines", "a listing of 1 name", "Nothing is attached for @gone.txt", "lines 1 to 4."):
        tmux.shows(remark)


@pytest.mark.parametrize("key", ["Tab", "Enter"])
def test_a_recalled_message_is_sent_once(adze, tmux, model, key):
    model.script += [WAITING, Say("First."), Say("Second.")]
    tmux.open(*model.flags, "--yolo")
    tmux.enter("go")
    eventually((adze.work / "began").exists)
    tmux.enter("later on", key)
    tmux.press("Up")
    tmux.enter(" please", "Tab")
    adze.write("go", "")
    assert sent(model, 3).count("later on") == 1 and "later on please" in sent(model, 3)


def test_an_attached_file_can_be_edited_at_once(adze, model):
    adze.write("a.txt", "ant\n")
    model.script = [call("edit_file", path="a.txt", old="ant", new="bee"), Say("Done.")]
    adze.run(*model.flags, "--yolo", "-p", "change @a.txt")
    assert (adze.work / "a.txt").read_text() == "bee\n"


def test_rebinding_vim_and_a_backslash(adze, tmux, model):
    adze.settings('terminal.vim = true\nterminal.keys.send = ["ctrl-x", "enter"]')
    model.script.append(Say("Read."))
    tmux.open(*model.flags)
    tmux.type("one two\\")
    tmux.press("Enter")
    tmux.type("three")
    tmux.escape()
    tmux.shows("NORMAL")
    tmux.type("ggdw")
    tmux.press("C-x")
    assert "two\\nthree" in sent(model) and "one two" not in sent(model)
    tmux.shows("Read.")


def test_esc_twice_opens_rewind(tmux, model):
    model.script.append(Say("Sure."))
    tmux.open(*model.flags)
    tmux.enter("first words")
    tmux.shows("Sure.")
    tmux.idle()
    tmux.type("\x1b[27u\x1b[27u")
    eventually(lambda: tmux.text().count("first words") > 1)


def test_the_title_the_status_line_and_a_notification_without_focus(adze, tmux, model):
    adze.sh("git init -q -b trunk")
    adze.settings("terminal.status_command = 'grep -o scripted | tr a-z A-Z'")
    model.script += [Say("One."), Say("Two.")]
    tmux.open(*model.flags, "--name", "kettle")
    tmux.shows("trunk")
    tmux.shows("SCRIPTED")
    eventually(lambda: "kettle" in tmux.run("display", "-p", "#{pane_title}"))
    tmux.enter("a")
    tmux.shows("One.")
    tmux.idle()
    assert b"]9;" not in tmux.output
    tmux.type("\x1b[O")
    tmux.enter("b")
    eventually(lambda: b"]9;adze: " in tmux.output)


def test_the_status_line_follows_the_branch_within_a_turn(adze, tmux, model):
    adze.sh("git init -q -b trunk")
    model.script += [call("shell", command="git switch -qc spout"), WAITING]
    tmux.open(*model.flags, "--yolo", "go")
    tmux.shows("work (spout)")


def test_prose_is_copied_without_gaps_after_a_resize(tmux, model):
    words = "The parser drops the last field whenever a line ends in a comma, and nothing tests that."
    model.script.append(Say(words))
    tmux.open(*model.flags, size=(40, 24))
    tmux.enter("why")
    tmux.shows(words)
    tmux.run("resize-window", "-x", 120)
    eventually(lambda: words in tmux.run("capture-pane", "-p", "-S", "-"))


def test_habits_from_other_agents(adze, tmux, model):
    model.script += [Say("Written."), Say("Here.")]
    tmux.open(*model.flags)
    tmux.enter("/init")
    assert "AGENTS.md" in sent(model)
    tmux.shows("Written.")
    tmux.idle()
    tmux.type("/xylophone")
    tmux.press("Enter")
    tmux.shows("no command")
    assert "nearest" not in tmux.text()
    tmux.press("C-u")
    tmux.enter("/exit")
    assert tmux.exit_code() == 0
    flags = ["-m" if flag == "--model" else flag for flag in model.flags]
    assert adze.run(*flags, "-C", adze.work, "-p", "hello").out.strip() == "Here."


def test_what_is_said_for_the_model_is_not_shown_twice(tmux, model):
    turns = [call("subagent", task="Find the crack", title="Spout", background=True), Say("Waiting."), Say("Over.")]
    model.answer = lambda request: Say("It leaks.") if request.purpose == "worker" else turns.pop(0)
    tmux.open(*model.flags, "--mode", "orchestrate", "--allow", "subagent")
    tmux.enter("go")
    tmux.shows("It leaks.")
    eventually(lambda: any("has answered" in request.text for request in model.requests))
    tmux.idle()
    assert not [part for part in ("You are in", "has answered", "Find the crack") if part in tmux.text()]


def test_a_calls_lines_break_between_words_and_no_single_line_is_folded(tmux, model):
    model.script += [
        call("write_file", path="a", content="", append=True),
        call("shell", command="echo 11\nseq 12 15"),
        Say("Over."),
    ]
    tmux.open(*model.flags, "--yolo", size=(50, 24))
    tmux.enter("go")
    tmux.shows("Over.")
    assert "echo 11 ↵ seq 12 15" in tmux.text()
    assert "\n  are: path, content" in tmux.text() and "│ 11" in tmux.text() and "more line" not in tmux.text()


def test_an_offered_rule_that_is_a_bare_word_is_explained(tmux, model):
    model.script += [call("shell", command="ls")]
    tmux.open(*model.flags)
    tmux.enter("go")
    tmux.await_dialog("Allow shell")
    tmux.press("a")
    tmux.shows("covers each command that only looks")


def test_a_command_that_was_not_run_does_not_swallow_the_other_messages(adze, tmux, model):
    model.script += [WAITING]
    tmux.open(*model.flags, "--yolo", "go")
    eventually((adze.work / "began").exists)
    tmux.enter("/rename kettle")
    tmux.enter("and the lid", "Tab")
    tmux.escape()
    tmux.shows("Up brings it back: /rename kettle")
    tmux.press("Enter")
    assert "and the lid" in sent(model, 2) and "kettle" not in sent(model, 2)


def test_what_is_typed_after_clear_goes_to_the_new_session(adze, tmux, model):
    model.script += [WAITING, Say("Over.")]
    tmux.open(*model.flags, "--yolo", "about the spout")
    eventually((adze.work / "began").exists)
    tmux.enter("/clear")
    tmux.enter("about the lid")
    tmux.shows("afterwards: about the lid")
    adze.write("go", "")
    assert "lid" in sent(model, 3) and "spout" not in sent(model, 3)


@pytest.mark.parametrize(("typed", "offered"), [("list @pots/", "@pots/README"), ("ping @me", "@pots/README")])
def test_enter_takes_no_file_that_was_not_meant(adze, tmux, model, typed, offered):
    adze.write("pots/README", "secret recipe")
    tmux.open(*model.flags)
    tmux.type(typed)
    tmux.shows(offered)
    tmux.press("Enter")
    assert typed in sent(model) and "secret recipe" not in sent(model)


def test_a_mention_may_stand_in_brackets_or_end_in_one(adze, tmux, model):
    adze.write("a.txt", "of the lid")
    adze.write("[id]", "of the spout")
    tmux.open(*model.flags)
    tmux.enter("see [@a.txt] and @[id] now")
    assert "of the lid" in sent(model) and "of the spout" in sent(model)


def test_a_draft_that_up_put_aside_stays_in_the_history(tmux, model):
    tmux.open(*model.flags)
    tmux.enter("first")
    tmux.idle()
    tmux.type("precious")
    tmux.press("Up", "C-c", "Up", "Up")
    eventually(lambda: tmux.draft() == "precious")


def test_the_hints_name_the_users_own_keys(adze, tmux, model):
    adze.settings('[terminal.keys]\nqueue = "ctrl-space"\ninterrupt = "ctrl-x"')
    model.script += [WAITING]
    tmux.open(*model.flags, "--yolo", "go")
    tmux.shows("Ctrl-X interrupts")
    tmux.shows("Ctrl-Space queues")
    tmux.enter("later", "C-Space")
    tmux.shows("afterwards: later")


@pytest.mark.parametrize(
    ("words", "own"), [(["resume"], "--resume"), (["exec", "fix it"], "-p"), (["--modle"], "--model")]
)
def test_a_habit_or_a_slip_is_answered_with_the_right_name(adze, model, words, own):
    run = adze.run(*model.flags, *words)
    assert run.code == 2 and own in run.err and not model.requests


@pytest.mark.parametrize(("keys", "hint"), [('"ctrl-t"', " (Ctrl-T)"), ("[]", "")])
def test_a_folded_result_names_the_key_that_unfolds_it(adze, tmux, model, keys, hint):
    adze.settings(f"terminal.keys.show_result = {keys}")
    model.script = [call("shell", command="seq 30")]
    tmux.open(*model.flags, "--yolo", "count")
    tmux.shows("more lines")
    assert f"  … 26 more lines{hint}" in tmux.lines()


def test_the_end_of_a_resumed_session_follows_the_settings(adze, tmux, model):
    adze.settings("terminal.wrap_words = true")
    model.script = [Say("abcdefghijkl " * 30 + "Over.")]
    assert adze.run(*model.flags, "--name", "words", "-p", "talk").code == 0
    tmux.open(*model.flags, "--resume", "words")
    tmux.shows("Over.")
    assert tmux.run("capture-pane", "-p").count("abcdefghijkl") == 30
