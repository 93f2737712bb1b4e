"""A run says truly how it ended."""

import itertools
import json

import pytest
import wire
from model_server import Raw, Say, call

WRITTEN = '<tool_call>{"name": "shell", "arguments": {"command": "touch made"}}</tool_call>'


def chat(*texts, finish="stop", **choice):
    events = [{"choices": [{"delta": {"content": text}}]} for text in texts]
    events += [{"choices": [{"delta": {}, "finish_reason": finish, **choice}]}] if finish else []
    return Raw(b"".join(map(wire.sse, events)) + b"data: [DONE]\n\n")


def ended(run):
    return run.code, run.result["status"]


def test_the_pieces_of_a_cut_off_answer_are_joined(adze, model, provider):
    model.script = [Say(piece, cut_off=True) for piece in ("One", ", two", ", thr")] + [Say("ee.")]
    run = adze.ask(model)
    assert (run.code, run.result["text"]) == (0, "One, two, three.")


@pytest.mark.parametrize(("last", "ending"), [(" done.", (0, "success")), ("", (1, "error"))])
def test_silence_does_not_finish_an_answer_that_was_cut_off(adze, model, last, ending):
    model.script = [Say("Half", cut_off=True), Say(""), Say(last)]
    run = adze.ask(model)
    assert ended(run) == ending and (run.result["text"] == "Half done." if last else "cut off" in run.result["text"])


def test_bad_replies_that_take_turns_end_too(adze, model):
    replies = itertools.cycle([Say(""), Say(WRITTEN)])
    model.answer = lambda _: next(replies)
    assert ended(adze.ask(model)) == (1, "error") and len(model.requests) == 9


@pytest.mark.parametrize("path", [".env", "../outside"])
def test_a_path_that_no_tool_may_touch_counts_as_a_refusal(adze, model, path):
    model.script = [call("write_file", path=path, content="")]
    assert adze.ask(model, "--fail-on-refusal").code == 4


def test_only_the_pieces_after_the_last_call_are_the_answer(adze, model):
    model.script = [Say("Well", cut_off=True), call("glob", pattern="*"), Say("No", cut_off=True), Say("ne.")]
    assert adze.ask(model).result["text"] == "None."


@pytest.mark.parametrize(
    "reply",
    [Say("on and on", cut_off=True), Say(thinking="hm", cut_off=True), Say(calls=[("shell", '{"comm')], cut_off=True)],
)
def test_a_fourth_cut_in_a_row_is_an_error(adze, model, reply):
    model.answer = lambda _: reply
    run = adze.ask(model)
    assert ended(run) == (1, "error") and "limit on output" in run.result["text"] and len(model.requests) == 4


