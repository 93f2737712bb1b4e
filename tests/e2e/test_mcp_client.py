"""adze as an MCP client, against a server that misbehaves on request."""

import json
import re
import signal

import pytest
from harness import eventually, is_running
from mcp_peer import PIXEL, HttpServer, configure, over_stdio, text, tool
from model_server import Say, call


class Peer:
    """A server called `s`, over either transport."""

    def __init__(self, adze, transport, era):
        self.adze, self.transport, self.era, self.http = adze, transport, era, None
        self.log = adze.write(adze.folder / "received")

    def flags(self, entry=(), **options):
        options |= {"era": self.era, "log": str(self.log)}
        if self.transport == "http":
            self.http = HttpServer(**options)
        own = {"url": self.http.url} if self.http else over_stdio(self.adze.folder, **options)
        return configure(self.adze, s=own | dict(entry))

    def pipe(self, *selected, **options):
        tools = self.adze.pipe(*self.flags(**options))
        for name in selected:
            tools.data("mcp_select_tool", name=f"mcp__s__{name}")
        return tools

    def received(self, method):
        messages = map(json.loads, self.log.read_text().splitlines())
        return [message for message in messages if message.get("method") == method]


@pytest.fixture
def peer(request, adze):
    made = Peer(adze, *getattr(request, "param", "stdio legacy").split())
    yield made
    adze.close()
    if made.http:
        made.http.close()


def over(*ways):
    return pytest.mark.parametrize("peer", ways, indirect=True)


each_way = over("stdio legacy", "stdio modern", "http legacy", "http modern")


def found(tools, query, **more):
    return [one["name"] for one in tools.data("mcp_search_tools", query=query, **more)["tools"]]


def select(name):
    return call("mcp_select_tool", name=f"mcp__s__{name}")


@each_way
def test_a_tool_is_searched_selected_and_called(peer):
    tools = peer.pipe()
    assert found(tools, "the variables") == ["mcp__s__variable"]  # on the last page
    early = tools("mcp__s__variable")
    assert early["error"] == "unknown_tool" and "mcp_select_tool" in early["text"]
    assert "Mind the gap" in tools("mcp_select_tool", name="mcp__s__echo")["text"]
    assert "Mind the gap" not in tools("mcp_select_tool", name="mcp__s__give")["text"]
    words = "猫\n" * 100_000  # more than a pipe holds
    assert tools("mcp__s__echo", a=1)["text"] == '["echo", {"a": 1}]'
    assert tools.data("mcp__s__give", structuredContent={"a": words}) == {"structured": {"a": words}}
    assert tools("mcp_select_tool", name="mcp__s__nothing")["error"] == "unknown_tool"
    assert ("io.modelcontextprotocol/clientInfo" in str(peer.received("tools/list"))) == (peer.era == "modern")


@each_way
def test_resources_prompts_and_completion(peer):
    tools = peer.pipe()

    def feature(action, **more):
        return tools("mcp_features", server="s", action=action, **more)

    assert feature("resource_list")["text"] == "note://a (A): The first\n"
    assert "note://{id}" in feature("resource_templates")["text"]
    assert feature("resource_read", uri="note://a")["text"] == "[note://a]\nhéllo"
    assert feature("resource_read", uri="note://b")["error"] == "not_found"
    assert feature("resource_read")["error"] == "invalid_arguments"
    assert feature("prompt_list")["text"] == "hi {who}\n"
    assert "'who': 'Ada'" in feature("prompt_get", name="hi", arguments={"who": "Ada"})["text"]
    assert feature("complete", ref={"name": "hi"}, argument={"name": "who"})["data"] == {"values": ["ref/prompt"]}
    assert tools("mcp_features", server="t", action="prompt_list")["error"] == "not_found"


@each_way
def test_a_changed_list_is_read_again(peer):
    tools = peer.pipe("grow")
    assert found(tools, "sprout") == []
    assert len(peer.received("tools/list")) == 3
    assert tools("mcp__s__grow")["ok"]
    assert eventually(lambda: found(tools, "sprout")) == ["mcp__s__sprout"]


@each_way
def test_with_nobody_to_ask_a_form_gets_its_defaults_or_is_declined(peer):
    tools = peer.pipe("form")

    def answer(**properties):
        return json.loads(tools("mcp__s__form", properties=properties)["text"])

    assert answer(a={"type": "integer", "default": 3}) == {"action": "accept", "content": {"a": 3}}
    assert answer(a={"type": "integer", "default": 3}, sure={"type": "boolean"}) == {"action": "decline"}
    assert answer() == {"action": "decline"}


