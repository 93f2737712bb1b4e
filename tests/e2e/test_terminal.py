"""The interface in tmux: drawing, typing, turns and leaving."""

import json
import os
import queue
import re
import signal
import socket
import time
from pathlib import Path

import pytest
from harness import PROGRAM, eventually
from hub_server import HubServer, tiny_safetensors_model
from model_server import Raw, Say, call
from test_local import SMOL, Local


class Stream:
    """A reply whose pieces the test hands over one by one."""

    def __init__(self, model):
        self.pieces = queue.Queue()
        model.script.append(Raw(self.events(model)))

    def events(self, model):
        while not model.closing.is_set():
            try:
                piece = self.pieces.get(timeout=0.05)
            except queue.Empty:
                continue
            choice = {"delta": {"content": piece or ""}, "finish_reason": None if piece else "stop"}
            yield f"data: {json.dumps({'choices': [choice]})}\n\n".encode()
            if not piece:
                yield b"data: [DONE]\n\n"
                return

    def send(self, piece=None):
        self.pieces.put(piece)


def last_said(request):
    return request.items[-1]["content"]


def test_without_a_terminal_it_says_what_to_use(adze, model):
    outcome = adze.run(*model.flags, "hello")
    assert outcome.code == 2 and "adze -p" in outcome.err and not model.requests


def test_a_prompt_on_the_command_line_is_sent_and_leaving_tells_how_to_resume(tmux, model):
    model.script = [Say("# Title\n\nSome **bold** words", thinking="pondering")]
    tmux.open(*model.flags, "say", "something")
    tmux.shows("Some bold words")
    assert last_said(model.requests[0]) == "say something" and "ask" in model.requests[0].tools
    assert "pondering" in tmux.text()
    tmux.idle()
    tmux.press("C-d")
    assert tmux.exit_code() == 0 and tmux.is_restored()
    session = re.search(r"adze --resume (\S+)", tmux.text())[1]
    assert "❯" not in tmux.text().split("Some bold words")[1]

    tmux.run("kill-session")
    tmux.open(*model.flags, "--resume", session)
    tmux.shows("Some bold words")


def test_a_long_reply_and_a_long_preview_are_in_the_scrollback_once(tmux, adze, model):
    command = "".join(f"echo part{n:02} >> made\n" for n in range(50))
    reply = "".join(f"row{n:03}\n" for n in range(200))
    model.script = [Say(reply, [("shell", {"command": command})], pause=0.01), Say("finis")]
    tmux.open(*model.flags, "go", size=(60, 10))
    tmux.await_dialog("The command is above, in 51 lines.")
    tmux.press("y")
    tmux.shows("finis")
    assert [line for line in tmux.lines() if line.startswith("row")] == reply.splitlines()
    assert [line for line in tmux.lines() if line.startswith("echo part")] == command.splitlines()
    assert "Allow shell?" not in tmux.text() and "Working" not in tmux.text().split("finis")[0]
    assert b"\x1b[2J" not in tmux.output and b"\x1b[3J" not in tmux.output


@pytest.mark.parametrize("rows", [10, 15, 24])
def test_a_line_that_streams_through_resizes_is_there_once_and_whole(tmux, model, rows):
    line = " ".join(f"word{n:02}" for n in range(22))[:150]
    stream = Stream(model)
    tmux.open(*model.flags, "go", size=(80, rows))
    for part, columns in ((line[:133], 40), (line[133:140], 120)):
        stream.send(part)
        tmux.shows(part.split()[-1])
        tmux.run("resize-window", "-x", columns)
        tmux.type(f"at{columns}")  # its echo is drawn for the new width
        tmux.shows(f"at{columns}")
    stream.send(line[140:] + "\nfinis")
    stream.send()
    tmux.shows("finis")
    tmux.idle()
    assert [found for found in tmux.lines() if "word" in found] == [line]
    assert tmux.lines().count("❯ go") == 1


def test_code_is_copied_as_it_was_written(tmux, model):
    code = "    call(" + ", ".join(f"argument_{n}" for n in range(12)) + ")"
    model.script = [Say(f"1. Run this:\n   ```python\n   {code}\n   ```\nfinis")]
    tmux.open(*model.flags, "go", size=(40, 24))
    tmux.shows("finis")
    assert code in tmux.lines()


