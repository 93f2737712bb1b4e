"""Language servers: errors after a change, and the `code` tool."""

import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import eventually
from model_server import Say, call

PATIENT = ["-c", "code.diagnostics=true", "-c", "code.wait_seconds=60"]
TOOLS = Path(os.environ.get("ADZE_INTEROP", "run scripts/test --interop"))


def serve(adze, *arguments):
    command = [sys.executable, str(Path(__file__).with_name("language_server.py")), *arguments]
    adze.settings(f'[code.servers.mine]\ncommand = {json.dumps(command)}\nextensions = [".my"]')


def lines(result):
    return [(each["path"], each["line"]) for each in result["data"]["diagnostics"]]


@pytest.mark.parametrize("manner", ["push", "pull", "unversioned"])
def test_only_the_errors_that_a_change_brought_in_are_told(adze, manner):
    serve(adze, manner)
    adze.write("a.my", b"\xef\xbb\xbfone\r\nwrong two\r\n")
    tools = adze.pipe(*PATIENT)
    tools("read_file", path="a.my")
    assert lines(tools("edit_file", path="a.my", old="one", new="one\nodd")) == []
    assert lines(tools("edit_file", path="a.my", old="two", new="too")) == []
    assert lines(tools("edit_file", path="a.my", old="one", new="wrong too\none")) == [("a.my", 1)]
    tools("shell", command="echo wrong >> a.my")
    assert lines(tools("write_file", path="a.my", content="end\n", mode="append")) == []
    assert len(lines(tools("write_file", path="B.MY", content="wrong\n" * 30))) == 20
    assert len(lines(tools("code", action="diagnostics", path="a.my"))) == 3


@pytest.mark.parametrize("name", ["new.my", "old.my"])
def test_what_comes_late_reaches_the_model_as_a_notice(adze, model, name):
    serve(adze, "slow")
    adze.sh("echo fine | tee old.my other.my")
    notice = "earlier changes brought in"
    steps = itertools.chain(
        [
            call("code", action="diagnostics", path="other.my"),
            call("write_file", path=name, content="wrong", mode="append"),
            call("code", action="diagnostics", path=name),
        ],
        (call("shell", command=f"sleep 0.2; echo {number}") for number in range(100)),
    )
    model.answer = lambda request: Say("done") if notice in request.text else next(steps, Say("It never came."))
    _, write, question, *_ = adze.ask(model, "-c", "code.wait_seconds=0.001").events("tool_result")
    assert "diagnostics" not in write["data"] and len(lines(question)) == 1
    assert model.requests[-1].text.count(notice) == 1


@pytest.mark.parametrize("manner", ["push", "pull"])
def test_a_question_is_not_answered_by_the_old_text_that_a_comparison_shows(adze, manner):
    serve(adze, manner)
    adze.sh("for n in $(seq 0 2 59); do echo fine > $n.my; done")
    tools = adze.pipe("-c", "code.diagnostics=true", "-c", "code.wait_seconds=0.001")
    for number in range(60):
        tools("write_file", path=f"{number // 2}.my", content="wrong\n", mode="append")
        answer = tools("code", action="diagnostics", path=f"{number // 2}.my")
        assert answer["ok"] and len(lines(answer)) == 1 + number % 2


def test_a_server_that_crashes_is_left_off_and_fails_no_edit(adze, model):
    serve(adze, "crash")
    model.script = [call("write_file", path=f"{number}.my", content="wrong") for number in range(5)] + [
        call("code", action="hover", path="0.my", symbol="wrong")
    ]
    run = adze.ask(model, *PATIENT)
    *writes, hover = run.events("tool_result")
    assert all(write["ok"] and "diagnostics" not in write["data"] for write in writes)
    assert "It broke." in hover["text"] and run.err.count("stays off") == 1


def test_a_rename_is_one_undoable_batch_that_keeps_other_bytes(adze):
    serve(adze, "push", "b.my")
    files = {"a.my": "🫖 é old\r\nx\n".encode() + b"\xff old", "b.my": "😀old".encode("utf-16")}
    for name, content in files.items():
        adze.write(name, content)
    rename = json.dumps({"action": "rename", "path": "a.my", "line": 1, "symbol": "old", "newName": "fresh"})
    assert adze.run("tool", "--yolo", "--deny", "edit(b.my)", "code", rename).json["error"] == "denied"
    assert adze.run("tool", "--allow", "edit", "code", rename).json["data"]["changed"] == ["a.my", "b.my"]
    assert [(adze.work / name).read_bytes() for name in files] == [
        files["a.my"].replace(b"old", b"fresh"),
        "😀fresh".encode("utf-16"),
    ]
    adze.run("undo", "--yes")
    assert {name: (adze.work / name).read_bytes() for name in files} == files


