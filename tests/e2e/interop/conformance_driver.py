"""The client that the MCP conformance suite runs: it has `adze tool` use all that the server at the URL offers."""

import json
import os
import subprocess
import sys

program, url = sys.argv[1:]
context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
client = {"client_metadata_url": "https://conformance-test.local/client-metadata.json"}
client |= {key: context[key] for key in ("client_id", "client_secret") if key in context}
flags = ["-c", f"mcp.servers.s.url={url}"]
flags += [word for key, value in client.items() for word in ("-c", f"mcp.servers.s.oauth.{key}={json.dumps(value)}")]
adze = subprocess.Popen(
    [program, "tool", "--yolo", "--no-session", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)
sign_ins = []


def use(tool, /, **arguments):
    """As a user would, it signs in when adze says so, and gives up after the third time."""
    print(json.dumps({"name": tool, "arguments": arguments}), file=adze.stdin, flush=True)
    result = json.loads(adze.stdout.readline())
    if "adze mcp login s" in result["text"] and len(sign_ins) < 3:
        browser = os.environ | {"BROWSER": "curl -sL"}
        sign_ins.append(
            subprocess.run([program, "mcp", "login", "s", *flags], stdin=subprocess.DEVNULL, env=browser, check=True)
        )
        return use(tool, **arguments)
    if not result["ok"]:
        sys.exit(f"{tool}: {result['text']}")
    return result.get("data")


names = [tool["name"].removeprefix("mcp__s__") for tool in use("mcp_search_tools", query="")["tools"]]
schemas = {name: use("mcp_select_tool", name=f"mcp__s__{name}")["inputSchema"] for name in names}
scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
calls = context.get("toolCalls")
if scenario == "json-schema-2020-12-preservation":
    calls = [{"name": "json_schema_echo", "arguments": {"schema": schemas["json_schema_2020_12_tool"]}}]
elif scenario == "json-schema-ref-no-deref":
    calls = []  # its server can only list
elif not calls:
    samples = {"a": 2, "b": 3, "region": "north"}
    calls = [{"name": name, "arguments": {k: samples[k] for k in schemas[name].get("required", [])}} for name in names]
for call in calls:
    use(f"mcp__s__{call['name']}", **call["arguments"])

if scenario == "http-standard-headers":
    for resource in use("mcp_features", server="s", action="resource_list")["resources"]:
        use("mcp_features", server="s", action="resource_read", uri=resource["uri"])
    for prompt in use("mcp_features", server="s", action="prompt_list")["prompts"]:
        use("mcp_features", server="s", action="prompt_get", name=prompt["name"])
adze.stdin.close()
sys.exit(adze.wait())
