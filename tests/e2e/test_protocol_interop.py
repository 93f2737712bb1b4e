"""MCP and ACP against programs that nobody here wrote."""

import base64
import getpass
import json
import os
import re
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, PROGRAM, eventually
from mcp_peer import PIXEL, configure
from model_server import Say, call

pytestmark = [pytest.mark.interop, pytest.mark.conda]

SCRIPTS = Path(__file__).parent / "interop"
CACHE = Path(os.environ.get("ADZE_INTEROP", "run scripts/test --interop"))
NODE, PYTHON, MODULES = CACHE / "conda/bin/node", CACHE / "python/bin/python", CACHE / "node_modules"


def run(adze, *command, **env):
    env = adze.env | {"NODE_PATH": str(MODULES)} | env
    done = subprocess.run(
        command, cwd=adze.work, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def listening(adze, command):
    """Starts a server on a free port, which stands for `{port}` in the command. It ends with the test."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [str(word).replace("{port}", str(port)) for word in command]
    adze.started.append(server := subprocess.Popen(words, env=adze.env, stdout=subprocess.DEVNULL))

    def is_up():
        assert server.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    eventually(is_up)
    return port


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_reference_server(adze, transport):
    program = str(MODULES / ".bin/mcp-server-everything")
    entry = {"command": str(NODE), "args": [program]}
    if transport == "http":
        command = ["env", "PORT={port}", NODE, "--require", SCRIPTS / "loopback.cjs", program, "streamableHttp"]
        entry = {"url": f"http://127.0.0.1:{listening(adze, command)}/mcp"}
    tools = adze.pipe(*configure(adze, all=entry))

    def use(name, **arguments):
        tools.data("mcp_select_tool", name=f"mcp__all__{name}")
        return tools(f"mcp__all__{name}", **arguments)

    def feature(action, **more):
        return tools("mcp_features", server="all", action=action, **more)

    assert tools.data("mcp_search_tools", query="sum of two numbers")["tools"][0]["name"] == "mcp__all__get-sum"
    assert "5" in use("get-sum", a=2, b="3")["text"] and use("get-sum", a=2)["error"] == "invalid_arguments"
    assert use("get-tiny-image")["images"][0]["mimeType"] == "image/png"
    assert "temperature" in use("get-structured-content", location="Chicago")["data"]["structured"]
    assert "completed" in use("trigger-long-running-operation", duration=0.2, steps=2)["text"]
    assert "declined" in use("trigger-elicitation-request")["text"]
    uri = feature("resource_list")["data"]["resources"][0]["uri"]
    assert len(feature("resource_read", uri=uri)["text"]) > 100 and "{" in feature("resource_templates")["text"]
    assert "Oslo" in feature("prompt_get", name="args-prompt", arguments={"city": "Oslo"})["text"]
    completed = feature("complete", ref={"name": "completable-prompt"}, argument={"name": "department", "value": "E"})
    assert completed["data"]["values"] == ["Engineering"]


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_modern_server_of_the_python_sdk(adze, transport):
    entry = {"command": str(PYTHON), "args": [str(SCRIPTS / "mcp_sdk.py")]}
    if transport == "http":
        entry = {"url": f"http://127.0.0.1:{listening(adze, [PYTHON, SCRIPTS / 'mcp_sdk.py', '{port}'])}/mcp"}
    flags = configure(adze, s=entry)
    tools = adze.pipe(*flags)
    tools.data("mcp_select_tool", name="mcp__s__mirror")
    assert tools.data("mcp__s__mirror", point={"x": 1, "y": 2}) == {"structured": {"x": 2, "y": 1}}
    if transport == "http":  # over stdio, a slow start may settle on either era
        assert "2026-07-28" in adze.run("mcp", "list", "--check", *flags).out


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize("client", [(NODE, "mcp_client.cjs"), (PYTHON, "mcp_sdk.py")], ids=["typescript", "python"])
def test_the_official_clients_use_adze(adze, client, era):
    path = adze.write("a", "one\n")
    adze.write("a.png", base64.b64decode(PIXEL))
    calls = [("read_file", {"path": name}) for name in ("a", "a.png", "../a")]
    calls.append(("edit_file", {"path": "a", "old": "one", "new": "two"}))
    listed = json.dumps([{"name": name, "arguments": arguments} for name, arguments in calls])
    seen = json.loads(run(adze, client[0], SCRIPTS / client[1], PROGRAM, era, CALLS=listed).stdout)
    hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in seen["tools"]}
    assert (hints["read_file"], hints["pykernel"]) == (True, False)
    assert [result["isError"] for result in seen["results"]] == [False, False, True, False]
    assert seen["results"][1]["content"][1]["data"] == PIXEL and path.read_text() == "two\n"


def test_the_official_acp_client(adze, model):
    path = adze.write("a", "one\n")
    model.script = [
        Say(
            thinking="hmm", calls=[("read_file", {"path": "a"}), ("todo", {"items": [{"text": "x", "status": "done"}]})]
        ),
        call("edit_file", path="a", old="one", new="two"),
        Say("edited"),
        call("shell", command="touch ran"),
    ]
    adze.write(".mcp.json", "{")  # for a notice
    done = run(adze, NODE, SCRIPTS / "acp_client.mjs", PROGRAM, *model.flags)
    seen = json.loads(done.stdout)
    assert done.stderr == ""  # where the SDK tells of a message that does not fit its schema
    assert seen["stops"] == ["end_turn", "cancelled"] and path.read_text() == "two\n"
    assert seen["asked"][0]["content"] == [{"type": "diff", "path": str(path), "oldText": "one\n", "newText": "two\n"}]
    kinds = (
        "user_message_chunk agent_message_chunk agent_thought_chunk tool_call tool_call_update plan usage_update notice"
    )
    assert {update["sessionUpdate"] for update in seen["updates"]} == set(kinds.split())
    assert len(seen["listed"]["sessions"]) == 1 and not (adze.work / "ran").exists()


SCENARIOS = {
    "2025-11-25": "initialize tools_call elicitation-sep1034-client-defaults sse-retry "
    "json-schema-2020-12-preservation",
    "2026-07-28": "tools_call request-metadata sep-2322-client-request-state http-standard-headers http-custom-headers "
    "http-invalid-tool-headers json-schema-ref-no-deref json-schema-2020-12-preservation",
}
SIGN_INS = [
    "metadata-default",
    "metadata-var1",
    "metadata-var2",
    "metadata-var3",
    "metadata-issuer-mismatch",
    "basic-cimd",
    "pre-registration",
    "scope-from-www-authenticate",
    "scope-from-scopes-supported",
    "scope-omitted-when-undefined",
    "scope-step-up",
    "scope-retry-limit",
    "token-endpoint-auth-basic",
    "token-endpoint-auth-post",
    "token-endpoint-auth-none",
    "resource-mismatch",
    "offline-access-scope",
    "offline-access-not-supported",
    "authorization-server-migration",
    "iss-supported",
    "iss-not-advertised",
    "iss-supported-missing",
    "iss-wrong-issuer",
    "iss-unexpected",
    "iss-normalized",
]


@pytest.mark.parametrize("version", SCENARIOS)
def test_no_required_conformance_scenario_is_left_out(version):
    listing = (MODULES / f"@modelcontextprotocol/conformance/requirements/{version}.yaml").read_text()
    required = re.findall(r"- (\S+)", listing.split("\nclient:")[1].split("\n\n")[0])
    unscored = re.findall(r"scenario: (\S+)\n +leg: client", listing)
    assert [name for name in required + unscored if not name.startswith("auth/")] == SCENARIOS[version].split()
    assert {name.removeprefix("auth/") for name in required if name.startswith("auth/")} <= set(SIGN_INS)


@pytest.mark.parametrize(
    ("version", "scenario"),
    [(v, name) for v, names in SCENARIOS.items() for name in names.split()]
    + [("2026-07-28", f"auth/{name}") for name in SIGN_INS],
)
def test_conformance(adze, version, scenario):
    driver = shlex.join(["/usr/bin/python3", "-S", str(SCRIPTS / "conformance_driver.py"), PROGRAM])
    arguments = ["--command", driver, "--scenario", scenario, "--spec-version", version, "-o", "out"]
    run(adze, NODE, MODULES / ".bin/conformance", "client", *arguments)
    [checks] = (json.loads(path.read_text()) for path in adze.work.rglob("checks.json"))
    assert "SUCCESS" in {check["status"] for check in checks}
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []


def test_a_workspace_on_another_machine_through_ssh(adze):
    far, keys = adze.folder / "far", adze.folder / "keys"
    adze.write(far / "a", "one\n")
    keys.mkdir()
    for name in ("host", "user"):
        run(adze, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # which the system's own start of sshd would have made
    settings = f"HostKey {keys}/host\nAuthorizedKeysFile {keys}/user.pub\nStrictModes no\nPidFile none\n"
    settings += f"ListenAddress 127.0.0.1\nAuthenticationMethods publickey\nUsePAM yes\nSetEnv HOME={adze.home}\n"
    port = listening(adze, ["/usr/sbin/sshd", "-D", "-e", "-f", adze.write(keys / "config", settings), "-p", "{port}"])
    known = adze.write(keys / "known", f"[127.0.0.1]:{port} {(keys / 'host.pub').read_text()}")
    ssh = ["ssh", "-T", "-F", "none", "-p", port, "-i", keys / "user", f"-oUserKnownHostsFile={known}"]
    remote = [f"{getpass.getuser()}@127.0.0.1", PROGRAM, "mcp", "serve", "--workspace", far]
    assert adze.run("mcp", "add", "far", "--", *ssh, "-oBatchMode=yes", *remote).code == 0

    tools = adze.pipe()
    for name in ("read_file", "edit_file", "shell"):
        tools.data("mcp_select_tool", name=f"mcp__far__{name}")
    assert "1→one" in tools("mcp__far__read_file", path="a")["text"]
    assert tools("mcp__far__edit_file", path="a", old="one", new="two")["ok"] and (far / "a").read_text() == "two\n"
    assert f"127.0.0.1 {port}" in tools("mcp__far__shell", command="echo $SSH_CONNECTION")["text"]
    assert "outside_workspace" in tools("mcp__far__read_file", path="../keys/user")["text"]
