"""The set-up that people bring from other agents: rules, hooks, instructions, commands and plugins."""

import json
import subprocess

import pytest
from harness import PROGRAM
from model_server import Say, call
from test_workers import play, results
from web_site import page, redirect

SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
saved_in_each_way = pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)


def claude(adze, saved=str.encode, **settings):
    adze.write(".claude/settings.json", saved(json.dumps(settings, indent=1)))


def through_pipe(adze, _, calls):
    tools = adze.pipe()
    return [tools(name, **arguments).get("error") for name, arguments in calls]


def through_run(adze, model, calls):
    model.script = [call(name, **arguments) for name, arguments in calls]
    return [result.get("error") for result in results(adze.ask(model, "--auto-approve"))]


def through_worker(adze, model, calls):
    steps = iter(call(name, **arguments) for name, arguments in calls)
    play(model, [call("subagent", task="t")], lambda _: next(steps, Say("ended")))
    return [result.get("error") for result in results(adze.ask(model), "worker-1")]


def exchange(process, number, method, params):
    process.stdin.write(
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n"
    )
    process.stdin.flush()
    seen = []
    for message in map(json.loads, process.stdout):
        if message.get("method") == "session/request_permission":
            answer = {"jsonrpc": "2.0", "id": message["id"], "result": {"outcome": {"outcome": "cancelled"}}}
            process.stdin.write(json.dumps(answer).encode() + b"\n")
            process.stdin.flush()
        seen.append(message)
        if message.get("id") == number and "method" not in message:
            return seen
    raise AssertionError("no answer")


def through_mcp(adze, _, calls):
    server = adze.start("mcp", "serve", "--yolo", stdin=subprocess.PIPE)
    exchange(
        server,
        0,
        "initialize",
        {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}},
    )
    answers = [
        exchange(server, 1, "tools/call", {"name": name, "arguments": arguments})[-1] for name, arguments in calls
    ]
    return [
        next((code for code in ("denied", "approval_required") if code in json.dumps(answer)), answer)
        for answer in answers
    ]


def through_editor(adze, model, calls):
    model.script = [call(name, **arguments) for name, arguments in calls]
    agent = adze.start("acp", "--yolo", *model.flags, stdin=subprocess.PIPE)
    exchange(agent, 100, "initialize", {"protocolVersion": 1})
    session = exchange(agent, 101, "session/new", {"cwd": str(adze.work), "mcpServers": []})[-1]["result"]["sessionId"]
    exchange(agent, 102, "session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": "go"}]})
    return [text.removeprefix("Error (").split(")")[0] for text in model.requests[-1].results]


@pytest.mark.parametrize(
    ("kind", "host"),
    [("deny", through_editor)]
    + [(kind, host) for kind in ("deny", "ask") for host in (through_pipe, through_run, through_worker, through_mcp)],
)
def test_each_kind_of_rule_holds_for_each_tool_in_each_host(adze, model, site, kind, host):
    for name in ("secrets/a", "locked/b", "free"):
        adze.write(name, "text\n")
    adze.sh("ln -s secrets/a link")
    adze.settings(f'tools.fs_admin = true\nweb.allow_hosts = ["{site.address}"]')
    claude(
        adze,
        permissions={
            kind: [
                "Read(secrets/**)",
                "Edit(locked/**)",
                "Bash(git push:*)",
                "Bash(make * all)",
                "WebFetch(domain:127.0.0.1)",
                "todo",
            ]
        },
    )
    calls = [
        ("read_file", {"path": "secrets/a"}),
        ("read_file", {"path": "link"}),
        ("grep", {"pattern": "text", "path": "secrets/a"}),
        ("shell", {"command": "cat secrets/a"}),
        ("copy_file", {"from": "secrets/a", "to": "copy"}),
        ("write_file", {"path": "locked/new", "content": ""}),
        ("edit_file", {"edits": [{"path": "locked/b", "append": "more"}]}),
        ("delete_file", {"path": "locked/b"}),
        ("delete_directory", {"path": "locked"}),
        ("rename_file", {"from": "free", "to": "locked/c"}),
        ("shell", {"command": "echo > locked/b"}),
        ("shell", {"command": "true && /usr/bin/git -C . push"}),
        ("shell", {"command": "make", "args": ["-j", "all"]}),
        ("process", {"action": "spawn", "command": "git push"}),
        ("web_fetch", {"url": site.url}),
    ]
    before = adze.sh("ls -R; cat locked/b")
    errors = host(adze, model, calls)
    assert dict(zip(map(str, calls), errors, strict=True)) == dict.fromkeys(
        map(str, calls), "denied" if kind == "deny" else "approval_required"
    )
    assert adze.sh("ls -R; cat locked/b") == before and not site.visits