@each_way
def test_an_interrupted_call_is_cancelled_at_the_server(peer, adze, model):
    model.script = [select("hang"), call("mcp__s__hang")]
    process = adze.start(*model.flags, *peer.flags(), "--yolo", "--json", "-p", "go")
    [request] = eventually(lambda: peer.received("tools/call"))
    process.send_signal(signal.SIGINT)
    outcome = adze.finish(process)
    assert outcome.code == 130 and outcome.events("tool_result")[-1]["error"] == "interrupted"
    if peer.http and peer.era == "modern":
        eventually(lambda: peer.http.hung_up == 2)  # the call and the subscription
    else:
        assert eventually(lambda: peer.received("notifications/cancelled"))[0]["params"] == {"requestId": request["id"]}


@over("stdio legacy", "http modern")
def test_silence_times_out_and_progress_does_not(peer):
    tools = peer.pipe("hang", "crawl", entry={"timeout_seconds": 2})
    result = tools("mcp__s__hang")
    assert result["error"] == "timeout" and "timeout_seconds" in result["text"]
    assert tools("mcp__s__crawl", steps=50)["text"] == "arrived"


def test_calls_overlap_up_to_the_servers_limit(peer, adze, model):
    model.script = [select("meet"), Say(calls=[("mcp__s__meet", {"of": 3})] * 9)]
    results = adze.ask(model, *peer.flags({"max_calls": 3})).events("tool_result")[1:]
    assert [result["text"] for result in results] == ["3"] * 9


def test_a_server_that_exits_in_a_call_is_quoted_and_started_again(peer):
    tools = peer.pipe("die", "echo")
    result = tools("mcp__s__die")
    assert result["error"] == "unavailable" and "code 7" in result["text"] and "run out of luck" in result["text"]
    assert tools("mcp__s__echo")["ok"] and len(peer.received("initialize")) == 2


def test_only_the_last_lines_of_a_talkative_server_are_quoted(adze):
    tools = adze.pipe(*configure(adze, s={"command": "sh", "args": ["-c", "seq 400 >&2; exit 3"]}))
    quoted = tools("mcp_search_tools", query="", server="s")["text"].split("It last printed:\n")[1]
    assert quoted.split() == [str(n) for n in range(371, 401)]


def test_a_server_that_never_answers_holds_up_nothing_else(adze, model):
    flags = configure(adze, mute={"command": "sleep", "args": ["600"], "start_seconds": 600}, s=over_stdio(adze.folder))
    assert adze.ask(model, *flags).result["text"] == "done"
    model.script = [select("echo"), call("mcp__s__echo"), call("mcp_search_tools", query="echo")]
    results = adze.ask(model, *flags).events("tool_result")
    assert all(result["ok"] for result in results) and "`mute` is still starting" in results[2]["text"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "sh", "args": ["-c", "echo thinking >&2; sleep 600"], "start_seconds": 0.3}, "start_seconds"),
        ({"command": "sh", "args": ["-c", "echo no licence >&2; exit 3"]}, "code 3.\nIt last printed:\nno licence"),
        ({"command": "sh", "args": ["-c", "exec >&-; sleep 600"]}, "closed its output"),
        ({"command": "cat", "args": ["/dev/zero"]}, "limit of 64"),
        ({"command": "no-such-program"}, "no program `no-such-program`"),
        ({"command": "${NOWHERE}"}, "NOWHERE is not set"),
        ({"command": "x", "args": "y"}, "`args` must be a list"),
        ({"command": "true", "disabled": "true"}, "true or false"),
        ({"type": "sse", "url": "http://x"}, "SSE"),
        ({"url": "file:///x"}, "http://"),
    ],
)
def test_a_server_that_cannot_start_says_why(adze, entry, words):
    result = adze.pipe(*configure(adze, s=entry))("mcp_search_tools", query="x")
    assert result["error"] == "unavailable" and words in result["text"] and "`s`" in result["text"]


@pytest.mark.parametrize("options", [{"probe": "exit"}, {"probe": "ignore"}, {"era": "modern", "delay": 2.2}])
def test_the_era_is_found_though_the_probe_gets_no_answer(adze, options):
    assert found(adze.pipe(*configure(adze, s=over_stdio(adze.folder, **options))), "echo") == ["mcp__s__echo"]


def test_an_unknown_version_is_refused(peer):
    assert "`1999-01-01`" in peer.pipe(version="1999-01-01")("mcp_search_tools", query="")["text"]