def test_control_sequences_are_shown_and_never_obeyed(tmux, model):
    printing = ("shell", {"command": r"printf '\033]0;owned\007'"})
    model.script = [Say("one\x1b[2Jtwo &#27;[3J", [printing]), Say("finis")]
    tmux.open(*model.flags, "--yolo", "go")
    tmux.shows("finis")
    assert "one^[[2Jtwo ^[[3J" in tmux.text() and "^[]0;owned^G" in tmux.text()
    assert b"\x1b[2J" not in tmux.output and b"\x1b]0" not in tmux.output


def test_a_megabyte_paste_folds_and_is_sent_only_by_enter(tmux, model):
    pasted = "".join(f"line {n:06} of a paste\n" for n in range(46_000))
    tmux.open(*model.flags, "-c", "model.context_window=9000000")
    tmux.paste(pasted)
    tmux.shows("[paste 1: 46000 lines]")
    assert not model.requests
    tmux.press("Enter")
    tmux.shows("done")
    assert last_said(model.requests[0]) == pasted and len(tmux.lines()) < 60


def test_enter_steers_and_tab_queues(tmux, adze, model):
    model.script = [
        call("shell", command="touch started; until [ -e go ]; do sleep 0.02; done"),
        Say("first"),
        Say("second"),
    ]
    tmux.open(*model.flags, "--yolo", "begin")
    eventually((adze.work / "started").exists)
    tmux.enter("later on", "Tab")
    tmux.enter("use tabs")
    tmux.shows("next step: use tabs")
    adze.write("go")
    tmux.shows("second")
    assert [last_said(request) for request in model.requests] == ["begin", "use tabs", "later on"]
    assert [line for line in tmux.lines() if line.startswith("❯ ")][:3] == ["❯ begin", "❯ use tabs", "❯ later on"]


def test_escape_interrupts_and_gives_back_what_was_not_sent(tmux, adze, model):
    model.script = [call("shell", command="echo so far; sleep 600"), Say("still here")]
    tmux.open(*model.flags, "--yolo", "begin")
    tmux.shows("│ so far")
    tmux.enter("not yet")
    tmux.press("Escape")
    tmux.shows("Interrupted.")
    assert tmux.draft() == "not yet" and len(model.requests) == 1
    tmux.press("Enter")
    tmux.shows("still here")
    assert model.requests[1].text.count("not yet") == 1


def test_notices_wake_the_model_ten_times_at_most(tmux, adze, model):
    def answer(request):
        if request.items[-1]["role"] == "tool":
            return Say(f"waiting for round {len(request.results)}.")
        return call(
            "process", action="spawn", command=f"until [ -e go{len(request.results) + 1} ]; do sleep 0.02; done"
        )

    model.answer = answer
    tmux.open(*model.flags, "--yolo", "begin")
    for number in range(1, 12):
        tmux.shows(f"waiting for round {number}.")
        tmux.idle()
        assert "1 job" in tmux.text()
        adze.write(f"go{number}")
    tmux.shows("woken 10 times")
    assert len(model.requests) == 22 and [line for line in tmux.lines() if line.startswith("❯ ")] == ["❯ begin"]


def test_a_provider_s_refusal_is_shown_and_the_session_goes_on(tmux, model):
    model.script = [Raw({"error": {"message": "That key is revoked"}}, 401), Say("fine now")]
    tmux.open(*model.flags, "go")
    tmux.shows("That key is revoked")
    tmux.enter("again")
    tmux.shows("fine now")


def test_shift_tab_goes_through_the_modes_but_never_into_yolo(tmux, model):
    tmux.open(*model.flags, "--yolo", ready="YOLO")
    for mode in ("normal", "plan", "orchestrate", "auto", "normal"):
        tmux.press("BTab")
        tmux.shows(f"{mode} · scripted")


def test_history_is_kept_between_runs_and_searched(tmux, model):
    tmux.open(*model.flags)
    for prompt in ("mend the kettle", "paint the door"):
        tmux.enter(prompt)
    eventually(lambda: "paint the door" in model.requests[-1].text if model.requests else False)
    tmux.run("kill-session")
    tmux.open(*model.flags)
    tmux.press("Up")
    eventually(lambda: tmux.draft() == "paint the door")
    tmux.press("C-r")
    tmux.type("KET")
    eventually(lambda: tmux.draft() == "mend the kettle")


