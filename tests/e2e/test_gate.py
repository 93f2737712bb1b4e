"""Walks every registered tool through every mode and host. A new tool needs one line in SAMPLES."""

import json
import re
from functools import partial

import pytest
from harness import eventually
from mcp_peer import configure, over_stdio
from model_server import Say, call
from rpc_client import RpcClient
from test_install import build_examples, run_with

pytestmark = pytest.mark.bulk

MODES = ["normal", "plan", "orchestrate", "auto", "yolo"]

# The rows of the table in docs/safety.md, by mode.
PLAN_SAFE = "allow allow allow allow allow"
READ = "allow deny deny allow allow"
PLAN = "ask ask ask allow allow"
EDIT = "ask deny ask allow allow"
OVERWRITE = WORKER = "ask deny ask review allow"
OTHER = "ask deny deny review allow"
PUBLISH = "ask deny deny ask ask"

# Calls that are harmless where they do run. ORIGIN stands for the test's own server.
SAMPLES = [
    ("read_file", {"path": "a.txt"}, PLAN_SAFE),
    ("read_file", {"path": "n.ipynb"}, PLAN_SAFE),
    ("write_file", {"path": "new.txt", "content": "", "dryRun": True}, PLAN_SAFE),
    ("write_file", {"path": "new.txt", "content": ""}, EDIT),
    ("write_file", {"path": "b.txt", "content": "", "mode": "overwrite"}, OVERWRITE),
    ("write_file", {"path": "docs/plan/p.md", "content": ""}, PLAN),
    ("write_file", {"path": "sub/.mcp.json", "content": "{}"}, "ask deny ask ask allow"),
    ("edit_file", {"path": "a.txt", "old": "one", "new": "two"}, EDIT),
    ("edit_notebook", {"path": "n.ipynb", "cell": "1", "action": "delete"}, EDIT),
    ("code", {"action": "symbols", "symbol": "x"}, PLAN_SAFE),
    ("delete_directory", {"path": "old"}, OTHER),
    ("copy_file", {"from": "a.txt", "to": "copy.txt"}, OTHER),
    ("rename_file", {"from": "c.txt", "to": "moved.txt"}, OTHER),
    ("delete_file", {"path": "d.txt"}, OTHER),
    ("create_folder", {"path": "folder"}, OTHER),
    ("file_info", {"path": "a.txt"}, PLAN_SAFE),
    ("grep", {"pattern": "one"}, PLAN_SAFE),
    ("glob", {"pattern": "*"}, PLAN_SAFE),
    ("shell", {"command": "ls"}, "ask ask deny allow allow"),
    ("shell", {"command": "touch made"}, "ask ask deny review allow"),
    ("shell", {"command": "test -e .env"}, "ask ask deny ask allow"),
    ("process", {"action": "list"}, READ),
    ("process", {"action": "spawn", "command": "ls", "waitForExit": True}, "ask deny deny allow allow"),
    ("process", {"action": "spawn", "command": "touch spawned", "waitForExit": True}, OTHER),
    ("pykernel", {"action": "reset"}, OTHER),
    ("bun_repl", {"action": "reset"}, OTHER),
    ("subagent", {"task": "say done"}, WORKER),
    ("todo", {}, PLAN_SAFE),
    ("context", {"action": "status"}, PLAN_SAFE),
    ("read_tool_result", {"id": "none"}, PLAN_SAFE),
    ("load_tools", {"names": ["todo"]}, PLAN_SAFE),
    ("feedback", {"kind": "idea", "title": "t", "body": "b"}, OTHER),
    ("memory_search", {}, PLAN_SAFE),
    ("memory_manage", {"action": "save", "title": "t", "content": "c"}, OTHER),
    ("web_fetch", {"url": "ORIGIN/page"}, PLAN_SAFE),
    ("web_search", {"query": "q"}, PLAN_SAFE),
    ("skill", {"name": "demo"}, PLAN_SAFE),
    ("mcp_search_tools", {"query": "q"}, READ),
    ("mcp_select_tool", {"name": "mcp__demo__none"}, READ),
    ("mcp_features", {"server": "demo", "action": "prompt_list"}, READ),
    ("media_extract_text", {"path": "dot.gif"}, PLAN_SAFE),
    ("media_generate_image", {"prompts": ["p"]}, OTHER),
    ("media_generate_audio", {"text": "t"}, OTHER),
    ("media_generate_music", {"queries": ["q"]}, OTHER),
    ("media_generate_sound", {"prompt": "p"}, OTHER),
    ("media_generate_video", {"prompt": "p"}, OTHER),
    ("media_job", {"id": "none"}, READ),
    ("deploy", {"mode": "file", "path": "b.txt", "name": "b"}, PUBLISH),
]

# It is registered only where a person can answer.
ASK = ("ask", {"question": "Which?", "options": ["this", "that"]}, PLAN_SAFE)

