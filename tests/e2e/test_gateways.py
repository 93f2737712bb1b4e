"""Providers as rows, refusals and their remedies, fallbacks, costs, listings and the debug log."""

import base64
import json

import pytest
from model_server import Raw, Say, call
from test_providers import AT_ONCE, PIXEL
from wire import sse

KEY = "made-up-key-0123456789"


def refusal(message, status=400, **more):
    return Raw({"error": {"message": message, **more}}, status, AT_ONCE)


def program(adze, name, script):
    adze.write(f"../bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    adze.env["PATH"] = f"{adze.folder / 'bin'}:{adze.env['PATH']}"


def plain(adze, *flags):
    return adze.run("--yolo", "--json", "-p", "go", *flags)


def test_a_key_command_runs_once_and_again_after_a_refusal(adze, model):
    adze.settings(
        f'[providers.Work]\nbase_url = "{model.origin}/v1"\nmodel = "m"\nkey_header = "X-Key"\n'
        f'key_command = "echo >> runs; echo {KEY}-$(wc -l < runs)"'
    )
    model.script = [
        call("shell", command="true"),
        refusal("expired", 401),
        call("shell", command=f"echo {KEY}-$((1 + 1))"),
    ]
    run = plain(adze, "--provider", "work")
    assert [request.headers["x-key"][-1] for request in model.requests] == ["1", "1", "2", "2"]
    assert run.events("tool_result")[1]["text"] == "[hidden key]\n"


def test_a_stored_key_never_goes_to_a_gateway_that_a_variable_names(adze, model, site):
    adze.run("auth", "set", "openai", KEY)
    adze.env |= {"OPENAI_BASE_URL": model.origin + "/v1", "https_proxy": site.url}
    assert "OPENAI_BASE_URL is passed over" in plain(adze, "--max-seconds", "1").err and not model.requests
    assert {visit.path for visit in site.visits} == {"api.openai.com:443"}
    adze.env["OPENAI_API_KEY"] = "gateway-key"
    assert plain(adze).code == 0 and model.requests[0].headers["authorization"] == "Bearer gateway-key"


@pytest.mark.parametrize(
    ("flags", "env", "named"),
    [
        ("--provider bedrock", {"AWS_REGION": "evil.example/"}, "AWS_REGION"),
        ("--provider azure --model m", {"AZURE_OPENAI_API_KEY": KEY}, "AZURE_OPENAI_ENDPOINT"),
        ("--provider azure --base-url http://127.0.0.1:1", {"AZURE_OPENAI_API_KEY": KEY}, "deployment"),
        ("--provider vertex -c providers.vertex.key_command=date", {}, "GOOGLE_CLOUD_PROJECT"),
        ("--provider w -c providers.w.protocol=grpc", {}, "providers.w.protocol"),
        ("--provider anthropic", {"ANTHROPIC_AUTH_TOKEN": KEY, "ANTHROPIC_BASE_URL": "gateway"}, "ANTHROPIC_BASE_URL"),
    ],
)
def test_a_wrong_setting_is_named(adze, flags, env, named):
    adze.env |= env
    run = plain(adze, *flags.split())
    assert run.code == 2 and named in run.err


def test_bedrock_takes_what_the_aws_program_exports(adze, model):
    exported = {
        "AccessKeyId": "MADEUP",
        "SecretAccessKey": KEY,
        "SessionToken": "for-now",
        "Expiration": "2999-01-01T00:00:00+00:00",
    }
    program(adze, "aws", f"echo $2 >> ~/runs; test $2 = get && echo eu-west-1 || echo '{json.dumps(exported)}'")
    model.script = [call("shell", command="true")]
    assert plain(adze, "--provider", "bedrock", "--base-url", model.origin + "/v1").code == 0
    assert (
        "MADEUP/" in model.requests[1].headers["authorization"]
        and "/eu-west-1/bedrock/" in model.requests[1].headers["authorization"]
    )
    assert (adze.home / "runs").read_text().split() == ["get", "export-credentials"]


def roles_clash(request):
    roles = " ".join(item["role"] for item in request.items)
    return "user user" in roles or "tool user" in roles


@pytest.mark.parametrize(
    ("name", "words", "refuses"),
    [
        ("compatible", "Extra inputs are not permitted: stream_options", lambda r: "stream_options" in r.body),
        ("compatible", "Use 'max_completion_tokens' instead.", lambda r: "max_tokens" in r.body),
        ("compatible", "Conversation roles must alternate", roles_clash),
        ("compatible", "System role not supported", lambda r: r.items[0]["role"] == "system"),
        (
            "compatible",
            "Tool call id was x but must be a-z, A-Z, 0-9, with a length of 9.",
            lambda r: '"call_' in r.text,
        ),
        (
            "compatible",
            "reasoning_effort: Supported values are: 'low', 'medium', and 'high'.",
            lambda r: r.body["reasoning_effort"] != "high",
        ),
        ("compatible", "Unknown field reasoning_effort", lambda r: "reasoning_effort" in r.body),
        (
            "openai",
            "Your organization must be verified to generate reasoning summaries.",
            lambda r: "summary" in r.body["reasoning"],
        ),
        ("anthropic", "cache_control: Extra inputs are not permitted", lambda r: "cache_control" in r.body),
        (
            "anthropic",
            "max_tokens: 9000 > 8192, which is the maximum allowed number of output tokens",
            lambda r: r.body["max_tokens"] > 8192,
        ),
    ],
)
def test_a_remedy_is_found_once_and_kept(adze, model, name, words, refuses):
    adze.env |= {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    adze.write("lib/AGENTS.md", "A notice after a result.")
    adze.write("lib/a")
    steps = iter([call("read_file", path="lib/a"), call("shell", command="true")])
    model.answer = lambda request: refusal(words) if refuses(request) else next(steps, Say("done"))
    run = adze.ask(model, "--provider", name, "--effort", "xhigh", "-c", "model.max_output_tokens=9000")
    assert (run.code, len(model.requests)) == (0, 4) and ("does not take the effort" in run.err) == ("effort" in words)


def test_a_remedy_that_did_not_help_is_forgotten(adze, model):
    adze.write("dot.png", base64.b64decode(PIXEL))
    model.script = [
        Say(calls=[("shell", {"command": "true"})], thinking="thought"),
        *[refusal("bad image, bad signature")] * 2,
    ]
    assert adze.ask(model, "--image", "dot.png").code == 1 and adze.ask(model, "--continue").code == 0
    assert PIXEL in model.requests[-1].text and "thought" in model.requests[-1].text


def test_a_base_url_may_lack_v1_and_a_server_may_not_stream(adze, site):
    message = {"content": "whole", "tool_calls": None}
    site.pages["/v1/chat/completions"] = Raw(
        {"choices": [{"message": message, "finish_reason": "stop"}], "usage": {"prompt_tokens": 5}}
    )
    result = plain(adze, "--base-url", site.url + "?team=blue").result
    assert (result["text"], result["usage"]["input_tokens"]) == ("whole", 5)
    assert [visit.path for visit in site.visits[:2]] == [
        "/chat/completions?team=blue",
        "/v1/chat/completions?team=blue",
    ]


def test_the_servers_own_call_id_goes_back_to_the_same_model_alone(adze, site):
    def streams(delta):
        yield sse({"choices": [{"delta": delta, "finish_reason": "stop"}]})

    piece = {"index": 0, "id": "functions.glob:0", "function": {"name": "glob", "arguments": '{"pattern": "*"}'}}
    for name in ("kimi", "kimi", "other"):
        site.pages["/v1/chat/completions"] = Raw(streams({"tool_calls": [piece]}))
        plain(adze, "--base-url", site.url + "/v1", "--model", name, "--max-steps", "1", "--continue")
    assert [visit.body.count(b"functions.glob:0") for visit in site.visits if visit.method == "POST"] == [0, 2, 0]


def test_old_images_are_dropped_in_batches(adze, model):
    for number in range(30):
        adze.write(f"{number}.png", base64.b64decode(PIXEL))
    model.script = [call("read_file", path=f"{number}.png") for number in range(30)]
    adze.ask(model)
    assert [request.text.count(PIXEL) for request in model.requests] == [*range(21), *range(5, 15)]


def test_a_fallback_takes_over_for_one_turn(adze, model):
    def tried(status, words):
        model.requests.clear()
        model.answer = lambda request: Say("fine") if request.body["model"] == "b:8b" else refusal(words, status)
        adze.ask(model, "--fallback-model", "compatible:a", "--fallback-model", "b:8b")
        return [request.body["model"] for request in model.requests]

    assert tried(529, "Overloaded") == ["scripted"] * 3 + ["a"] * 3 + ["b:8b"]
    assert tried(404, "The model does not exist") == ["scripted", "a", "b:8b"]
    assert tried(401, "Bad key") == tried(400, "Bad request") == ["scripted"]


def test_all_that_is_billed_counts_also_after_a_resume(adze, model, tmux):
    def billed(cost, finish, **more):
        return Raw(
            sse(
                {
                    "choices": [{"delta": {"content": "a"}, "finish_reason": finish}],
                    "usage": {"prompt_tokens": 1, "cost": cost, **more},
                }
            )
        )

    own_key = {"is_byok": True, "cost_details": {"upstream_inference_cost": 4}}
    model.script = [
        billed(1, "unheard-of"),
        call("subagent", task="t"),
        billed(2, "stop"),
        billed(0, "content_filter", **own_key),
    ]
    assert adze.ask(model).result["usage"]["cost_usd"] == 7
    tmux.open(*model.flags, "--continue", "--fork")
    tmux.shows("$7.00")


def test_models_are_listed_with_the_catalogues_prices_and_picked_by_a_search(adze, model, tmux):
    model.pages["/v1/models"] = {
        "data": [{"id": "text-embedding-3"}, {"id": "claude-haiku-4.5", "context_length": 9000}, {"id": "plain"}]
    }
    haiku, other = adze.run("models", "--json", *model.flags).json
    assert (haiku["context_window"], haiku["input_price"], other) == (9000, 1, {"id": "plain"})
    offline = adze.run("models", "--provider", "mistral")
    assert "mistral-large-latest" in offline.out and "from the catalogue of 20" in offline.err
    tmux.open(*model.flags)
    tmux.enter("/model")
    tmux.shows("9k window · $1 in")
    tmux.type("haik")
    tmux.hides("plain")
    tmux.press("Enter")
    tmux.enter("go")
    tmux.shows("done")
    assert model.requests[0].body["model"] == "claude-haiku-4.5" and "cache_control" in model.requests[0].text


def test_the_debug_log_has_each_kind_of_record_and_no_key(adze, model):
    adze.env |= {"ADZE_API_KEY": KEY, "ADZE_DEBUG_LOG": str(adze.write("../log")), "MY_SECRET": "own-" + KEY[::-1]}
    model.script = [refusal(f"Busy, {KEY}", 500), call("shell", command="echo $MY_SECRET")]
    adze.ask(model)
    text = (adze.folder / "log").read_text()
    assert {json.loads(line)["type"] for line in text.splitlines()} == {
        "http_request",
        "http_response",
        "child",
        "policy",
    }
    assert (
        "Busy" in text
        and KEY not in text
        and KEY[::-1] not in text
        and (adze.folder / "log").stat().st_mode & 0o777 == 0o600
    )