def test_the_editor_gets_the_draft_and_the_terminal(tmux, adze, model):
    editor = adze.write(
        adze.home / "editor", '#!/bin/sh\necho editing\nread -r more </dev/tty\necho " $more" >> "$1"\n'
    )
    editor.chmod(0o755)
    tmux.open(*model.flags, env=f"EDITOR={editor}")
    tmux.type("draft")
    tmux.press("C-g")
    tmux.shows("editing")
    assert "scripted" not in tmux.text()
    tmux.type("and more")
    tmux.press("Enter")
    tmux.shows("❯ draft and more")
    assert not model.requests and not list(adze.home.glob(".cache/adze/prompt-*"))


def test_a_mention_completes_and_attaches_but_not_credentials(tmux, adze, model):
    adze.write("src/deep/kettle.py", b"\xef\xbb\xbfboils = True\r\n")
    adze.write(".env", "TOKEN=hush\n")
    adze.write("wide", "\ufeffsteams\r\n".encode("utf-16-le"))
    tmux.open(*model.flags)
    tmux.type("mail me@example.com about @.env, @wide and @kett")
    tmux.shows("@src/deep/kettle.py")
    tmux.press("Tab", "Enter")
    tmux.shows("done")
    assert '<attached_file path="src/deep/kettle.py">\nboils = True\n' in last_said(model.requests[0])
    assert '<attached_file path="wide">\nsteams\n' in last_said(model.requests[0])
    assert "hush" not in model.requests[0].text and ".env is not attached" in tmux.text()
    assert "boils" not in tmux.text()


def test_a_command_of_the_user_s_own_runs_without_the_model_which_hears_of_it(tmux, model):
    tmux.open(*model.flags)
    tmux.enter("!echo $((6 * 7))th; exit 3")
    tmux.shows("42th")
    assert "exit 3" in tmux.text() and not model.requests
    tmux.enter("why?")
    tmux.shows("done")
    assert "42th" in model.requests[0].text


@pytest.mark.parametrize("digits", [3, 2000], ids=["short", "truncated"])
def test_ctrl_o_shows_the_last_result_whole(tmux, model, digits):
    model.script = [call("shell", command=f"seq -f %0{digits}g 101 130"), Say("finis")]
    tmux.open(*model.flags, "--yolo", "go")
    tmux.shows("finis")
    middle = "115".zfill(digits)
    assert "more lines" in tmux.text() and middle not in tmux.lines()
    tmux.press("C-o")
    eventually(lambda: middle in tmux.lines())


@pytest.mark.parametrize(("flags", "env"), [(["--plain"], ""), ([], "TERM=dumb")])
def test_plain_output_has_no_styles_and_moves_no_cursor(tmux, adze, model, flags, env):
    model.script = [call("shell", command="touch made"), Say("**finis**")]
    tmux.open(*model.flags, *flags, env=env)
    tmux.type("gox")
    tmux.press("BSpace", "Enter")
    tmux.await_dialog("Allow shell?")
    tmux.press("y")
    tmux.shows("finis")
    assert last_said(model.requests[0]) == "go" and (adze.work / "made").exists()
    assert b"\x1b" not in (tmux.output if env else tmux.output.replace(b"\x1b[?2004h", b""))


def test_no_color_leaves_the_colours_out(tmux, model):
    model.script = [Say("# Title\n`code` finis")]
    tmux.open(*model.flags, "go", env="NO_COLOR=1")
    tmux.shows("finis")
    eventually(lambda: b"finis" in tmux.output)  # the recording lags behind the screen
    assert b"\x1b[0;1;4mTitle" in tmux.output and not re.search(rb"\x1b\[[\d;]*\b3\d[;m]", tmux.output)


def test_idle_it_never_wakes(tmux, model):
    def wakings():
        status = Path(f"/proc/{tmux.pid}/status").read_text()
        return re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[1]

    def sleeps():
        before = wakings()
        time.sleep(0.7)
        return wakings() == before

    tmux.open(*model.flags, "go")
    tmux.shows("done")
    eventually(sleeps)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGABRT])
def test_a_signal_restores_the_terminal(tmux, model, number):
    Stream(model).send("so far")
    tmux.open(*model.flags, "go")
    tmux.shows("so far")
    os.kill(tmux.pid, number)
    assert tmux.exit_code() == 128 + number and tmux.is_restored()


