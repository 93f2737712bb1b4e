"""`adze -p`: input, output, limits and exit codes."""

import json
import os
import signal
import socket
import subprocess

import pytest
from harness import eventually, is_running
from model_server import Raw, Say, call


def test_a_bug_is_read_fixed_and_checked(adze, model):
    source = adze.write("area.py", "def area(w, h):\r\n    return w + h\r\n")
    check = ("shell", {"command": "python3 -Bc 'import area; print(area.area(6, 7))'"})
    edit = ("edit_file", {"path": "area.py", "old": "w + h", "new": "w * h"})
    model.script = [call("read_file", path="area.py"), Say("Mending.", [edit, check]), Say("It multiplies now.")]
    run = adze.run(*model.flags, "--yolo", "-p", "fix it")
    assert (run.code, run.out) == (0, "It multiplies now.\n")
    assert "edit_file area.py" in run.err and model.requests[-1].results[-1] == "42\n"
    assert source.read_bytes() == b"def area(w, h):\r\n    return w * h\r\n"
    assert os.listdir(adze.work) == ["area.py"]


def test_events_come_in_order(adze, model):
    model.script = [Say("Hm.", [("shell", {"command": "echo hi"})], thinking="Why?"), Say("Bye.")]
    run = adze.ask(model, "-c", "modle.name=x", "-c", "undo.enabled=false")  # a slow checkpoint gives a notice
    kinds = " ".join(event["type"] for event in run.events())
    assert kinds == "session notice reasoning_delta text_delta usage tool_call tool_result text_delta usage result"
    assert run.events("tool_call")[0]["arguments"] == {"command": "echo hi"}
    assert run.events("tool_result")[0]["data"]["stdout"] == "hi\n"
    assert run.result["usage"]["input_tokens"] == sum(request.size // 4 for request in model.requests)


def test_the_first_request_is_small(adze, model):
    adze.sh("git init -q; touch file-{1..200}")
    adze.ask(model)
    assert model.requests[0].size < 5431  # pi's, as docs/performance.md has it


def test_brief_tools_are_declared_in_part_and_take_all_their_arguments(adze, model):
    adze.write("a", "one\ntwo\n")
    model.script = [call("read_file", path="a", offset=2), call("todo")]
    results = adze.ask(model, "-c", "model.brief_tools=true").events("tool_result")
    declared = {tool["function"]["name"]: tool["function"]["parameters"] for tool in model.requests[0].body["tools"]}
    assert len(declared) == 6 and list(declared["edit_file"]["properties"]) == ["path", "old", "new"]
    assert all(list(schema["properties"]) == schema["required"] for schema in declared.values())
    assert results[0]["text"].startswith("2→two") and "model.brief_tools" in results[1]["text"]
    adze.ask(model, "-c", "model.brief_tools=true", "--tools", "todo,grep")
    assert model.requests[-1].tools == ["todo", "grep"]


def test_a_made_up_root_is_refused_with_the_path_that_exists(adze):
    adze.write("src/a.py", "")
    tool = adze.pipe()
    answers = [tool("read_file", path=f"/home/user/{name}") for name in ("src/a.py", "src/b.py")]
    assert {answer["error"] for answer in answers} == {"outside_workspace"}
    assert ["with the path" in answer["text"] for answer in answers] == [True, False]
    assert " src/a.py" in answers[0]["text"]


@pytest.mark.parametrize(
    ("flags", "stdin", "sent"),
    [
        (["-p", "sum"], b"\xef\xbb\xbf1\r\n2\r\n", "sum\n\n<stdin>\n1\n2\n</stdin>"),
        (["-p", "-"], b"caf\xe9", "caf\ufffd"),
        (["-p", "--odd [a,b]"], b" \n", "--odd [a,b]"),
    ],
)
def test_prompts(adze, model, flags, stdin, sent):
    assert adze.run(*model.flags, *flags, stdin=stdin).code == 0
    assert model.requests[0].items[-1]["content"] == sent


def test_silent_input_is_skipped_unless_it_is_awaited(adze, model):
    skipping, waiting = (adze.start(*model.flags, "-p", "go", *f, stdin=subprocess.PIPE) for f in ([], ["--stdin"]))
    assert skipping.wait(60) == 0 and b"silent" in skipping.stderr.read() and len(model.requests) == 1
    assert adze.finish(waiting, b"late").code == 0 and "late" in model.requests[1].text


def test_a_typed_answer_gets_two_more_tries(adze, model):
    schema = adze.write("s.json", b'\xef\xbb\xbf{"type": "array",\r\n "items": {"type": "integer"}}')
    model.script = [Say("Sure!"), Say('[1, "2"]'), Say("```json\n[1, 2]\n```")]
    assert adze.run(*model.flags, "-p", "go", "--output-schema", schema).out == "[1,2]\n"
    assert "$[1] must be of type integer" in model.requests[2].items[-1]["content"]
    model.script = [Say("{}")] * 3 + [Say("[]")]
    run = adze.ask(model, "--output-schema", schema)
    assert (run.code, run.result["status"], len(model.script)) == (1, "error", 1) and "output" not in run.result


def test_a_typed_answer_keeps_its_order_and_its_numbers(adze, model):
    schema = adze.write("s.json", '{"type": "object"}')
    model.answer = lambda _: Say('{\n  "z": "a \\" \\\\",\r\n  "a": [123456789012345678901234567890, 1.10]\n}\n')
    written = r'{"z":"a \" \\","a":[123456789012345678901234567890,1.10]}'
    assert adze.run(*model.flags, "-p", "go", "--output-schema", schema).out == written + "\n"
    run = adze.ask(model, "--output-schema", schema)
    assert written in run.out and list(run.result["output"]) == ["z", "a"]


@pytest.mark.parametrize("schema", ["{", "[]", '{"type": "int"}', '{"$ref": "https://example.com/s"}'])
def test_a_bad_schema_is_refused_before_any_request(adze, model, schema):
    run = adze.ask(model, "--output-schema", adze.write("s.json", schema))
    assert (run.code, run.result["status"], model.requests) == (2, "error", []) and "s.json" in run.err


def test_the_step_and_cost_limits(adze, model):
    model.answer = lambda _: call("shell", command="true")
    run = adze.ask(model, "--max-steps", "2")
    assert (run.code, run.result["status"], len(model.requests)) == (3, "max_steps", 2)
    run = adze.ask(model, "--max-cost", "0.02", "-c", "models.scripted={input_price=0, output_price=1000}")
    assert (run.code, run.result["status"], run.result["steps"]) == (3, "max_cost", 3)
    assert run.result["usage"]["cost_usd"] == pytest.approx(0.021)


def test_the_time_limit_ends_a_command(adze, model):
    model.script = [call("shell", command="sleep 600")]
    run = adze.ask(model, "--max-seconds", "1.5")
    assert (run.code, run.result["status"]) == (3, "max_seconds") and len(model.requests) <= 1


def test_refused_calls_are_listed_and_the_run_goes_on(adze, model):
    model.script = [call("shell", command="touch made")]
    run = adze.ask(model, "--mode", "normal")
    assert run.code == 0 and not (adze.work / "made").exists()
    assert [(c["name"], c["error"]) for c in run.result["denied"]] == [("shell", "approval_required")]


def test_an_interrupt_keeps_the_results_that_are_in(adze, model):
    model.script = [Say(calls=[("shell", {"command": c}) for c in ("echo quick", "echo begun; touch on; sleep 600")])]
    process = adze.start(*model.flags, "--yolo", "-p", "go")
    assert any(b"quick" in line for line in process.stderr)
    eventually((adze.work / "on").exists)
    process.send_signal(signal.SIGINT)
    assert adze.finish(process).code == 130
    adze.ask(model, "--continue")
    quick, slow = model.requests[-1].results
    assert quick == "quick\n" and slow.startswith("Error (interrupted): begun")


def test_two_signals_that_come_together_count_as_one(adze, model):
    model.script = [call("shell", command="touch on; sleep 600")]
    process = adze.start(*model.flags, "--yolo", "--json", "-p", "go")
    eventually((adze.work / "on").exists)
    for number in (signal.SIGSTOP, signal.SIGTERM, signal.SIGHUP, signal.SIGCONT):
        process.send_signal(number)
    run = adze.finish(process)
    assert (run.code, run.result["status"]) == (130, "cancelled")


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_no_descendant_outlives_adze(adze, model, how):
    stubborn = "setsid bash -c 'trap \"\" TERM; sleep 600 & echo $! > pid.new; mv pid.new pid; wait' &"
    model.script = [call("shell", command=stubborn), call("shell", command="sleep 600")]
    process = adze.start(*model.flags, "--yolo", "-p", "go")
    eventually((adze.work / "pid").exists)
    pid = int((adze.work / "pid").read_text())
    assert is_running(pid)
    process.send_signal(how)
    eventually(lambda: not is_running(pid))


def test_a_closed_stdout_ends_the_run_with_an_error(adze, model):
    model.answer = lambda _: call("shell", command="true")
    reader, writer = os.pipe()
    os.close(reader)
    run = adze.finish(adze.start(*model.flags, "--yolo", "--json", "-p", "go", stdout=writer))
    os.close(writer)
    assert run.code == 1 and "Broken pipe" in run.err and len(model.requests) <= 1


def test_a_dead_server_is_named(adze):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        run = adze.run("--base-url", url, "-p", "keep this prompt")
    assert run.code == 1 and url in run.err and "connect" in run.err
    assert adze.run("sessions", "--json").json[0]["title"] == "keep this prompt"


@pytest.mark.parametrize("body", [b"<html>Welcome to the router</html>", json.dumps({"Welcome": 1}).encode()])
def test_a_nonsensical_server_is_quoted_and_not_asked_again(adze, model, body):
    model.script = [Raw(body)]
    run = adze.ask(model)
    assert (run.code, len(model.requests)) == (1, 1) and "Welcome" in run.result["text"]


def test_instructions_come_from_the_user_the_root_and_deeper_folders(adze, model):
    adze.sh("git init -q")
    adze.write(adze.home / ".config/adze/AGENTS.md", "RULE-user")
    adze.write("AGENTS.md", b"\xef\xbb\xbfRULE-root\r\nmore")
    adze.write("CLAUDE.md", "RULE-beside")
    adze.write("app/Claude.md", "RULE-app")
    adze.write("app/db/AGENTS.md", "RULE-db")
    adze.write("app/db/a.sql", "select")
    model.script = [call("read_file", path="db/a.sql")] * 2
    adze.ask(model, "--workspace", "app")
    system = model.requests[0].items[0]["content"]
    assert system.index("RULE-user") < system.index("\n\nRULE-root\nmore") < system.index("RULE-app")
    assert "RULE-beside" in system and [r.text.count("RULE-db") for r in model.requests] == [0, 1, 1]


def test_instructions_cannot_be_a_link_to_the_users_files(adze, model):
    (adze.work / "AGENTS.md").symlink_to(adze.write(adze.home / "diary", "dear diary"))
    run = adze.ask(model)
    assert "dear diary" not in model.requests[0].text and "skipped" in run.events("notice")[0]["text"]


def test_deeper_instructions_outlive_a_run_that_ends_at_their_step(adze, model, provider):
    adze.write("db/AGENTS.md", "RULE-db")
    adze.write("db/a.sql", "select")
    model.script = [Say("", [("read_file", {"path": "db/a.sql"}), ("shell", {"command": "true"})], "hm")]
    assert adze.ask(model, "--max-steps", "1").code == 3
    assert adze.ask(model, "--continue").code == 0 and model.requests[-1].text.count("RULE-db") == 1


def test_without_a_model_deeper_instructions_come_with_the_first_result(adze):
    adze.write("db/AGENTS.md", "RULE-db")
    adze.write("db/a.sql", "select")
    pipe = adze.pipe()
    assert [pipe("read_file", path="db/a.sql")["text"].count("RULE-db") for _ in range(2)] == [1, 0]


def test_instructions_a_schema_and_piped_input_may_be_utf_16(adze, model):
    adze.write("AGENTS.md", "RULE-犬\r\n".encode("utf-16"))
    schema = adze.write("s.json", '{"const": "猫"}'.encode("utf-16"))
    model.script = [Say('"猫"')]
    run = adze.ask(model, "--output-schema", schema, stdin="piped é\r\n".encode("utf-16"))
    assert run.result["output"] == "猫" and "RULE-犬" in model.requests[0].text and "piped é" in model.requests[0].text


def test_the_stdin_that_nohup_leaves_is_passed_over_unless_it_is_asked_for(adze, model):
    with open(os.devnull, "wb") as unreadable:
        runs = [adze.finish(adze.start(*model.flags, "-p", prompt, stdin=unreadable)) for prompt in ("go", "-")]
    assert [run.code for run in runs] == [0, 2]
