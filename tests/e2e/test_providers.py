"""Each protocol against a server that is as strict as the real one."""

import base64
import email.utils
import itertools
import json
import signal
import time

import pytest
import wire
from harness import eventually
from model_server import ModelServer, Raw, Say, call
from test_hardening import capped
from wire import sse

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
AT_ONCE = {"Retry-After": "0"}


def step(number):
    calls = [("shell", {"command": f"echo é{number}{side}"}) for side in "ab"]
    return Say(f"Step {number}.", calls, thinking=f"thought-{number}")


def test_each_request_extends_the_last_across_resumes(adze, model, provider):
    model.script = [step(1), step(2), Say("Half.", thinking="so"), step(3), Say("All.")]
    assert adze.ask(model).result["text"] == "Half."
    adze.write("AGENTS.md", "A rule that came too late.")
    assert adze.ask(model, "--continue").result["text"] == "All."
    for before, after in itertools.pairwise(model.requests):
        assert after.items[: len(before.items)] == before.items
        assert after.body | {"messages": 0, "input": 0} == before.body | {"messages": 0, "input": 0}
    last = model.requests[-1]
    assert last.results == [f"é{number}{side}\n" for number in (1, 2, 3) for side in "ab"]
    assert last.text.index("thought-1") < last.text.index("thought-2") < last.text.index("thought-3")


def test_reasoning_goes_back_only_to_the_model_that_made_it(adze, model, provider):
    model.script = [step(1)]
    adze.ask(model)
    for flags in (["--model", "another"], []):
        assert adze.ask(model, "--continue", *flags).code == 0
        assert "thought-1" not in model.requests[-1].text and "Step 1." in model.requests[-1].text


def test_a_session_moves_through_all_providers(adze, model):
    names = ["anthropic", "openai", "gemini", "deepseek", "openrouter", "ollama", "compatible", "anthropic"]
    for number, name in enumerate(names):
        model.script = [step(number)]
        adze.env[f"{name.upper()}_API_KEY"] = name
        assert adze.ask(model, "--provider", name, "--continue").code == 0
        assert len(model.requests[-1].results) == 2 * (number + 1)
    sent = {(request.headers.get("x-api-key") or request.headers.get("authorization")) for request in model.requests}
    assert sent == {"anthropic", None} | {f"Bearer {name}" for name in names[1:5]}
    gemini, deepseek = ([m for m in model.requests[n].items if m["role"] == "assistant"] for n in (4, 6))
    assert "skip_thought" in gemini[0]["tool_calls"][0]["extra_content"]["google"]["thought_signature"]
    assert all(message["reasoning_content"] == "" for message in deepseek)


def test_odd_replies_never_spoil_a_later_request(adze, model, provider):
    touch = '{"command": "touch made"}'
    model.script = [
        Say(thinking="only thoughts"),
        Say(" \n", [("shell", touch[:-4]), ("local.run_command", {"command": "true"}), ("what is this?", {})]),
        Say(calls=[("shell", touch)], cut_off=True, thinking="hurry"),
    ]
    run = adze.ask(model)
    errors = sorted(result.get("error", "") for result in run.events("tool_result"))
    assert (run.code, errors) == (0, ["", "invalid_arguments", "invalid_arguments", "unknown_tool"])
    assert not (adze.work / "made").exists()


def test_images_reach_the_model_from_a_flag_and_a_result(adze, model, provider):
    adze.write("dot.png", base64.b64decode(PIXEL))
    model.script = [Say(calls=[("read_file", {"path": "dot.png"}), ("shell", {"command": "true"})])]
    adze.ask(model, "--image", "dot.png")
    adze.ask(model, "--continue")
    assert [request.text.count(PIXEL) for request in model.requests] == [1, 2, 2]


def test_a_refused_image_is_set_aside_for_good(adze, model, provider):
    adze.write("dot.png", base64.b64decode(PIXEL))
    refusal = Raw({"error": {"message": "Could not process image"}}, 400)
    model.answer = lambda request: refusal if PIXEL in request.text else Say("blind")
    assert adze.ask(model, "--image", "dot.png").code == adze.ask(model, "--continue").code == 0
    assert len(model.requests) == 3