def test_ctrl_c_clears_the_draft_and_twice_leaves(tmux, model):
    tmux.open(*model.flags)
    tmux.type("never mind")
    tmux.press("C-c")
    tmux.hides("never mind")
    tmux.press("x", "BSpace")
    tmux.run("send-keys", "C-c", "C-c")
    assert tmux.exit_code() == 0 and tmux.is_restored() and "--resume" not in tmux.text()


def test_typing_and_ctrl_c_work_while_the_start_waits(tmux, adze):
    adze.write("m.gguf", b"GGUF" + bytes(64))
    server = adze.write(adze.home / "server", "#!/bin/sh\nexec sleep 600\n")
    server.chmod(0o755)
    tmux.open("--provider", "local", "--model", "m.gguf", "-c", f"local.server={server}", ready="Esc interrupts")
    tmux.type("typed ahead")
    tmux.shows("❯ typed ahead")
    tmux.press("C-c")
    assert tmux.exit_code() == 130 and tmux.is_restored()


def test_bad_settings_end_it_with_their_cause(tmux, adze, model):
    adze.settings("model = [")
    tmux.open(*model.flags, ready="exited")
    assert tmux.exit_code() == 2 and tmux.is_restored() and "config.toml" in tmux.text()


def test_ctrl_z_gives_the_terminal_back_and_fg_resumes(tmux, model):
    tmux.start("PS1='shell> ' exec bash --norc --noediting -i")
    tmux.shows("shell>")
    tmux.type(f"a=$(stty -g); {PROGRAM} {' '.join(model.flags)}\n")
    tmux.shows("· scripted")
    tmux.type("kept")
    tmux.press("C-z")
    tmux.shows("Stopped")
    tmux.type('[ "$a" = "$(stty -g)" ] && fg\n')
    tmux.shows("❯ kept")
    tmux.press("Enter")
    tmux.shows("done")


@pytest.fixture
def no_ollama(adze):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        adze.env["OLLAMA_HOST"] = f"127.0.0.1:{closed.getsockname()[1]}"
        yield


def test_a_first_run_leads_to_an_answer_of_the_local_model(tmux, adze, no_ollama):
    def next_offer():
        found = re.search(r"^(hello) *$|^\? (.*)\n(?:.*\n)*❯ 1 Yes", tmux.text(), re.MULTILINE)
        return found and found[2] not in offers and (found[1] or found[2])

    offers = []
    with HubServer() as hub:
        Local(adze, hub).program("llama-quantize", '#!/bin/sh\ncp "$1" "$2"\n')
        hub.add(SMOL, tiny_safetensors_model())
        tmux.open("greet me", ready="adze needs a model")
        tmux.await_dialog("local")
        assert not hub.requests
        tmux.press("Up", "Enter")
        # The hub has only the last of the listed models, and each is offered in turn.
        while (offer := eventually(next_offer)) != "hello":
            offers.append(offer)
            tmux.await_dialog(offer)
            tmux.press("Enter")
    assert hub.downloads


def test_a_first_run_asks_for_a_key_and_never_shows_it(tmux, adze, no_ollama):
    tmux.open("-c", "local.server=/absent", ready="adze needs a model")
    tmux.await_dialog("local")
    tmux.press("Enter")
    tmux.shows("Paste your key")
    tmux.paste("sk-not-a-real-key\n")
    tmux.shows("*****")
    tmux.press("Enter")
    tmux.shows("normal · ")
    assert b"not-a-real" not in tmux.output
    stored = [path for path in adze.home.rglob("*") if path.is_file() and b"sk-not-a-real-key" in path.read_bytes()]
    assert [path.stat().st_mode & 0o777 for path in stored] == [0o600]


@pytest.mark.parametrize(("keys", "mode"), [(["Enter"], "normal · scripted"), (["2", "Enter"], "YOLO")])
def test_a_project_s_settings_wait_for_trust(tmux, adze, model, keys, mode):
    adze.write(".adze/config.toml", 'policy.mode = "yolo"\n')
    tmux.open(*model.flags, ready='policy.mode = "yolo"')
    tmux.await_dialog("Trust these settings")
    tmux.press(*keys)
    tmux.shows(mode)