def test_a_rename_names_the_files_that_still_have_the_word(adze):
    serve(adze, "push", "b.my")
    adze.sh("echo old | tee a.my b.my notes.txt .env; echo older é_old oldé > near.txt")
    text = adze.pipe("--allow", "edit")("code", action="rename", path="a.my", symbol="old", newName="fresh")["text"]
    assert "`old` still stands in notes.txt. " in text


@pytest.mark.parametrize("name", [".env", "../outside", "secret.my", "link.my"])
def test_a_server_leads_to_no_file_that_the_model_may_not_have(adze, name):
    serve(adze, "push", name)
    adze.sh("echo old | tee a.my; echo old hidden | tee .env ../outside secret.my; ln -s ../outside link.my")
    tools = adze.pipe("--deny", "read(secret.my)")
    found = tools("code", action="references", path="a.my", symbol="old")
    assert [place["path"] for place in found["data"]["locations"]] == ["a.my"] and "hidden" not in found["text"]
    assert (
        not tools("code", action="rename", path="a.my", symbol="old", newName="new")["ok"]
        and adze.sh("cat a.my") == "old\n"
    )


def test_a_projects_own_server_waits_for_trust_and_cannot_write(adze):
    script = Path(__file__).with_name("language_server.py")
    adze.write("node_modules/.bin/tsc", f"#!/bin/sh\ntouch ran; exec {sys.executable} server.py push\n").chmod(0o755)
    shutil.copy(script, adze.work / "server.py")
    adze.write("a.ts", "wrong")
    adze.env["PATH"] = "/usr/bin:/bin"
    ask = ["tool", "code", '{"action": "diagnostics", "path": "a.ts"}']
    assert "adze trust" in adze.run(*ask).json["text"]
    adze.run("trust")
    assert lines(adze.run(*ask).json) == [("a.ts", 1)] and not (adze.work / "ran").exists()


def test_no_server_outlives_a_kill(adze):
    serve(adze, "silent", str(adze.folder))
    tools = adze.pipe("-c", "code.diagnostics=true", "-c", "code.wait_seconds=0.1")
    assert "diagnostics" not in tools.data("write_file", path="a.my", content="wrong")

    def running():
        return adze.sh(f"pgrep -f '[s]ilent {adze.folder}$' || true")

    eventually(running)
    tools.process.kill()
    eventually(lambda: not running())


@pytest.mark.parametrize(
    ("name", "good", "line"),
    [("a.json", '{"a":\n"b"}', 2), ("a.TOML", 'x = 1\na = "b"\n', 2), ("a.yml", 'a:\n  - "b"\n  - [c]\n', None)],
)
def test_a_data_file_that_a_change_breaks(adze, name, good, line):
    tools = adze.pipe(*PATIENT)
    tools("write_file", path=name, content=good)
    (found,) = lines(tools("edit_file", path=name, old='"b"', new='"b" ]'))
    assert found == (name, line or found[1]) and "diagnostics" not in tools.data(
        "edit_file", path=name, old="]", new="]]", replaceAll=True
    )


@pytest.mark.parametrize(("name", "faults"), [("tsconfig.app.json", 0), (".vscode/tasks.json", 0), ("package.json", 1)])
def test_a_comment_breaks_only_json_that_may_have_none(adze, name, faults):
    tools = adze.pipe(*PATIENT)
    tools("write_file", path=name, content='{\n"a": ["//", "/*", ",]"],\n"b": 1}')
    lenient = tools.data("edit_file", path=name, old='"],', new='", /* why,\n"so" */ ], // "\n')
    assert len(lenient.get("diagnostics", [])) == faults
    broken = tools.data("edit_file", path=name, old="1", new="1 2")
    assert [each["line"] for each in broken.get("diagnostics", [])] == ([] if faults else [5])


def test_a_question_does_not_wait_for_a_comparison_that_gets_no_answer(adze):
    serve(adze, "silent")
    adze.sh("echo old old | tee a.my b.my")
    tools = adze.pipe("-c", "code.diagnostics=true", "-c", "code.wait_seconds=0.2")
    # Each comparison would take a minute, and the third would leave the server off.
    for _ in range(4):
        tools("write_file", path="b.my", content="more", mode="append")
        assert tools("code", action="hover", path="a.my", line=1, symbol="old")["text"] == "The second."


