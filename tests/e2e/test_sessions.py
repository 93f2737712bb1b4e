"""Resuming, forking, exporting, and that nothing makes a session unusable."""

import json
import os
import random
import resource
import shutil
import threading
import time

import pytest
from harness import CHECKOUT, SANITIZED, eventually
from model_server import Say, call
from test_hardening import capped

PROTOCOLS = ["compatible", "openai", "anthropic", "ollama"]


@pytest.fixture(autouse=True)
def keys(adze):
    adze.env |= {"OPENAI_API_KEY": "test", "ANTHROPIC_API_KEY": "test"}


def session_of(run):
    return run.events("session")[0]["id"]


def log_of(adze):
    (path,) = adze.home.rglob("*.jsonl")
    return path


def busy(request):
    """Three rounds of signed thinking and parallel calls, each with words of its own."""
    done = len(request.results)
    calls = [("shell", {"command": f"echo mark$(({done + side}))"}) for side in (0, 1)]
    return Say(f"word{done}", calls if done < 6 else [], thinking=f"thought{done}")


def whole_texts(data):
    for line in data.split(b"\n"):
        try:
            entry = json.loads(line.decode())
        except ValueError:
            continue
        if isinstance(entry, dict) and entry.get("type") in ("user", "assistant", "tool") and "text" in entry:
            yield json.dumps(entry["text"], ensure_ascii=False)[1:-1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.bulk
def test_a_kill_at_any_moment_loses_no_whole_entry(adze, model, protocol):
    rng, reached = random.Random(protocol), threading.Event()
    for number in range(50):
        shutil.rmtree(adze.home / ".local", ignore_errors=True)
        results, delay = rng.choice([0, 2, 4, 6]), rng.random() ** 2 * 0.02
        reached.clear()
        prompt = f"run {number} begins"  # the last request of a killed run may be handled at any later time

        def answer(request, results=results, prompt=prompt):
            if len(request.results) == results and prompt in request.text:
                reached.set()
            return busy(request)

        model.answer = answer
        process = adze.start(*model.flags, "--provider", protocol, "--yolo", "-p", prompt)
        assert reached.wait(60)
        time.sleep(delay)
        process.kill()
        adze.finish(process)
        written = log_of(adze).read_bytes()

        model.answer = lambda _: Say("resumed")
        assert adze.ask(model, "--provider", protocol, "--continue", prompt="next words").result["text"] == "resumed"
        sent = next(request.text for request in reversed(model.requests) if "next words" in request.text)
        assert all(text in sent for text in whole_texts(written)) and log_of(adze).read_bytes().startswith(written)


def damaged(data, rng):
    at, lines = rng.randrange(len(data)), data.splitlines(keepends=True)
    if rng.random() < 0.7:  # most of the bytes are the prefix, so aim at the conversation
        at = rng.randrange(data.index(b"first words"), len(data))
    line = rng.randrange(len(lines))
    return rng.choice(
        [
            data[:at],
            data[:at] + rng.choice([b"X", b"7", b'"', b"\n", b"\xff", b"}"]) + data[at + 1 :],
            data[:at] + bytes(300) + data[at + 300 :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
            b"".join([*lines[:line], lines[line][:-1], *lines[line + 1 :]]),
        ]
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_damaged_log_resumes_with_every_whole_entry(adze, model, protocol):
    model.answer = busy
    adze.ask(model, "--provider", protocol, prompt="first words")
    log, rng = log_of(adze), random.Random(protocol)
    sound = log.read_bytes()
    model.answer = lambda _: Say("resumed", thinking="again")
    for _ in range(25):
        data = damaged(sound, rng)
        log.write_bytes(data)
        assert [adze.ask(model, "--provider", protocol, "--continue").code for _ in range(2)] == [0, 0]
        first, second = model.requests[-2:]
        assert all(text in first.text for text in whole_texts(data))
        assert second.items[: len(first.items)] == first.items


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_any_one_line_may_be_lost(adze, model, protocol):
    model.answer = busy
    adze.ask(model, "--provider", protocol)
    log = log_of(adze)
    lines = log.read_bytes().splitlines(keepends=True)
    model.answer = lambda _: Say("resumed")
    for lost in range(len(lines)):
        log.write_bytes(b"".join([*lines[:lost], b"\xffjunk\n", *lines[lost + 1 :]]))
        assert adze.ask(model, "--provider", protocol, "--continue").code == 0


def test_damage_is_reported_and_a_log_saved_with_crlf_is_none(adze, model):
    adze.ask(model)
    log = log_of(adze)
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n"))
    assert not adze.ask(model, "--continue").events("notice")
    log.write_bytes(log.read_bytes().replace(b'"go"', b'"go', 1))
    assert "damaged in 1 place" in adze.ask(model, "--continue").events("notice")[0]["text"]


@pytest.mark.parametrize(
    "fault", ["junk for a line", "junk at the end", "an old line again", "zeros", "erased flash", "many lines"]
)
def test_one_fault_is_one_place_at_each_resume(adze, model, fault):
    model.answer = busy
    adze.ask(model)
    log = log_of(adze)
    lines = log.read_bytes().splitlines(keepends=True)
    data = {
        "junk for a line": [*lines[:4], b"junk\n", *lines[5:]],
        "junk at the end": [*lines, b"junk\n"],
        "an old line again": [*lines, lines[3]],
        "erased flash": [*lines, b"\xff" * (1 << 20)],
        "many lines": [*lines, b"junk\n" * 20_000],
    }.get(fault, lines)
    log.write_bytes(b"".join(data))
    if fault == "zeros":
        os.truncate(log, 8 << 20 if SANITIZED else 100 << 20)
    model.answer = lambda _: Say("resumed")
    for _ in range(2):
        run = adze.run(*model.flags, "--continue", "-p", "go", **capped(100))
        assert run.code == 0 and "in 1 place." in run.err and "word6" in model.requests[-1].text


def test_a_session_that_is_open_elsewhere_is_forked(adze, model):
    model.script = [call("shell", command="seq 9000"), call("shell", command="touch on; sleep 600")]
    adze.start(*model.flags, "--yolo", "-p", "the first")
    eventually((adze.work / "on").exists)
    log = log_of(adze)
    before = log.read_bytes()
    model.script = [call("read_tool_result", id="call_1", query="4567")]
    run = adze.ask(model, "--continue")
    assert session_of(run) != log.stem and "fork" in run.events("notice")[0]["text"]
    assert log.read_bytes() == before and run.events("tool_result")[0]["text"] == "4567→4567\n"
    assert adze.run("sessions", "delete", log.stem).code == 1


def test_a_fork_leaves_the_original_as_it_was(adze, model):
    original = session_of(adze.ask(model, prompt="trunk"))
    assert session_of(adze.ask(model, "--resume", original[:6].upper(), "--fork", prompt="branch")) != original
    assert "trunk" in model.requests[-1].text
    adze.ask(model, "--resume", original)
    assert "branch" not in model.requests[-1].text


def test_a_session_follows_its_renamed_workspace(adze, model):
    session = session_of(adze.ask(model, prompt="before the move"))
    adze.work = adze.work.rename(adze.folder / "moved")
    assert session_of(adze.ask(model, "--resume", session)) == session_of(adze.ask(model, "--continue")) == session
    assert "before the move" in model.requests[-1].text


def test_a_tool_call_in_the_renamed_workspace_leaves_it_a_conversation(adze, model):
    session = session_of(adze.ask(model))
    adze.work = adze.work.rename(adze.folder / "moved")
    assert adze.run("--resume", session, "tool", "todo", "{}").code == 0
    assert session_of(adze.ask(model, "--continue")) == session


def test_listing_and_deleting(adze, model):
    ids = [session_of(adze.ask(model, prompt=prompt)) for prompt in ("older\nlines", "newer")]
    adze.ask(model, "--no-session")
    adze.run("tool", "context", '{"action": "status"}')
    listed = adze.run("sessions", "list", "--json").json
    assert [(s["id"], s["title"]) for s in listed] == [(ids[1], "newer"), (ids[0], "older lines")]
    assert len(adze.run("sessions", "--all", "--json").json) == 3
    assert all(path.stat().st_mode & 0o077 == 0 for path in adze.home.rglob("*"))
    assert adze.run("sessions", "delete", ids[1], "zz").code == 2 and adze.run("sessions", "delete", ids[0]).code == 0
    assert [s["id"] for s in adze.run("sessions", "--json").json] == [ids[1]]


def test_an_export_keeps_text_as_text(adze, model):
    model.script = [call("shell", command="echo '```<i>'"), Say("**Use** <vector> [x](javascript:alert(1))")]
    session = session_of(adze.ask(model, prompt="<script>{{body}}</script>"))
    assert "````\n```<i>\n````" in adze.run("sessions", "show").out
    assert [adze.run("sessions", "export", session, "--output", "s.html").code for _ in range(2)] == [0, 1]
    page = (adze.work / "s.html").read_text()
    assert "&lt;script&gt;{{body}}" in page and "<strong>Use</strong> &lt;vector&gt;" in page
    assert not any(raw in page for raw in ("<script", "<i>", "javascript:"))


def test_nothing_is_changed_while_the_log_cannot_be_written(adze, model):
    adze.write("notes", "readable")
    model.script = [Say(calls=[("read_file", {"path": "notes"}), ("shell", {"command": "touch made"})])]
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))}
    run = adze.run(*model.flags, "--yolo", "--json", "-p", "go", **full)
    assert [result.get("error") for result in run.events("tool_result")] == [None, "unavailable"]
    assert "cannot be written" in run.err and not (adze.work / "made").exists()
    assert adze.ask(model, "--continue").code == 0