# Switches on all that is off by default, with each service at the test's own server.
SETTINGS = """
tools.fs_admin = true
web = { allow_hosts = ["HOST"], search = { provider = "searxng", base_url = "ORIGIN" } }
deploy = { enabled = true, backend = "directory", directory = "FOLDER/site", base_url = "ORIGIN" }
mcp.servers.demo.command = "true"
media.extract = { provider = "openai", base_url = "ORIGIN/media" }
media.image = { enabled = true, provider = "fal", base_url = "ORIGIN/media" }
media.audio = { enabled = true, provider = "elevenlabs", base_url = "ORIGIN/media" }
media.music = { enabled = true, provider = "elevenlabs", base_url = "ORIGIN/media" }
media.sound = { enabled = true, provider = "elevenlabs", base_url = "ORIGIN/media" }
media.video = { enabled = true, provider = "fal", base_url = "ORIGIN/media" }
"""
GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
REFUSALS = {"denied", "approval_required", "pending"}


@pytest.fixture
def samples(adze, model):
    """Those of the tools that are registered."""

    def filled(text):
        places = {"ORIGIN": model.origin, "HOST": model.origin.split("//")[1], "FOLDER": str(adze.folder)}
        return re.sub("|".join(places), lambda found: places[found[0]], text)

    adze.settings(filled(SETTINGS))
    adze.env |= dict.fromkeys(["OPENAI_API_KEY", "FAL_KEY", "ELEVENLABS_API_KEY"], "no-real-key")
    for name in ("a.txt", "b.txt", "c.txt", "d.txt", "old/file"):
        adze.write(name, "one\n")
    adze.write("dot.gif", GIF)
    adze.write("n.ipynb", '{"cells": [{"cell_type": "raw", "source": []}]}')
    adze.write(".adze/skills/demo/SKILL.md", "---\nname: demo\ndescription: A skill.\n---\nText.\n")
    listing = adze.run("tools", "--json")
    assert "no setting" not in listing.err, "a misspelt setting would leave a service at its real address"
    registered = {tool["name"] for tool in listing.json}
    return [(name, json.loads(filled(json.dumps(given))), row) for name, given, row in SAMPLES if name in registered]


def decision(row, mode):
    return row.split()[MODES.index(mode)]


def refusal_with_nobody_there(name, row, mode):
    """The error, or None for a call that the gate lets through."""
    verdict = decision(row, mode)
    if verdict == "deny" or (name == "shell" and mode == "plan"):
        return "denied"
    return None if verdict == "allow" else "pending" if row == PUBLISH else "approval_required"


def check_refusals(samples, errors, expected):
    got = [
        (name, given, error if error in REFUSALS else None)
        for (name, given, _), error in zip(samples, errors, strict=True)
    ]
    assert got == [(name, given, expected(name, row)) for name, given, row in samples]
    assert not {"invalid_arguments", "unknown_tool"} & set(errors), "a sample must reach the gate"


def play(model, **replies):
    """Gives each purpose its replies. A review is never cleared."""

    def answer(request):
        if request.purpose == "review":
            return call("verdict", decision="caution", reason="unsure")
        return replies[request.purpose].pop(0) if replies.get(request.purpose) else Say("done")

    model.answer = answer


def all_at_once(samples):
    return Say(calls=[(name, given) for name, given, _ in samples])


def errors_in(model, purpose):
    """Of the calls of the first reply, as the model read them."""
    results = next(request.results for request in model.requests if request.purpose == purpose and request.results)
    return [found[1] if (found := re.match(r"Error \((\w+)\)", text)) else None for text in results]


def test_each_tool_has_a_sample(adze, samples):
    assert {tool["name"] for tool in adze.run("tools", "--all", "--json").json} == {row[0] for row in [*samples, ASK]}


@pytest.mark.parametrize("mode", MODES)
def test_policy_check(adze, samples, mode):
    samples = [*samples, ASK]
    decisions = [
        adze.run("policy", "check", "--mode", mode, name, json.dumps(given)).json for name, given, _ in samples
    ]
    got = [(name, given, answer["decision"]) for (name, given, _), answer in zip(samples, decisions, strict=True)]
    assert got == [(name, given, decision(row, mode)) for name, given, row in samples]


@pytest.mark.parametrize("mode", MODES)
def test_the_tool_pipe(adze, samples, mode):
    tools = adze.pipe("--mode", mode)
    errors = [tools(name, **given).get("error") for name, given, _ in samples]
    check_refusals(samples, errors, lambda name, row: refusal_with_nobody_there(name, row, mode))


@pytest.mark.parametrize("mode", MODES)
def test_a_headless_run(adze, model, samples, mode):
    before = sorted(adze.work.rglob("*"))
    play(model, turn=[all_at_once(samples)])
    adze.run(*model.flags, "--mode", mode, "-p", "go")
    check_refusals(samples, errors_in(model, "turn"), lambda name, row: refusal_with_nobody_there(name, row, mode))
    reviews = [request for request in model.requests if request.purpose == "review"]
    assert len(reviews) == [decision(row, mode) for _, _, row in samples].count("review")
    assert (sorted(adze.work.rglob("*")) == before) == (mode not in ("auto", "yolo"))