def test_refused_reasoning_is_set_aside_once(adze, model, provider):
    model.script = [step(1), *[Raw({"error": {"message": "Invalid `signature` in block"}}, 400)] * 2]
    run = adze.ask(model)
    assert run.code == 1 and ["thought-1" in request.text for request in model.requests] == [False, True, False]


def test_a_loaded_tool_keeps_the_prefix_where_the_protocol_has_a_way(adze, model, provider):
    load = Say(calls=[("load_tools", {"names": ["context", "shell"]}), ("shell", {"command": "true"})], thinking="hm")
    model.script = [load, load, call("context", action="status")]
    assert adze.ask(model).code == adze.ask(model, "--continue").code == 0
    first, *later = model.requests
    assert "context" not in first.tools and all(request.tools == [*first.tools, "context"] for request in later)
    if provider in ("openai", "anthropic"):
        assert [tool for tool in later[-1].body["tools"] if not tool.get("defer_loading")] == first.body["tools"]


def test_effort_is_said_in_each_protocols_words(adze, model, provider):
    adze.ask(model, "--effort", "HIGH")
    body = model.requests[0].body
    said = [body.get("reasoning_effort"), body.get("think")]
    said += [body.get(key, {}).get("effort") for key in ("reasoning", "output_config")]
    assert [word for word in said if word] == [True if provider == "ollama" else "high"]


def test_failures_that_may_pass_are_retried_and_no_text_is_doubled(adze, model, provider):
    def answer(request):
        whole = getattr(wire, request.protocol.title()).stream(request, Say("first try " * 20), model.numbers)
        date = email.utils.formatdate(time.time() - 5, usegmt=True)
        failures = [Raw(b"", 429, AT_ONCE), Raw(b"<h1>Bad gateway</h1>", 502, {"Retry-After": date})]
        failures.append(Raw(b"".join(list(whole)[:9]), hang_up=True))
        return [*failures, Say("whole")][min(len(model.requests) - 1, 3)]

    model.answer = answer
    run = adze.ask(model)
    assert (run.result["text"], [retry["delay_ms"] for retry in run.events("retry")][:2]) == ("whole", [0, 0])
    adze.ask(model, "--continue")
    assert "first try" not in model.requests[-1].text


def test_retries_end_after_five(adze, model):
    model.answer = lambda _: Raw({"error": {"message": "on fire"}}, 500, AT_ONCE)
    run = adze.ask(model)
    assert (run.code, len(model.requests)) == (1, 6) and "on fire" in run.result["text"]


def test_a_refused_request_is_not_retried_whatever_its_words(adze, model):
    model.script = [Raw({"error": {"message": "unknown field rate_limit"}}, 400)]
    assert (adze.ask(model).code, len(model.requests)) == (1, 1)


def test_a_refused_key_is_not_retried_and_not_repeated(adze, model):
    adze.env["ADZE_API_KEY"] = "sk-very-secret"
    model.script = [Raw({"error": {"message": "Incorrect key: sk-very-secret"}}, 401)]
    run = adze.ask(model)
    assert (run.code, len(model.requests)) == (1, 1)
    assert "Incorrect key" in run.err and "ADZE_API_KEY" in run.err and "very-secret" not in run.out + run.err


def test_throttling_inside_a_stream_is_a_visible_wait_that_can_be_cancelled(adze, model):
    def throttle(wait):
        return Raw(sse({"error": {"code": "rate_limit_exceeded", "message": f"Please try again in {wait}."}}))

    model.script = [throttle("20ms"), Say("through"), throttle("300s")]
    run = adze.ask(model)
    assert (run.events("retry")[0]["delay_ms"], run.result["text"]) == (20, "through")
    process = adze.start(*model.flags, "-p", "go")
    assert b"trying again in 300" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert adze.finish(process).code == 130


