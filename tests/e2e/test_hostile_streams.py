"""What a broken or hostile server may stream in the Responses and Messages protocols."""

import json

import pytest
from harness import SANITIZED
from model_server import Raw

MEBIBYTE = "x" * (1 << 20)


def sse(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def item(index, kind="done", **fields):
    return {"type": f"response.output_item.{kind}", "output_index": index, "item": fields}


def block(index, **fields):
    return {"type": "content_block_start", "index": index, "content_block": fields}


def delta(index, **fields):
    return {"type": "content_block_delta", "index": index, "delta": fields}


def words(provider, text, index=0):
    if provider == "openai":
        return [item(index, type="message", role="assistant", content=[{"type": "output_text", "text": text}])]
    return [block(index, type="text", text=""), delta(index, type="text_delta", text=text)]


def ending(provider, **usage):
    if provider == "openai":
        return [{"type": "response.completed", "response": {"usage": usage}}]
    return [{"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}, {"type": "message_stop"}]


FLOODS = {
    "openai": [
        lambda n: item(n, "added", type="function_call", call_id=MEBIBYTE, name="a"),
        lambda n: item(n, type="reasoning", id=f"r{n}", encrypted_content=MEBIBYTE),
        lambda n: item(n, type="reasoning", id=f"r{n}", summary=[{}] * 100_000),
        lambda _: {"type": "response.function_call_arguments.delta", "output_index": 0, "delta": MEBIBYTE},
    ],
    "anthropic": [
        lambda n: block(n, type="tool_use", id=MEBIBYTE, name="a"),
        lambda n: block(n, type="redacted_thinking", data=MEBIBYTE),
        lambda n: block(n, type="server_tool_use", input={"a": [{}] * 100_000}),
        lambda n: delta(0, type="signature_delta", signature=MEBIBYTE) if n else block(0, type="thinking"),
    ],
}

pytestmark = pytest.mark.parametrize("provider", list(FLOODS), indirect=True)


def ask(adze, model, events):
    model.script = [Raw(map(sse, events))]
    return adze.ask(model)


@pytest.mark.skipif(SANITIZED, reason="64 MiB take it minutes")
@pytest.mark.parametrize("number", range(4))
@pytest.mark.bulk
def test_all_parts_of_a_reply_count_against_its_limit(adze, model, provider, number):
    run = ask(adze, model, map(FLOODS[provider][number], range(100)))
    assert run.code == 1 and "limit of 64 MiB" in run.err


@pytest.mark.parametrize("index", [-1, 2**40, 1e300, "0", None])
def test_any_index_will_do(adze, model, provider, index):
    assert ask(adze, model, words(provider, "fine", index) + ending(provider)).result["text"] == "fine"


def test_half_a_surrogate_pair_and_usage_below_zero(adze, model, provider):
    result = ask(adze, model, words(provider, "a\ud83d 🐙") + ending(provider, input_tokens=-5, output_tokens=3)).result
    assert (result["text"], result["usage"]["input_tokens"], result["usage"]["output_tokens"]) == ("a\ufffd 🐙", 0, 3)


def test_a_return_alone_ends_a_line(adze, model, provider):
    model.script = [Raw(b"".join(map(sse, words(provider, "fine") + ending(provider))).replace(b"\n", b"\r"))]
    assert adze.ask(model).result["text"] == "fine"


def test_arguments_that_go_on_after_a_nul_are_not_run_and_spoil_nothing(adze, model, provider):
    text = '{"command": "touch ran"}\0 and more'
    calls = {
        "openai": [item(0, type="function_call", call_id="c", name="shell", arguments=text)],
        "anthropic": [
            block(0, type="tool_use", id="c", name="shell"),
            delta(0, type="input_json_delta", partial_json=text),
        ],
    }
    run = ask(adze, model, calls[provider] + ending(provider))
    assert (
        run.code == 0
        and run.events("tool_result")[0]["error"] == "invalid_arguments"
        and not (adze.work / "ran").exists()
    )