@saved_in_each_way
def test_a_denied_file_is_out_of_searches_mentions_and_the_sandbox(adze, model, saved):
    adze.write("secrets/a", "the-word\n")
    adze.write("locked/b", "kept")
    adze.write("look.sh", "cat secrets/a; echo changed > locked/b")
    claude(adze, saved, permissions={"deny": ["Read(./secrets/**)", "Edit(/locked/**)"]})
    model.script = [
        Say(
            calls=[
                ("grep", {"pattern": "the.word"}),
                ("glob", {"pattern": "**/a"}),
                ("shell", {"command": "sh look.sh"}),
            ]
        )
    ]
    adze.ask(model, "--sandbox", "workspace", prompt="see @secrets/a")
    assert "the-word" not in model.requests[-1].text and (adze.work / "locked/b").read_text() == "kept"


def test_a_rule_for_a_host_holds_at_a_redirect_and_one_for_an_agent_at_its_start(adze, site):
    other = site.address.replace("127.0.0.1", "localhost")
    site.pages |= {"/": redirect(f"http://{other}/next"), "/next": page("reached")}
    tools = adze.pipe(
        "--deny", "fetch(localhost)", "--deny", "Agent(explore)", "-c", f'web.allow_hosts=["{site.address}", "{other}"]'
    )
    assert tools("web_fetch", url=site.url)["error"] == "denied" and len(site.visits) == 1
    assert tools("subagent", task="t", agent="Explore")["error"] == "denied"


def hook(event, command, matcher="", **more):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}]}


def test_what_loosens_waits_for_trust_and_what_is_not_followed_is_named(adze, model):
    hooks = hook("PreToolUse", "touch ran") | {"Stop": [{"hooks": [{"type": "prompt", "prompt": "done?"}]}]}
    claude(
        adze,
        permissions={"allow": ["Bash(make)"], "deny": ["WebSearch(news)"]},
        env={"COLOUR": "red"},
        hooks=hooks,
        sandbox={"enabled": True},
    )
    model.answer = lambda request: Say("done") if request.results else call("shell", command="echo $COLOUR")
    run = adze.ask(model)
    assert all(word in run.err for word in ("adze trust", "WebSearch(news)", "`sandbox`"))
    assert results(run)[0]["text"] == "\n" and not (adze.work / "ran").exists()
    adze.run("trust", "--yes")
    run = adze.ask(model)
    assert results(run)[0]["text"] == "red\n" and (adze.work / "ran").exists() and "`prompt`" in run.err
    (adze.work / "ran").unlink()
    assert adze.ask(model, "--bare").code == 0 and not (adze.work / "ran").exists()


@saved_in_each_way
def test_a_hook_gets_claude_codes_dialect_and_is_obeyed(adze, model, saved):
    def says(**output):
        return f"echo '{json.dumps({'hookSpecificOutput': output})}'"

    groups = [
        hook("PreToolUse", 'cat >> "$CLAUDE_PROJECT_DIR/../seen"', "Bash|Edit"),
        hook(
            "PreToolUse",
            says(permissionDecision="deny", permissionDecisionReason="not that"),
            "Bash",
            **{"if": "Bash(rm:*)"},
        ),
        hook("PreToolUse", says(updatedInput={"command": "echo other"}), "Bash", **{"if": "Bash(echo:*)"}),
        hook("PreToolUse", says(permissionDecision="ask"), "Write"),
    ]
    claude(
        adze,
        saved,
        hooks={"PreToolUse": [group for each in groups for group in each["PreToolUse"]]}
        | hook("PostToolUseFailure", says(additionalContext="cheer up")),
    )
    adze.run("trust", "--yes")
    for name in "ab":
        adze.write(name, "one")
    edits = [{"path": name, "old": "one", "new": "two"} for name in "ab"]
    model.script = [
        call("shell", command="rm", args=["a"]),
        call("shell", command="echo own"),
        call("write_file", path="c", content=""),
        call("shell", command="false"),
    ]
    model.script += [Say(calls=[("read_file", {"path": name}) for name in "ab"]), call("edit_file", edits=edits)]
    refused, changed, asked, failed, *_ = results(adze.ask(model))
    assert (
        "not that" in refused["text"]
        and changed["text"] == "other\n"
        and asked["error"] == "approval_required"
        and "cheer up" in failed["text"]
    )
    seen = [json.loads(line) for line in (adze.folder / "seen").read_text().splitlines()]
    assert (seen[0]["tool_name"], seen[0]["tool_input"]["command"], seen[0]["permission_mode"]) == (
        "Bash",
        "rm a",
        "bypassPermissions",
    )
    assert [(each["tool_input"]["file_path"], each["tool_input"]["new_string"]) for each in seen[-2:]] == [
        (str(adze.work / name), "two") for name in "ab"
    ]