@pytest.mark.parametrize(
    "broken",
    [
        chat("I will.", finish="insufficient_system_resource"),
        chat("I will.", finish="tool_calls"),
        chat("I will.", native_finish_reason="MALFORMED_FUNCTION_CALL"),
        Raw({"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}, 400),
        Raw(wire.sse({"error": {"message": "No.", "type": "invalid_request_error", "code": "tool_use_failed"}})),
    ],
)
def test_an_unclean_end_is_tried_again(adze, model, broken):
    model.script = [broken]
    run = adze.ask(model)
    assert (run.code, run.result["text"], len(run.events("retry"))) == (0, "done", 1)


@pytest.mark.bulk
def test_an_unclean_end_for_good_is_quoted(adze, model):
    model.answer = lambda _: chat("I will.", finish="recitation")
    run = adze.ask(model)
    assert ended(run) == (1, "error") and "recitation" in run.result["text"]


@pytest.mark.parametrize("finish", [None, "STOP", "eos"])
def test_other_clean_ends(adze, model, finish):
    model.script = [chat("Fine.", finish=finish)]
    assert adze.ask(model).result["text"] == "Fine." and len(model.requests) == 1


def test_silence_fails_unless_the_turn_made_calls(adze, model):
    model.answer = lambda _: Say(" ")
    assert ended(adze.ask(model)) == (1, "error") and len(model.requests) == 2
    replies = iter([Say(), call("glob", pattern="*"), Say(), Say()])
    model.answer = lambda _: next(replies)
    run = adze.ask(model)
    assert ended(run) == (0, "success") and "without a word" in run.err and next(replies, None) is None


def test_a_call_in_text_is_never_run(adze, model):
    model.answer = lambda _: Say("On it.\n" + WRITTEN)
    run = adze.ask(model)
    assert ended(run) == (1, "error") and "as text" in run.result["text"]
    assert len(model.requests) == 3 and not (adze.work / "made").exists()
    assert not any("response_format" in request.body for request in model.requests)


def test_a_worker_that_never_answers_has_failed(adze, model):
    turn = iter([call("subagent", task="look"), Say("done")])
    model.answer = lambda request: Say(WRITTEN) if request.purpose == "worker" else next(turn)
    assert "as text" in adze.ask(model).events("tool_result")[-1]["text"]


@pytest.mark.parametrize(("mode", "made"), [("--yolo", True), ("--plan", False)])
def test_ollama_is_then_held_to_one_call_that_passes_the_gate(adze, model, mode, made):
    model.script = [Say(WRITTEN), Say('{"name": "shell", "arguments": {"command": "touch made"}}')]
    run = adze.ask(model, "--provider", "ollama", mode)
    assert ["format" in request.body for request in model.requests] == [False, True, False]
    names = [one["properties"]["name"]["const"] for one in model.requests[1].body["format"]["anyOf"]]
    assert names == model.requests[1].tools and (adze.work / "made").exists() == made
    assert "".join(event["text"] for event in run.events("text_delta")) == WRITTEN + "done"


def test_a_leading_think_block_is_reasoning_however_it_is_cut(adze, model):
    model.script = [chat(*"\n<think>a < b</th?</think>\n\nIt is <think> here.")]
    run = adze.ask(model)
    assert run.result["text"] == "It is <think> here."
    assert "".join(event["text"] for event in run.events("reasoning_delta")) == "a < b</th?"


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_cycle_is_told_after_three_times_and_ended_after_eight(adze, model, length):
    rounds = itertools.cycle(call("shell", command=f"seq {9000 + n}") for n in range(length))
    model.answer = lambda _: next(rounds)
    run = adze.ask(model, "-c", "model.context_window=1000000")
    assert ended(run) == (1, "error") and len(model.requests) == 8 * length
    assert ["three times" in request.text for request in model.requests].index(True) == 3 * length


def test_new_results_are_no_repetition_and_the_guard_can_be_off(adze, model):
    model.script = [call("shell", command="echo >> count; wc -l count")] * 10
    assert adze.ask(model).code == 0
    model.script = [call("glob", pattern="*")] * 10
    assert adze.ask(model, "-c", "extensions.repetition=false").code == 0


def test_a_failed_check_sends_the_model_back(adze, model):
    model.script = [Say("All set."), call("write_file", path="ok", content="")]
    run = adze.ask(model, "--check", "test -e ok || { seq 5000; echo why >&2; exit 9; }")
    assert (run.code, run.result["check"]) == (0, {"passed": True, "exit_code": 0, "runs": 2})
    told = model.requests[1].items[-1]["content"]
    assert "5000\nwhy" in told and "exit code 9" in told and len(told) < 7000
    assert [event["name"] for event in run.events("tool_result")] == ["write_file"]


@pytest.mark.parametrize(("rounds", "runs"), [(0, 1), (2, 3)])
def test_a_check_that_never_passes(adze, model, rounds, runs):
    run = adze.ask(model, "--check", "echo broken; exit 7", "-c", f"check.rounds={rounds}")
    assert ended(run) == (1, "error") and run.result["check"] == {"passed": False, "exit_code": 7, "runs": runs}
    assert "broken" in run.result["text"]


def test_a_check_that_hangs_fails(adze, model):
    run = adze.ask(model, "--check", "sleep 60", "-c", "check.timeout_seconds=0.2", "-c", "check.rounds=0")
    assert run.code == 1 and "timed out" in run.result["text"]


def test_a_check_needs_no_approval_and_has_the_sandbox(adze, model):
    assert adze.ask(model, "--mode", "normal", "--check", "touch ran").code == 0 and (adze.work / "ran").exists()
    assert adze.ask(model, "--sandbox", "read-only", "--check", "touch other").code == 1
    assert not (adze.work / "other").exists()


def test_a_project_sets_a_check_only_when_trusted(adze, model):
    adze.write(".adze/config.toml", 'check.command = "touch ran"')
    assert "check" not in adze.ask(model).result and not (adze.work / "ran").exists()
    adze.run("trust")
    assert adze.ask(model).result["check"]["passed"]


@pytest.mark.parametrize(("command", "constrained"), [("python3 -c ''", True), ("touch new", False)])
def test_a_failed_check_constrains_only_when_no_file_changed(adze, model, command, constrained):
    model.script = [call("shell", command=command)]
    adze.ask(model, "--provider", "ollama", "--check", "false", "-c", "check.rounds=1")
    assert ("format" in model.requests[2].body) == constrained


def test_a_constrained_call_cannot_repeat_what_led_nowhere(adze, model):
    adze.write("a", "one\n")
    guess = call("edit_file", path="a", old="two", new="three")
    model.script = [guess, call("read_file", path="a"), guess]
    adze.ask(model, "--provider", "ollama", "--check", "false", "-c", "check.rounds=1")
    names = {one["properties"]["name"]["const"] for one in model.requests[4].body["format"]["anyOf"]}
    assert set(model.requests[4].tools) - names == {"read_file", "edit_file"}


def test_refusals_can_fail_the_run_and_the_hint_names_no_given_flag(adze, model):
    def run(*flags):
        model.script = [call("shell", command="git reset --hard")]
        return adze.run(*model.flags, "-p", "go", *flags)

    assert run().code == 0
    refused = run("--fail-on-refusal", "--auto-approve", "--auto")
    assert refused.code == 4 and "Refused: 1 call" in refused.err and "--auto" not in refused.err
    line = json.dumps({"name": "shell", "arguments": {"command": "true"}}).encode()
    assert adze.run("tool", "--fail-on-refusal", stdin=line).code == 4


def test_progress_marks_failed_commands(adze, model):
    model.script = [call("shell", command="exit 3"), call("shell", command="sleep 9", timeoutSeconds=0.1)]
    said = adze.run(*model.flags, "--yolo", "-p", "go").err
    assert "✗ shell exit 3 (exit code 3)" in said and "✗ shell sleep 9 (timed out" in said and "✓" not in said


def test_a_model_with_brief_tools_can_wait_for_a_slow_command(adze, model):
    model.script = [
        call("shell", command="sleep 1; touch late"),
        call("process", action="poll", id="p1", waitForExit=True),
    ]
    adze.ask(model, "--yolo", "-c", "model.brief_tools=true", "-c", "shell.foreground_seconds=0.05")
    assert (adze.work / "late").exists() and "process" not in model.requests[0].text


def test_a_path_that_starts_with_the_workspaces_own_name_is_put_right(adze):
    adze.write("src/a", "")
    assert "so that is src/a." in adze.pipe()("read_file", path=f"{adze.work.name}/src/a")["text"]