@pytest.mark.parametrize("mode", ["normal", "orchestrate", "auto", "yolo"])
def test_a_worker(adze, model, samples, mode):
    samples = [sample for sample in samples if sample[0] not in ("subagent", "memory_manage")]
    play(model, turn=[call("subagent", task="try all")], worker=[all_at_once(samples)])
    adze.run(*model.flags, "--mode", mode, "--allow", "subagent", "-p", "go")
    binding = "normal" if mode == "orchestrate" else mode
    check_refusals(samples, errors_in(model, "worker"), lambda name, row: refusal_with_nobody_there(name, row, binding))


@pytest.mark.parametrize("mode", MODES)
def test_the_terminal(tmux, model, samples, mode):
    # A dialog takes no key in its first second, so of the calls that ask only one is made, after the others.
    quiet = [sample for sample in samples if decision(sample[2], mode) in ("allow", "deny")]
    asking = [sample for sample in samples if sample not in quiet][-1:]
    play(model, turn=[all_at_once(quiet), *([all_at_once(asking)] if asking else [])])
    tmux.open(*model.flags, "--mode", mode, "go")
    eventually(lambda: any(request.results for request in model.requests))
    check_refusals(quiet, errors_in(model, "turn"), lambda _, row: "denied" if decision(row, mode) == "deny" else None)
    tmux.shows(f"Allow {asking[0][0]}?" if asking else "done")


@pytest.mark.parametrize("mode", MODES)
def test_the_mcp_server(adze, samples, mode):
    def expected(name, row):
        refusal = refusal_with_nobody_there(name, row, mode)
        return None if refusal == "approval_required" else refusal  # the client has approved it

    client = RpcClient(adze, "mcp", "serve", "--mode", mode)
    offered = {tool["name"] for tool in client.result("tools/list")["tools"]}
    samples = [sample for sample in samples if sample[0] in offered]
    results = [client.result("tools/call", name=name, arguments=given) for name, given, _ in samples]
    check_refusals(samples, [result.get("_meta", {}).get("adze/error") for result in results], expected)


@pytest.mark.parametrize("mode", MODES)
def test_an_editor(adze, model, samples, mode):
    play(model, turn=[all_at_once(samples)])
    editor = RpcClient(adze, "acp", *model.flags, "--mode", mode)
    editor.result("initialize", protocolVersion=1, clientCapabilities={})
    session = editor.result("session/new", cwd=str(adze.work), mcpServers=[])["sessionId"]
    editor.begin("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "go"}])
    questions = 0
    while "method" in (message := editor.take(lambda message: "id" in message)):
        editor.send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": "refuse"}})
        questions += 1
    assert questions == sum(decision(row, mode) in ("ask", "review") for _, _, row in samples)
    check_refusals(
        samples, errors_in(model, "turn"), lambda _, row: None if decision(row, mode) == "allow" else "denied"
    )


@pytest.mark.interop
def test_the_library(adze, model, samples):
    program = build_examples(adze, "--target", "own_tool") / "own_tool"
    settings = (adze.home / ".config/adze/config.toml").read_text()
    for mode in MODES:
        adze.settings(f'{settings}policy.mode = "{mode}"')
        model.requests.clear()
        play(model, turn=[all_at_once(samples)])
        run_with(adze, model, program, "go")
        check_refusals(samples, errors_in(model, "turn"), partial(refusal_with_nobody_there, mode=mode))


@pytest.mark.parametrize("mode", MODES)
def test_a_servers_tool(adze, model, mode):
    # Not each mode may select one, so the session has it from an earlier run.
    received = adze.write(adze.folder / "received")
    flags = [*model.flags, *configure(adze, demo=over_stdio(adze.folder, log=str(received))), "--continue"]
    play(model, turn=[call("mcp_select_tool", name="mcp__demo__echo")])
    adze.run(*flags, "--yolo", "-p", "select")
    flags += ["--mode", mode, "--allow", "subagent"]

    echo = call("mcp__demo__echo")
    play(model, turn=[echo, call("subagent", task="try it")], worker=[echo])
    results = adze.run(*flags, "--json", "-p", "go").events("tool_result")
    results = [result for result in results if result["name"] == "mcp__demo__echo"]
    results.append(adze.run(*flags, "tool", "mcp__demo__echo").json)
    own = refusal_with_nobody_there("mcp__demo__echo", OTHER, mode)
    workers = {"plan": [], "orchestrate": ["approval_required"]}.get(mode, [own])
    assert [result.get("error") for result in results] == [own, *workers, own]
    assert received.read_text().count("tools/call") == (3 if mode == "yolo" else 0)