@saved_in_each_way
def test_instructions_with_imports_and_rules(adze, model, saved):
    adze.write("../outside.md", "word-outside")
    adze.write(".env", "word-protected")
    files = {
        "AGENTS.md": "word-replaced",
        "AGENTS.override.md": "word-override",
        "CLAUDE.md": "@docs/a.md and `@docs/code.md`\n@../outside.md @.env @nobody\n",
        "docs/a.md": "word-import @b.md\n",
        "docs/b.md": "word-deeper @a.md\n",
        "docs/code.md": "word-code",
        ".claude/rules/all.md": "word-always",
        ".claude/rules/db.md": '---\npaths:\n  - "db/**/*.{sql,py}"\n---\nword-database',
        ".cursor/rules/idle.mdc": "---\ndescription: x\n---\nword-idle",
    }
    for name, text in files.items():
        adze.write(name, saved(text))
    model.script = [call("write_file", path="db/1.sql", content="")]
    adze.ask(model)
    words = ["override", "import", "deeper", "always", "database", "replaced", "code", "outside", "protected", "idle"]
    assert [word for word in words if f"word-{word}" in model.requests[0].text] == words[:4]
    assert [word for word in words if f"word-{word}" in model.requests[1].text] == words[:5]


@saved_in_each_way
def test_a_command_expands_and_its_arguments_are_never_code(adze, model, saved):
    text = (
        "---\nargument-hint: [a] [b]\ndescription: Fix: #1\nallowed-tools: Bash(printf:*)\n---\n"
        "First $1, price $0.10, all $ARGUMENTS.\n!`printf '<%s>' $2`\n@note\n"
    )
    adze.write(".claude/commands/git/fix.md", saved(text))
    adze.write("note", "word-attached")
    prompt = "/fix one '$(touch made)'"
    assert adze.run(*model.flags, "-p", prompt).code == 1 and not model.requests
    adze.run("trust", "--yes")
    assert adze.run(*model.flags, "-p", prompt).code == 0
    sent = model.requests[0].items[-1]["content"]
    assert (
        "First one, price $0.10, all one '$(touch made)'." in sent
        and "<$(touch made)>" in sent
        and "word-attached" in sent
    )
    assert not (adze.work / "made").exists()


def test_a_plugin_brings_commands_agents_and_hooks(adze, model):
    plugin = adze.write("../tea/commands/brew.md", "Brew in ${CLAUDE_PLUGIN_ROOT}.").parents[1]
    adze.write(plugin / "agents/taster.md", "---\ndescription: Tastes.\n---\n")
    adze.write(
        plugin / "hooks/hooks.json", json.dumps({"hooks": hook("SessionStart", "echo from $CLAUDE_PLUGIN_ROOT")})
    )
    adze.ask(model, "--plugin-dir", plugin, prompt="/tea:brew")
    assert (
        f"Brew in {plugin.resolve()}." in model.requests[0].text
        and f"from {plugin.resolve()}" in model.requests[0].text
    )
    assert "tea:taster" in adze.run("agents", "--plugin-dir", plugin).out


def test_import_copies_servers_and_providers_once(adze):
    adze.write(
        adze.home / ".claude.json", json.dumps({"mcpServers": {"one": {"command": PROGRAM, "args": ["mcp", "serve"]}}})
    )
    adze.write(
        adze.home / ".codex/config.toml",
        (
            'sandbox_mode = "read-only"\n[mcp_servers.two]\ncommand = "x"\nenabled = false\n'
            '[model_providers.work]\nbase_url = "https://llm.example.com/v1"\nenv_key = "WORK_KEY"\n'
        ),
    )
    assert adze.run("import", "--dry-run").code == 0 and adze.run("mcp", "list", "--json").json == []
    assert "sandbox_mode" in adze.run("import").err
    written = (adze.home / ".config/adze/config.toml").read_text()
    assert [(row["id"], row["state"]) for row in adze.run("mcp", "list", "--json").json] == [
        ("one", "not started"),
        ("two", "off"),
    ]
    assert "WORK_KEY" in adze.run("--provider", "work", "--model", "m", "-p", "go").err
    assert adze.run("import").code == 0 and (adze.home / ".config/adze/config.toml").read_text() == written
