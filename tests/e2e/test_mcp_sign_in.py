"""OAuth for MCP servers, beyond what the conformance suite tries."""

import json
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import CHECKOUT
from model_server import Raw

TOKENS = {"access_token": "new-token-0123456789", "refresh_token": "rotated-0123456789", "expires_in": 3600}


@pytest.fixture
def server(adze, site):
    """It refuses each token, and the tests look at which it was shown."""
    endpoints = {f"{name}_endpoint": f"{site.url}/{name}" for name in ("authorization", "token", "registration")}
    site.pages |= {
        "/mcp": Raw(b"", 401, {"WWW-Authenticate": 'Bearer scope="read"'}),
        "/.well-known/oauth-protected-resource/mcp": Raw(
            {"resource": site.url + "/mcp", "authorization_servers": [site.url]}
        ),
        "/.well-known/oauth-authorization-server": Raw(
            {"issuer": site.url, "code_challenge_methods_supported": ["S256"]} | endpoints
        ),
        "/registration": Raw({"client_id": "adze-client"}),
        "/token": Raw(TOKENS),
    }
    adze.run("mcp", "add", "s", site.url + "/mcp")
    return site


def test_a_run_names_the_command_and_the_answer_can_be_pasted(adze, server):
    adze.env |= {"BROWSER": "echo >> ~/opened", "ADZE_DEBUG_LOG": str(adze.folder / "log")}
    assert "adze mcp login s" in adze.run("mcp", "list", "--check").out and not (adze.home / "opened").exists()
    for state, code in (("forged", 1), (None, 0)):
        login = adze.start("mcp", "login", "s", stdin=subprocess.PIPE)
        login.stdout.readline()
        query = parse_qs(urlsplit(login.stdout.readline().decode().strip()).query)
        assert query["scope"] == ["read"]
        assert (
            adze.finish(login, f"{query['redirect_uri'][0]}?code=c&state={state or query['state'][0]}\n".encode()).code
            == code
        )
    store = adze.home / ".config/adze/mcp-auth.json"
    assert TOKENS["access_token"] in store.read_text() and store.stat().st_mode & 0o777 == 0o600
    adze.run("mcp", "list", "--check")
    assert "0123456789" not in (adze.folder / "log").read_text()
    assert adze.run("mcp", "logout", "s").code == 0 and "token" not in store.read_text()


def test_a_token_of_version_1_is_refreshed_once_for_all_adze(adze, server):
    stored = (CHECKOUT / "tests/data/mcp-auth-1.json").read_text().replace("SERVER", server.url)
    store = adze.write(adze.home / ".config/adze/mcp-auth.json", stored)
    server.pages["/mcp"] = Raw(b"", 404)
    for process in [adze.start("mcp", "list", "--check") for _ in range(4)]:
        adze.finish(process)
    (refresh,) = [visit for visit in server.visits if visit.path == "/token"]
    assert parse_qs(refresh.body.decode())["refresh_token"] == ["refresh-token-0123456789"]
    assert {visit.headers["authorization"] for visit in server.visits if visit.path == "/mcp"} == {
        "Bearer new-token-0123456789"
    }
    assert json.loads(store.read_text())["servers"][server.url + "/mcp"]["refresh_token"] == "rotated-0123456789"


def test_an_entry_can_narrow_its_tools_and_an_unknown_key_is_named(adze):
    program = json.dumps(adze.start("--version").args[0])
    adze.settings(
        f'[mcp.servers.s]\ncommand = {program}\nargs = ["mcp", "serve", "--bare"]\n'
        'enabled_tools = ["grep", "glob"]\ndisabled_tools = ["glob"]\ntimeout = 3'
    )
    run = adze.run("tool", "mcp_search_tools", '{"query": ""}')
    assert [tool["name"] for tool in run.json["data"]["tools"]] == ["mcp__s__grep"] and "`timeout`" in run.err
