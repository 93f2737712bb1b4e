"""A machine in a bad state gives a clear error and loses nothing, and limits refuse before memory runs out."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, SANITIZED, Outcome
from model_server import Raw, Say, call

GIB = 1 << 30


def within(adze, setup, *arguments, afterwards=":"):
    """Runs adze in a mount namespace of its own, after `setup`."""
    script = f'{setup}\n"$@" && code=0 || code=$?\n{afterwards}\nexit $code'
    command = ["unshare", "-rm", "bash", "-ec", script, "bash", PROGRAM, *arguments]
    done = subprocess.run(command, cwd=adze.work, env=adze.env, input=b"", capture_output=True, check=False)
    return Outcome(done.returncode, done.stdout, done.stderr)


def full(folder, content=":"):
    return f"mount -t tmpfs -o size=256k none {folder}; cd $PWD; {content}; cat /dev/zero >{folder}/fill 2>&- || :"


def changes():
    write = ("write_file", {"path": "notes", "content": "new" * 9000})
    return [call("read_file", path="notes"), Say(calls=[write]), Say("over")]


def test_a_full_workspace_keeps_the_old_content(adze, model):
    model.script = changes()
    flags = [*model.flags, "--yolo", "--json", "-p", "go"]
    run = within(adze, full(adze.work, "echo old >notes"), *flags, afterwards="cat notes >../left; ls -A >>../left")
    assert "No space left" in run.events("tool_result")[1]["text"] and run.code == 0
    assert (adze.folder / "left").read_text().split() == ["old", "fill", "notes"]


@pytest.mark.parametrize(
    ("state", "cause"), [(full("$HOME"), "No space left"), ("mount -t tmpfs -o ro none $HOME", "Read-only file system")]
)
def test_a_home_that_cannot_be_written_allows_reading_and_no_change(adze, model, state, cause):
    adze.write("notes", "old")
    model.script = changes()
    run = within(adze, state, *model.flags, "--yolo", "--json", "-p", "go")
    read, write = run.events("tool_result")
    assert read["ok"] and cause in write["text"] and cause in run.err and (adze.work / "notes").read_text() == "old"
    for arguments in (["extensions", "enable", "retry"], ["memory", "add", "Tabs, never spaces."]):
        run = within(adze, state, *arguments)
        assert run.code == 1 and str(adze.home) in run.err, run.err
    findings = within(adze, state, "doctor", "--json", *model.flags).json
    assert [finding["id"] for finding in findings if cause in finding["detail"]] == ["storage"]


def test_a_workspace_that_vanishes_is_named_and_the_session_resumes(adze, model):
    adze.write("notes", "old")
    calls = [("read_file", {"path": "notes"}), ("write_file", {"path": "a/b", "content": "x"})]
    calls += [("glob", {"pattern": "*"}), ("shell", {"command": "ls"})]
    script = [call("shell", command="touch first"), Say(calls=calls), Say("over")]
    model.answer = lambda _: (len(script) == 2 and shutil.rmtree(adze.work), script.pop(0))[1]
    run = adze.ask(model, prompt="before it went")
    assert ["workspace" in result["text"] for result in run.events("tool_result")] == [False] + [True] * 4, run.out
    assert not adze.work.exists()
    adze.work.mkdir()
    model.answer = lambda _: Say("back")
    assert adze.ask(model, "--continue").code == 0 and "before it went" in model.requests[-1].text


@pytest.mark.parametrize("arguments", [["tools"], ["--help"], ["tool", "glob", '{"pattern": "*"}']])
def test_output_that_cannot_be_written_is_an_error(adze, arguments):
    with open("/dev/full", "wb") as nowhere:
        run = adze.run(*arguments, stdout=nowhere)
    assert run.code == 1 and "No space left" in run.err


def capped(megabytes):
    """A sanitizer maps more than any such cap allows."""
    return {} if SANITIZED else {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)}


def huge(adze, name, start=b""):
    with adze.write(name, start).open("ab") as file:
        file.truncate(4 * GIB)


@pytest.mark.parametrize(
    ("name", "start", "tool", "arguments"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n", "read_file", {"path": "a.png"}),
        ("a.txt", b"text\n" * 9000, "edit_file", {"path": "a.txt", "old": "text", "new": "words"}),
        ("a.png", b"\x89PNG\r\n\x1a\n", "media_extract_text", {"path": "a.png"}),
        ("a.bin", b"", "deploy", {"mode": "file", "path": "a.bin", "name": "a"}),
    ],
    ids=["image", "edit", "media", "deploy"],
)
def test_a_tool_refuses_a_huge_file_without_reading_it(adze, name, start, tool, arguments):
    huge(adze, name, start)
    adze.settings(
        f"[deploy]\nenabled=true\nbackend='directory'\ndirectory='{adze.folder}/www'\nbase_url='http://a.test'"
    )
    assert adze.run("--yolo", "tool", tool, json.dumps(arguments), **capped(100)).json["error"] == "too_large"


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        (".adze/config.toml", []),
        (".mcp.json", []),
        ("../home/.config/adze/config.toml", []),
        ("m.json", ["--mcp-config", "m.json"]),
        ("s.json", ["--output-schema", "s.json"]),
        ("a.png", ["--image", "a.png"]),
    ],
)
def test_a_huge_input_file_is_bad_usage(adze, model, name, flags):
    huge(adze, name)
    run = adze.run(*model.flags, *flags, "-p", "go", **capped(100))
    assert run.code == 2 and Path(name).name in run.err and "MiB" in run.err and not model.requests


@pytest.mark.parametrize(("source", "cap"), [("big", 100), ("/dev/zero", 200)])
def test_huge_standard_input_is_bad_usage(adze, model, source, cap):
    huge(adze, "big")
    with (adze.work / source).open("rb") as stdin:
        run = adze.finish(adze.start(*model.flags, "-p", "go", stdin=stdin, **capped(cap)))
    assert (run.code, model.requests) == (2, []) and "64 MiB" in run.err


def test_a_reply_that_never_ends_its_line_is_refused(adze, model):
    model.answer = lambda _: Raw(b"data: " + b"x" * 65536 for _ in range(1 << 16))
    run = adze.run(*model.flags, "-p", "go", **capped(400))
    assert run.code == 1 and "64" in run.err and len(model.requests) == 1


def test_a_message_of_countless_small_values_is_refused_unparsed(adze, model):
    message = b'{"name": "todo", "arguments": [' + b"{}," * 5_000_000 + b"{}]}"
    run = adze.run("tool", stdin=message + b'\n{"name": "todo"}\n', **capped(200))
    assert [json.loads(line)["ok"] for line in run.out.splitlines()] == [False, True] and "2000000 values" in run.out
    model.script = [Raw(b"data: " + message + b"\n\n")]
    run = adze.run(*model.flags, "-p", "go", **capped(200))
    assert run.code == 1 and "2000000 values" in run.err