def test_a_session_of_format_1_opens_whole(adze, model):
    shutil.copytree(CHECKOUT / "tests/data/session-1", adze.home / ".local/share/adze/sessions/kept")
    session = log_of(adze).stem
    model.script = [call("read_tool_result", id="toolu_1", query="2345")]
    run = adze.ask(model, "--resume", session, "--provider", "anthropic")
    assert not run.events("notice") and run.events("tool_result")[0]["text"] == "2345→2345\n"
    kinds = [block["type"] for message in model.requests[0].items for block in message["content"]]
    assert kinds.count("thinking") == kinds.count("image") == 1 and "context" in model.requests[0].tools


def test_a_session_of_a_later_format_is_never_written_to(adze, model):
    adze.ask(model)
    log = log_of(adze)
    later = log.read_bytes().replace(b'"version":1', b'"version":2')
    log.write_bytes(later)
    assert "later adze" in adze.ask(model, "--continue").err and log.read_bytes() == later


def test_a_resume_with_other_tools_offers_those(adze, model):
    adze.ask(model)
    for _ in range(2):
        adze.ask(model, "--continue", "--tools", "todo,grep")
        assert model.requests[-1].tools == ["todo", "grep"]
    assert log_of(adze).read_text().count('"type":"prefix"') == 2


def test_an_empty_log_gets_its_first_line(adze, model):
    adze.ask(model)
    log_of(adze).write_bytes(b"")
    assert adze.ask(model, "--continue").code == 0
    assert json.loads(log_of(adze).read_text().splitlines()[0])["version"] == 1