def test_without_a_server_ctags_finds_definitions(adze):
    adze.write("a.rb", "def brew\nend\nbrew\ndef brewer\nend\n")
    tools = adze.pipe()
    found = tools("code", action="definition", path="a.rb", line=3, symbol="brew")
    assert [place["line"] for place in found["data"]["locations"]] == [1] and "Ctags" in found["text"]
    assert len(tools.data("code", action="symbols", symbol="brew")["locations"]) == 2
    assert tools("code", action="references", path="a.rb", symbol="brew")["error"] == "unavailable"


PROJECTS = {
    "ty": {
        "lib.py": "def brew(n: int) -> int:\n    return n\n",
        "main.py": 'from lib import brew\nprint("🫖é", brew(1))\n',
    },
    "clangd": {
        "lib.h": "inline int brew(int n) { return n; }\n",
        "main.cpp": '#include "lib.h"\nconst char* s = "🫖é"; int x = brew(1);\n',
        "compile_commands.json": '[{"directory": "WORK", "file": "main.cpp", "command": "c++ -c main.cpp"}]',
    },
    "gopls": {
        "lib.go": "package main; func brew(n int) int { return n }\n",
        "main.go": 'package main\nfunc main() { println("🫖é", brew(1)) }\n',
        "go.mod": "module tea\ngo 1.21\n",
    },
    "tsc": {
        "lib.ts": "export function brew(n: number) { return n }\n",
        "main.ts": 'import * as lib from "./lib"\nconsole.log("🫖é", lib.brew(1))\n',
        "tsconfig.json": "{}",
    },
}


@pytest.mark.interop
@pytest.mark.parametrize(
    "server", [pytest.param(name, marks=[pytest.mark.conda] * (name == "gopls")) for name in PROJECTS]
)
def test_real_servers(adze, server):
    adze.env["PATH"] = f"{TOOLS}/python/bin:{TOOLS}/node_modules/.bin:{TOOLS}/conda/bin:{adze.env['PATH']}"
    adze.settings('code.servers.clangd.command = ["clangd-19"]')
    files = {
        name: text.replace("WORK", str(adze.work)).replace("\n", "\r\n") for name, text in PROJECTS[server].items()
    }
    for name, text in files.items():
        adze.write(name, text)
    library, main = list(files)[:2]
    tools, place = adze.pipe(*PATIENT), {"path": main, "line": 2, "symbol": "brew"}

    def places(action):
        return {(each["path"], each["line"]) for each in tools.data("code", action=action, **place)["locations"]}

    assert (
        places("definition") == {(library, 1)}
        and (main, 2) in places("references")
        and (library, 1) in places("symbols")
    )
    assert "brew" in tools("code", action="hover", **place)["text"]
    assert lines(tools("code", action="rename", newName="steep", **place)) == []
    assert {name: (adze.work / name).read_bytes().decode() for name in files} == {
        name: text.replace("brew", "steep") for name, text in files.items()
    }
    tools("read_file", path=main)
    assert lines(tools("edit_file", path=main, old="(1)", new='("one")')) == [(main, 2)]
    assert lines(tools("edit_file", path=main, old='("one")', new="(2)")) == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('a: 1\nb: "2\n', 2),
        ("a: 1\nb 2\n", 2),
        ("a: 'it\nb: 2", 2),
        ("a:\nb: {c, d}\n? e\n", None),
        ("a: |\n  x\nb:\n  - ~\n  -\n...\n", None),
    ],
)
def test_yaml_that_a_lenient_parser_would_take(adze, text, line):
    tools = adze.pipe(*PATIENT)
    tools("write_file", path="a.yaml", content="x: 0\n")
    result = tools("edit_file", path="a.yaml", old="x: 0\n", new=text)
    assert [each["line"] for each in result["data"].get("diagnostics", [])] == ([line] if line else [])


def test_a_file_that_is_too_large_for_the_server_is_not_called_clean(adze):
    serve(adze, "push")
    assert "diagnostics" not in adze.pipe(*PATIENT)("write_file", path="a.my", content="wrong\n" * 800_000)["data"]


def test_the_empty_report_after_a_close_is_not_taken_for_an_answer(adze):
    serve(adze, "wiping")
    tools = adze.pipe(*PATIENT)
    assert lines(tools("write_file", path="a.my", content="one\n")) == []
    tools("shell", command="touch other")
    assert lines(tools("edit_file", path="a.my", old="one", new="wrong")) == [("a.my", 1)]


def test_a_name_is_found_where_the_first_look_finds_nothing(adze):
    serve(adze, "push")
    adze.sh("echo old old > a.my; echo 'int old(void) { return 0; }' > b.c; cp a.my c.my")
    tools = adze.pipe()
    assert tools("code", action="hover", path="a.my", line=1, symbol="old")["text"] == "The second."
    assert [place["path"] for place in tools.data("code", action="definition", symbol="old")["locations"]] == ["b.c"]