def test_keep_alives_do_not_hide_a_stall(adze, model):
    token = sse({"choices": [{"delta": {"content": "one"}}]})
    idle = itertools.cycle([b": ping\n\n", sse({"choices": [{"delta": {"content": ""}}]})])
    stalls = [Raw(model.paced(itertools.chain([token], idle), 0.05))]
    model.answer = lambda _: stalls.pop() if stalls else Say("one two")  # on a busy machine any try may be too slow
    run = adze.ask(model, "-c", "model.stall_seconds=1")
    assert run.result["text"] == "one two" and "stalled" in run.events("retry")[0]["reason"]


def test_the_connection_is_reused_and_the_window_comes_from_the_server(adze, model):
    def window():
        return [report["context_window"] for report in adze.ask(model).events("usage")][-1]

    wait = call("shell", command="sleep 0.2")
    model.script = [wait] * 3
    adze.ask(model, "-c", "model.context_window=9000")
    assert model.connections == 1
    model.answer = lambda request: wait if len(request.results) < 2 else Say("done")
    assert window() == 128_000
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 20_000}}
    eventually(lambda: window() == 20_000)
    model.pages["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": 30_000}]}
    eventually(lambda: window() == 30_000)


def test_the_proxy_variables_hold_but_never_for_loopback(adze, model):
    with ModelServer() as proxy:
        adze.env["http_proxy"] = proxy.origin
        assert adze.ask(model, "--base-url", "http://model.invalid/v1").code == 0 and adze.ask(model).code == 0
        assert (len(proxy.requests), len(model.requests)) == (1, 1)


def test_words_may_come_in_parts_and_hold_half_a_surrogate_pair(adze, model):
    delta = {"content": [{"type": "text", "text": "a\ud83d 🐙 \\ud83d \udc19"}]}
    event = json.dumps({"choices": [{"delta": delta, "finish_reason": "stop"}]})
    model.script = [Raw(f"data: {event}\n\n".encode())]
    assert adze.ask(model).result["text"] == "a\ufffd 🐙 \\ud83d \ufffd"


def test_arguments_that_go_on_after_a_nul_are_not_run(adze, model):
    model.script = [Say(calls=[("shell", '{"command": "touch ran"}\0 and more')])]
    assert adze.ask(model).events("tool_result")[0]["error"] == "invalid_arguments"
    assert not (adze.work / "ran").exists()


def test_a_return_alone_ends_a_line_of_events(adze, model):
    deltas = [{"delta": {"content": "one "}}, {"delta": {"content": "two"}, "finish_reason": "stop"}]
    model.script = [Raw(b"".join(sse({"choices": [delta]}) for delta in deltas).replace(b"\n", b"\r"))]
    assert adze.ask(model).result["text"] == "one two"


@pytest.mark.bulk
def test_all_parts_of_a_reply_count_against_its_limit(adze, model):
    piece = sse({"choices": [{"delta": {"tool_calls": [{"index": 777, "id": "x" * (1 << 20)}]}}]})
    model.script = [Raw(piece.replace(b"777", b"%d" % index) for index in range(4096))]
    run = adze.run(*model.flags, "-p", "go", **capped(300))
    assert run.code == 1 and "limit of 64 MiB" in run.err


def test_a_refusal_that_breaks_off_is_still_not_retried(adze, model):
    model.script = [Raw({"error": {"message": "no such key"}}, 401, hang_up=True)]
    run = adze.ask(model)
    assert (run.code, len(model.requests)) == (1, 1) and "no such key" in run.result["text"]


def test_small_values_count_by_the_memory_that_they_take(adze, model):
    piece = sse({"choices": [{"delta": {"reasoning_details": [{"data": [0] * 50_000}]}}]})
    model.script = [Raw(piece * 22)]
    run = adze.ask(model)
    assert run.code == 1 and "limit of 64 MiB" in run.err


def test_usage_below_zero_counts_as_none(adze, model):
    usage = {"prompt_tokens": -5, "completion_tokens": 3, "cost": -1}
    model.script = [Raw(sse({"choices": [{"delta": {"content": "a"}, "finish_reason": "stop"}], "usage": usage}))]
    counted = adze.ask(model).result["usage"]
    assert (counted["input_tokens"], counted["output_tokens"], counted.get("cost_usd")) == (0, 3, None)