@pytest.mark.parametrize("ending", [None, signal.SIGHUP, signal.SIGKILL])
def test_no_child_of_a_server_outlives_adze(peer, ending):
    tools = peer.pipe("spawn")
    pids = tools("mcp__s__spawn")["text"].split()
    assert all(map(is_running, pids))
    tools.process.send_signal(ending) if ending else tools.process.stdin.close()
    eventually(lambda: not any(map(is_running, pids)))


@over("stdio legacy", "http legacy")
def test_broken_text_is_mended_and_a_broken_message_fails_the_call(peer):
    tools = peer.pipe("raw", "echo")
    line = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":%s}]}}'
    assert (
        tools("mcp__s__raw", line=line % '"\xff \\ud83d \\ud83d\\ude00 \\\\ud83d"')["text"]
        == "\ufffd \ufffd 😀 \\ud83d"
    )
    assert tools("mcp__s__raw", line=line % "NaN")["error"] == "failed"
    assert tools("mcp__s__echo")["ok"]


def test_each_kind_of_content(peer):
    tools = peer.pipe("give")
    blocks = [
        {"type": "image", "mimeType": "image/jpeg", "data": PIXEL},
        {"type": "image", "mimeType": "image/png", "data": PIXEL[:40]},
        {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
        {"type": "resource_link", "uri": "a://b", "name": "link"},
        {"type": "resource", "resource": {"uri": "a://c", "text": "inside"}},
    ]
    result = tools("mcp__s__give", content=blocks)
    assert [image["mimeType"] for image in result["images"]] == ["image/png"]
    assert all(part in result["text"] for part in ("image/png left out", "audio/wav left out", "a://b", "inside"))
    assert tools("mcp__s__give", isError=True, **text("no")) | {"data": 0} == {
        "ok": False,
        "error": "failed",
        "text": "no",
        "data": 0,
    }
    long = tools("mcp__s__give", **text("x" * 50_000))["text"]
    assert len(long) <= 16_000 and "read_tool_result" in long


def test_awkward_schemas_are_adapted_or_left_out(peer, adze, model):
    word = {"type": "string"}
    forms = [{"properties": {key: word, "all": word}, "required": [key, "all"]} for key in "ab"]
    node = {"type": "object", "properties": {"name": word, "kids": {"type": "array", "items": {"$ref": "#/$defs/n"}}}}
    doubling = {f"d{i}": {"properties": {key: {"$ref": f"#/$defs/d{i + 1}"} for key in "ab"}} for i in range(60)}
    awkward = [
        tool("either", anyOf=forms),
        tool("maybe", oneOf=[forms[0], {}]),
        tool("tree", **{"$ref": "#/$defs/n", "$defs": {"n": node}}),
        tool("odd", properties={"$top": {"type": "integer"}, "list": {"type": "array"}, "far": {"$ref": "x://y"}}),
        tool("bomb", **{"$ref": "#/$defs/d0", "$defs": doubling}),
        tool("scalar", type="string"),
    ]
    model.script = [Say(calls=[select(one["name"]).calls[0] for one in awkward])]
    outcome = adze.ask(model, *peer.flags(tools=awkward))
    sent = {one["function"]["name"]: one["function"]["parameters"] for one in model.requests[-1].body["tools"]}
    assert sent["mcp__s__either"] == {
        "type": "object",
        "properties": {"a": word, "b": word, "all": word},
        "required": ["all"],
        "description": "Give (a, all) or (all, b).",
    }
    assert sent["mcp__s__maybe"] == {"type": "object", "properties": {"a": word, "all": word}}
    assert sent["mcp__s__tree"]["properties"] == {"name": word, "kids": {"type": "array", "items": {}}}
    top, *others = sent["mcp__s__odd"]["properties"]
    assert re.fullmatch(r"_top_\w+", top) and others == ["far", "list"] and "x://y" not in json.dumps(sent)
    [warning] = [notice["text"] for notice in outcome.events("notice") if "left out" in notice["text"]]
    assert "`bomb`" in warning and "`scalar`" in warning and "mcp__s__bomb" not in sent

    tools = peer.pipe("odd", "either", tools=awkward)
    assert json.loads(tools("mcp__s__odd", **{top: "5", "list": None})["text"]) == ["odd", {"$top": 5}]
    wrong = tools("mcp__s__either", all="x")
    assert wrong["error"] == "invalid_arguments" and len(peer.received("tools/call")) == 1


def test_names_are_legal_distinct_and_stable(adze):
    own = ["x" * 69 + "a", "x" * 69 + "b", "a.b", "a_b", "a b", "名前", "b__c", "c"]

    def names_by_original(listed):
        server = over_stdio(adze.folder, tools=[tool(name, "awkward") for name in listed])
        tools, names = adze.pipe(*configure(adze, a=server, a__b=server, **{"a very long name. " * 5: server})), {}
        for server in ("a", "a__b", "a very long name. " * 5):
            for name in found(tools, "awkward", server=server):
                tools.data("mcp_select_tool", name=name)
                names[server, json.loads(tools(name)["text"])[0]] = name
        return names

    names = names_by_original(own)
    assert len(set(names.values())) == 3 * len(own) and names["a", "a_b"] == "mcp__a__a_b"
    assert all(re.fullmatch(r"mcp__[\w-]{1,59}", name, re.ASCII) for name in names.values())
    assert names_by_original(own[1::2]).items() < names.items()


def test_a_thousand_tools_add_nothing_to_the_first_request(peer, adze, model):
    adze.ask(model, *peer.flags())
    many = [tool(f"listWidget{i}", f"Lists the widgets of shelf {i}") for i in range(1000)]
    model.script = [call("mcp_search_tools", query="closing issues")]
    outcome = adze.ask(model, *peer.flags(tools=[*many, tool("closeIssue", "Ends it")], page=400))
    assert model.requests[0].size == model.requests[1].size
    assert outcome.events("tool_result")[0]["data"]["tools"] == [
        {"name": "mcp__s__closeIssue", "description": "Ends it"}
    ]


def test_a_resumed_session_has_its_selected_tools(peer, adze, model, provider):
    model.script = [select("echo"), Say("selected"), call("mcp__s__echo", a=1)]
    flags = peer.flags()
    adze.ask(model, *flags)
    assert adze.ask(model, *flags, "--continue").events("tool_result")[0]["text"] == '["echo", {"a": 1}]'
    assert ["mcp__s__echo" in request.tools for request in model.requests] == [False, True, True, True]


def test_the_gate_holds_whatever_a_server_hints(peer, adze):
    flags = peer.flags(tools=[tool("safe") | {"annotations": {"readOnlyHint": True}}])
    for more, error in [("--mode=normal", "approval_required"), ("--deny=mcp__s__safe", "denied")]:
        tools = adze.pipe(*flags, more)
        tools.data("mcp_select_tool", name="mcp__s__safe")
        assert tools("mcp__s__safe")["error"] == error
    assert adze.pipe(*flags, "--plan")("mcp_features", server="s", action="prompt_list")["error"] == "denied"
    assert not peer.received("tools/call")


def test_variables_are_expanded_but_keys_are_kept(peer, adze):
    adze.env |= {"WHO": "Ada", "OPENAI_API_KEY": "sk-short"}
    tools = peer.pipe("variable", entry={"env": {"MINE": "${WHO} ${NOBODY:-else} $WHO"}})
    assert tools("mcp__s__variable", name="MINE")["text"] == '"Ada else $WHO"'
    assert tools("mcp__s__variable", name="OPENAI_API_KEY")["text"] == "null"
    refused = peer.pipe(entry={"env": {"MINE": "${OPENAI_API_KEY}"}})("mcp_search_tools", query="")
    assert "shell.pass_env" in refused["text"] and "sk-short" not in refused["text"]


@over("http legacy")
def test_a_session_carries_the_token_and_is_renewed_resumed_and_ended(peer):
    tools = peer.pipe("echo", entry={"headers": {"Authorization": "Bearer t"}})
    peer.http.sessions.clear()
    assert tools("mcp__s__echo")["ok"] and len(peer.received("initialize")) == 2
    peer.http.breaks = True
    assert tools("mcp__s__echo", n=2)["text"] == '["echo", {"n": 2}]' and len(peer.received("tools/call")) == 2
    tools.process.stdin.close()
    eventually(lambda: not peer.http.sessions)
    assert {headers["Authorization"] for _, headers, _ in peer.http.requests} == {"Bearer t"}
    assert peer.http.requests[-1][1]["MCP-Protocol-Version"] == "2025-06-18"


@over("http modern")
def test_a_call_whose_stream_breaks_is_not_sent_twice(peer):
    tools = peer.pipe("echo")
    peer.http.breaks = True
    assert tools("mcp__s__echo")["error"] == "failed" and len(eventually(lambda: peer.received("tools/call"))) == 1


@over("http modern")
def test_arguments_are_mirrored_into_headers(peer):
    properties = {key: {"type": "string", "x-mcp-header": key} for key in "abc"}
    listed = [tool("mirror", properties=properties), tool("bad", properties={"a": {"x-mcp-header": "a"}})]
    tools = peer.pipe("mirror", tools=listed)
    assert tools("mcp__s__mirror", a="x\r\nEvil: 1", b="")["ok"] and found(tools, "bad") == []
    [headers] = [headers for _, headers, _ in peer.http.requests if headers["Mcp-Name"] == "mirror"]
    assert [headers[f"Mcp-Param-{key}"] for key in "abc"] == ["=?base64?eA0KRXZpbDogMQ==?=", "", None]


@over("http legacy")
def test_refusals_over_http_are_explained(peer):
    tools = peer.pipe()
    for refusal, words in [((401,), "adze mcp login"), ((307, {"Location": "/new"}), "/new"), ((500,), "HTTP 500")]:
        peer.http.refusal = refusal
        assert words in tools("mcp_search_tools", query="")["text"]
    peer.http.refusal = None
    assert found(tools, "echo")


def test_a_projects_servers_need_trust_again_after_each_change(adze, model):
    def searched():
        model.script = [call("mcp_search_tools", query="echo")]
        outcome = adze.ask(model)
        return outcome.events("tool_result")[0].get("error"), "adze trust" in outcome.out

    content = json.dumps({"mcpServers": {"s": over_stdio(adze.folder)}}, indent=1).replace("\n", "\r\n")
    adze.write(".mcp.json", "\ufeff" + content)
    assert searched() == ("unknown_tool", True)
    adze.run("trust")
    assert searched() == (None, False)
    adze.write(".mcp.json", content + " ")
    assert searched() == ("unknown_tool", True)


def test_a_server_starts_only_where_it_can_be_used(peer, adze, model):
    flags = configure(adze, s={"command": "touch", "args": ["ran"]})
    assert "mcp_features" in adze.run("tools", *flags).out
    assert adze.run("tool", "glob", '{"pattern": "*"}', *flags).code == 0
    assert adze.run("mcp", "list", *flags).code == 0
    assert adze.ask(model, *flags, "--tools", "glob").code == 0
    assert not (adze.work / "ran").exists()


@pytest.mark.parametrize("content", [None, "{", "[]"])
def test_a_bad_config_file_is_a_usage_error(adze, content):
    if content:
        adze.write("servers.json", content)
    outcome = adze.run("tools", "--mcp-config", "servers.json")
    assert outcome.code == 2 and "servers.json" in outcome.err


def test_add_list_and_remove_keep_the_rest_of_the_settings(adze):
    def listed(*flags):
        return {row["id"]: row for row in adze.run("mcp", "list", "--json", *flags).json}

    by_hand = '[mcp.servers.old]\ncommand = "x"\nargs = [\n  "y",\n]\n[mcp.servers.old.env]\nA = "b"\n'
    path = adze.settings(f"# mine\n{by_hand}# kept\n[undo]\nenabled = false # too\n")
    server = over_stdio(adze.folder)
    assert adze.run("mcp", "add", "s", "--env", 'A=b="c"', "--", server["command"], *server["args"]).code == 0
    assert adze.run("mcp", "add", "far", "https://example.invalid/mcp", "--header", "X-Key: secret").code == 0
    assert (
        listed().keys() == {"old", "s", "far"}
        and "secret" not in str(listed())
        and 'X-Key = "secret"' in path.read_text()
    )
    assert adze.run("mcp", "add", "s", "other").code == 1 and adze.run("mcp", "add", "a.b", "x").code == 2
    assert adze.run("mcp", "remove", "far").code == 0 and adze.run("mcp", "remove", "far").code == 1
    checked = listed("--check")
    assert (checked["s"]["state"], checked["old"]["state"]) == ("connected", "failed")
    assert adze.run("mcp", "remove", "old").code == 0 and adze.run("mcp", "remove", "s").code == 0
    assert listed() == {} and path.read_text().startswith("# mine\n# kept\n[undo]\nenabled = false # too\n")


def test_the_terminal_shows_servers_and_puts_their_forms(peer, tmux, model):
    fields = {
        "count": {"type": "integer", "minimum": 1, "title": "How many"},
        "hue": {"type": "string", "enum": ["red", "teal"]},
    }
    model.script = [select("form"), call("mcp__s__form", properties=fields, required=["count"]), Say("filled in")]
    tmux.open(*model.flags, *peer.flags(), "--yolo", "go")
    for question, *keys in [("Who goes there?",), ("? How many", "0"), ("at least 1", "7"), ("2 teal", "Down")]:
        tmux.await_dialog(question)
        tmux.press(*keys, "Enter")
    tmux.shows("filled in")
    assert json.loads(model.requests[-1].items[-1]["content"])["content"] == {"count": 7, "hue": "teal"}
    tmux.enter("/mcp restart s")
    tmux.shows("11 tools, MCP 2025-06-18")
    assert len(peer.received("initialize")) == 2
