"""`adze acp`"""

import json

import pytest
from harness import eventually, is_running
from mcp_peer import PIXEL, over_stdio
from model_server import Raw, Say, call
from rpc_client import RpcClient


class Editor(RpcClient):
    def __init__(self, adze, *flags, servers=(), **capabilities):
        super().__init__(adze, "acp", *flags)
        self.place = {"cwd": str(adze.work), "mcpServers": list(servers)}
        self.greeting = self.result("initialize", protocolVersion=2, clientCapabilities=capabilities)

    def new(self, **place):
        self.id = self.result("session/new", **self.place | place)["sessionId"]
        return self

    def prompt(self, *blocks):
        blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks or ["go"]]
        return self.begin("session/prompt", sessionId=self.id, prompt=blocks)

    def stop_reason(self, number):
        return self.response(number)["result"]["stopReason"]

    def permission(self):
        return self.take(lambda message: message.get("method") == "session/request_permission")

    def choose(self, option):
        request = self.permission()
        self.send(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": option}})
        return request["params"]

    def updates(self, kind):
        updates = [message["params"]["update"] for message in self.unread if message.get("method") == "session/update"]
        return [update for update in updates if update["sessionUpdate"] == kind]

    def said(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.updates(kind))


def test_a_turn_streams_text_thoughts_calls_and_the_plan(adze, model):
    adze.write("a", "```\n")
    items = [{"text": "look", "status": "done"}]
    model.script = [
        Say(thinking="hmm", calls=[("read_file", {"path": "a"}), ("todo", {"items": items})]),
        Say("All well"),
    ]
    editor = Editor(adze, *model.flags).new()
    assert editor.greeting["protocolVersion"] == 1
    assert editor.stop_reason(editor.prompt()) == "end_turn"
    assert (editor.said(), editor.said("agent_thought_chunk")) == ("All well", "hmm")
    read = editor.updates("tool_call")[0]
    assert (read["title"], read["kind"], read["locations"]) == ("read_file a", "read", [{"path": str(adze.work / "a")}])
    changes = [update for update in editor.updates("tool_call_update") if update["toolCallId"] == read["toolCallId"]]
    assert [update["status"] for update in changes] == ["in_progress", "completed"]
    assert changes[1]["content"][0]["content"]["text"] == "````\n1→```\n````"
    assert editor.updates("plan")[0]["entries"] == [{"content": "look", "priority": "medium", "status": "completed"}]
    editor.close()


def test_changes_are_shown_as_diffs_before_and_after_permission(adze, model):
    path = adze.write("a b", "-- a/x\none")
    model.script = [
        call("read_file", path="a b"),
        call("edit_file", path="a b", old="-- a/x\none", new="++ b/x\ntwo"),
        call("write_file", path="new", content="x\n"),
    ]
    editor = Editor(adze, *model.flags).new()
    turn = editor.prompt()
    diff = [{"type": "diff", "path": str(path), "oldText": "-- a/x\none", "newText": "++ b/x\ntwo"}]
    assert editor.choose("once")["toolCall"]["content"] == diff
    assert editor.choose("refuse")["toolCall"]["content"][0]["oldText"] is None
    assert editor.stop_reason(turn) == "end_turn"
    assert diff in [update.get("content") for update in editor.updates("tool_call_update")]
    assert editor.updates("tool_call_update")[-1]["status"] == "failed"
    assert path.read_text() == "++ b/x\ntwo" and not (adze.work / "new").exists()


@pytest.mark.parametrize("scope", ["session", "workspace"])
def test_a_grant_lasts_as_long_as_it_says(adze, model, scope):
    model.script = [call("write_file", path=name, content="x") for name in "ab"]
    editor = Editor(adze, *model.flags).new()
    turn = editor.prompt()
    assert [option["kind"] for option in editor.choose(scope)["options"]][::3] == ["allow_once", "reject_once"]
    assert editor.stop_reason(turn) == "end_turn" and (adze.work / "b").exists()
    later = adze.run("policy", "check", "write_file", '{"path": "c", "content": ""}').json["decision"]
    assert later == ("allow" if scope == "workspace" else "ask")


def test_ten_adze_that_each_save_a_grant_keep_all_ten(adze, model):
    commands = [f"tool{number}" for number in range(10)]
    model.script = [call("shell", command=command) for command in commands]
    editors = [Editor(adze, *model.flags).new() for _ in commands]
    turns = [editor.prompt() for editor in editors]
    # All wait at their question, so that they save at once.
    questions = [editor.permission() for editor in editors]
    for editor, question in zip(editors, questions, strict=True):
        editor.send(id=question["id"], result={"outcome": {"outcome": "selected", "optionId": "workspace"}})
    assert {editor.stop_reason(turn) for editor, turn in zip(editors, turns, strict=True)} == {"end_turn"}
    kept = sorted(grant["id"] for grant in adze.run("policy", "grants", "--json").json)
    assert kept == [f"shell({command})" for command in commands]


@pytest.mark.parametrize(
    "answer",
    [
        {"result": {"outcome": {"outcome": "cancelled", "optionId": "once"}}},
        {"result": {"outcome": {"outcome": "selected", "optionId": "other"}}},
        {"error": {"code": -32601, "message": "no"}},
    ],
)
def test_only_a_chosen_yes_lets_a_call_run(adze, model, answer):
    model.script = [call("shell", command="touch ran")]
    editor = Editor(adze, *model.flags).new()
    turn = editor.prompt()
    editor.send(id=editor.permission()["id"], **answer)
    assert editor.stop_reason(turn) == "end_turn" and not (adze.work / "ran").exists()


def test_modes_bind_one_session(adze, model):
    editor = Editor(adze, *model.flags, "--yolo")
    modes = editor.result("session/new", **editor.place)["modes"]
    assert modes["currentModeId"] == "yolo" and len(modes["availableModes"]) == 5
    editor.result("session/set_mode", sessionId=editor.new().id, modeId="plan")
    assert editor.error("session/set_mode", sessionId=editor.id, modeId="wild")["code"] == -32602
    for name in ("planned", "done"):
        model.script = [call("write_file", path=name, content="x")]
        editor.stop_reason(editor.prompt())
        editor.new()
    assert [path.name for path in adze.work.iterdir()] == ["done"]


def test_cancelling_ends_a_command_a_question_or_a_turn_not_yet_begun(adze, model):
    editor = Editor(adze, *model.flags).new()

    def cancel(turn):
        editor.send(method="session/cancel", params={"sessionId": editor.id})
        assert editor.stop_reason(turn) == "cancelled"

    model.answer = lambda _: call("shell", command="echo $$ | tee pid; exec sleep 600")
    turn = editor.prompt()
    editor.choose("once")
    editor.take(lambda message: "content" in message.get("params", {}).get("update", {}))
    assert editor.response(editor.prompt())["error"]["code"] == -32600
    cancel(turn)
    eventually(lambda: not is_running((adze.work / "pid").read_text().strip()))

    turn = editor.prompt()
    asked = editor.permission()
    cancel(turn)
    assert (
        editor.take(lambda message: message.get("method") == "$/cancel_request")["params"]["requestId"] == asked["id"]
    )
    cancel(editor.prompt())
    model.answer = lambda _: Say("still here")
    assert editor.stop_reason(editor.prompt()) == "end_turn"


def test_an_editor_that_leaves_during_a_question_leaves_nothing_running(adze, model):
    model.script = [call("shell", command="touch ran")]
    editor = Editor(adze, *model.flags).new()
    editor.prompt()
    editor.permission()
    editor.close()
    assert not (adze.work / "ran").exists()


def test_a_session_is_listed_loaded_and_goes_on(adze, model):
    model.script = [call("glob", pattern="*"), Say("first answer")]
    first = Editor(adze, *model.flags).new()
    first.stop_reason(first.prompt("first prompt"))
    first.result("session/close", sessionId=first.id)
    assert first.response(first.prompt())["error"]["code"] == -32002

    editor = Editor(adze, *model.flags)
    [listed] = editor.result("session/list", cwd=str(adze.work))["sessions"]
    assert (listed["sessionId"], listed["title"]) == (first.id, "first prompt")
    editor.id = first.id
    assert editor.result("session/load", sessionId=editor.id, **editor.place)["modes"]
    assert (editor.said("user_message_chunk"), editor.said()) == ("first prompt", "first answer")
    assert [update["status"] for update in editor.updates("tool_call_update")] == ["completed"]
    editor.unread.clear()
    editor.result("session/resume", sessionId=editor.id, **editor.place)
    assert not editor.unread
    editor.stop_reason(editor.prompt("second"))
    assert "first answer" in json.dumps(model.requests[-1].items) and len(adze.run("sessions", "--json").json) == 1
    assert editor.error("session/load", sessionId="none", **editor.place)["code"] in (-32002, -32602)


def test_closing_ends_a_turn_and_frees_the_session(adze, model):
    model.script = [call("shell", command="touch ran")]
    editor = Editor(adze, *model.flags).new()
    turn = editor.prompt()
    editor.permission()
    editor.result("session/close", sessionId=editor.id)
    editor.result("session/load", sessionId=editor.id, **editor.place)
    assert editor.stop_reason(turn) == "cancelled" and editor.stop_reason(editor.prompt()) == "end_turn"
    assert len(adze.run("sessions", "--json").json) == 1


def test_files_and_images_in_a_prompt(adze, model):
    editor = Editor(adze, *model.flags).new()
    link = {"type": "resource_link", "name": "x", "uri": (adze.work / "é 1.txt").as_uri() + "#L3"}
    embedded = {"type": "resource", "resource": {"uri": (adze.work / "b").as_uri(), "text": "unsaved"}}
    editor.stop_reason(editor.prompt("See ", link, " and", embedded, {"type": "image", "mimeType": "", "data": PIXEL}))
    sent = json.dumps(model.requests[0].items[-1], ensure_ascii=False)
    assert (
        r"See `é 1.txt#L3` and `b`\n\n<attached_file path=\"b\">\nunsaved\n</attached_file>" in sent and PIXEL in sent
    )
    assert editor.result("session/list")["sessions"][0]["title"] == "See `é 1.txt#L3` and `b`"
    for block in (" ", {"type": "audio", "data": ""}, {"type": "image", "data": PIXEL[:40]}):
        assert editor.response(editor.prompt(block))["error"]["code"] == -32602


def test_the_editors_mcp_servers_are_used_as_they_are_given(adze, model):
    adze.settings('[mcp.servers.s]\nurl = "http://example.invalid"\n')
    server = over_stdio(adze.folder) | {"name": "s", "env": [{"name": "MINE", "value": "${AS_IT_IS}"}]}
    model.script = [call("mcp_select_tool", name="mcp__s__variable"), call("mcp__s__variable", name="MINE")]
    editor = Editor(adze, *model.flags, "--yolo", servers=[server]).new()
    editor.stop_reason(editor.prompt())
    assert model.requests[-1].items[-1]["content"] == '"${AS_IT_IS}"'


def test_the_models_question_becomes_a_choice(adze, model):
    model.script = [call("ask", question="Which?", options=["this", "that"])]
    editor = Editor(adze, *model.flags).new()
    turn = editor.prompt()
    assert editor.choose("1")["toolCall"]["title"] == "Which?"
    editor.stop_reason(turn)
    assert model.requests[-1].items[-1]["content"].endswith("that")


def test_limits_errors_and_notices(adze, model):
    adze.write(".mcp.json", '{"mcpServers": {"x": {"command": "false"}}}')
    editor = Editor(adze, *model.flags, "--max-steps", "1", session={"notices": {}}).new()
    assert not editor.unread
    model.script = [call("glob", pattern="*"), Raw({"error": {"message": "bad key"}}, 401)]
    assert editor.stop_reason(editor.prompt()) == "max_turn_requests"
    assert "adze trust" in editor.updates("notice")[0]["title"]
    assert "bad key" in editor.response(editor.prompt())["error"]["message"]
    assert editor.error("session/new", cwd="relative", mcpServers=[])["code"] == -32602
    assert editor.error("session/new", cwd=str(adze.work / "missing"), mcpServers=[])["code"] == -32602
    assert editor.error("nothing")["code"] == -32601


def test_the_reasons_that_an_editor_knows(adze, model):
    editor = Editor(adze, *model.flags).new()
    model.script = [Say("more", cut_off=True)] * 4
    assert editor.stop_reason(editor.prompt()) == "max_tokens"
    model.script = [Raw(b'data: {"choices": [{"delta": {}, "finish_reason": "content_filter"}]}\n\n')]
    assert editor.stop_reason(editor.prompt()) == "refusal"
    model.script = [Raw({"error": {"message": "Wrong key."}}, 401)]
    assert editor.response(editor.prompt())["error"]["code"] == -32000
    assert editor.response(editor.begin("session/load", sessionId="f00d", **editor.place))["error"]["code"] == -32002


def test_without_a_key_an_editor_is_offered_a_sign_in(adze):
    editor = Editor(adze, "--provider", "openai", auth={"terminal": True})
    assert editor.response(editor.begin("session/new", **editor.place))["error"]["code"] == -32000
    [way] = editor.greeting["authMethods"]
    assert adze.run("acp", *way["args"], stdin=b"openai\nmade-up-key-0123456789\n").code == 0
    assert editor.new().id


def test_an_editor_chooses_the_model_and_the_mode(adze, model):
    model.pages["/v1/models"] = {"data": [{"id": "scripted"}, {"id": "other"}]}
    editor = Editor(adze, *model.flags).new()
    for name, value in (("model", "other"), ("mode", "plan")):
        options = editor.result("session/set_config_option", sessionId=editor.id, configId=name, value=value)[
            "configOptions"
        ]
    assert [option["currentValue"] for option in options] == ["plan", "other"] and len(options[1]["options"]) == 2
    assert editor.stop_reason(editor.prompt()) == "end_turn" and model.requests[-1].body["model"] == "other"
