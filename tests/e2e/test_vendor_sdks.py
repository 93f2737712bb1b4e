"""adze's requests beside those of each vendor's own SDK.

Both are sent through a proxy on loopback that ends TLS with a certificate of the test's own, so that the default
addresses are compared too, and nothing leaves the machine.
"""

import json
import os
import ssl
import subprocess
from pathlib import Path

import pytest
import web_site
from harness import PATIENCE
from model_server import Raw

pytestmark = pytest.mark.interop
PYTHON = Path(os.environ.get("ADZE_INTEROP", "run scripts/test --interop")) / "python/bin/python"
KEY = "made-up-key-0123456789"
ASK = "model=MODEL, stream=True, messages=[{'role': 'user', 'content': 'go'}]"
CHAT, MESSAGES = f"chat.completions.create({ASK})", f"messages.create({ASK}, max_tokens=9)"
RESPONSES = "responses.create(model=MODEL, input='go', stream=True)"
AWS = {
    "AWS_REGION": "eu-west-1",
    "AWS_ACCESS_KEY_ID": "MADEUP",
    "AWS_SECRET_ACCESS_KEY": KEY,
    "AWS_SESSION_TOKEN": "for-now",
}
GATEWAY = {
    "ANTHROPIC_BASE_URL": "https://llm.example.com/a",
    "ANTHROPIC_AUTH_TOKEN": KEY,
    "ANTHROPIC_CUSTOM_HEADERS": "X-Team: a:b",
}
AZURE = {"AZURE_OPENAI_ENDPOINT": "https://r.example.com/", "AZURE_OPENAI_API_KEY": KEY}
VERTEX = f"anthropic.AnthropicVertex(access_token=KEY).{MESSAGES}"
CASES = [
    ("anthropic", "m", {"ANTHROPIC_API_KEY": KEY}, f"anthropic.Anthropic().{MESSAGES}"),
    ("anthropic", "m", GATEWAY, f"anthropic.Anthropic().{MESSAGES}"),
    ("openai", "m", {"OPENAI_API_KEY": KEY}, f"openai.OpenAI().{RESPONSES}"),
    (
        "openai",
        "m",
        {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "https://llm.example.com/o/"},
        f"openai.OpenAI().{RESPONSES}",
    ),
    ("openrouter", "m", {"OPENROUTER_API_KEY": KEY}, f"openrouter.OpenRouter(api_key=KEY).chat.send({ASK})"),
    ("groq", "m", {"GROQ_API_KEY": KEY}, f"groq.Groq().{CHAT}"),
    ("together", "m", {"TOGETHER_API_KEY": KEY}, f"together.Together().{CHAT}"),
    ("zai", "m", {"ZAI_API_KEY": KEY}, f"zai.ZaiClient().{CHAT}"),
    ("mistral", "m", {"MISTRAL_API_KEY": KEY}, f"mistralai.client.Mistral().chat.stream({ASK})"),
    ("ollama", "m", {"OLLAMA_HOST": "https://llm.example.com"}, f"list(ollama.Client().chat({ASK}))"),
    (
        "azure",
        "m",
        AZURE,
        f"openai.AzureOpenAI(base_url='https://r.example.com/openai/v1', api_version='v1').{RESPONSES}",
    ),
    (
        "azure",
        "claude-x",
        AZURE,
        f"anthropic.AnthropicFoundry(api_key=KEY, base_url='https://r.example.com/anthropic').{MESSAGES}",
    ),
    ("bedrock", "anthropic.claude-x", AWS, f"anthropic.AnthropicBedrockMantle().{MESSAGES}"),
    *[
        ("vertex", "claude-x@1", {"ANTHROPIC_VERTEX_PROJECT_ID": "p", "CLOUD_ML_REGION": place}, VERTEX)
        for place in ("global", "eu", "us-east5")
    ],
]


class Intercepting(web_site.Handler):
    def do_CONNECT(self):
        super().do_CONNECT()
        self.connection = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.rfile, self.wfile = self.connection.makefile("rb"), self.connection.makefile("wb", 0)


class Refusing(dict):
    def get(self, *_):
        return Raw({"error": {"message": "Seen."}}, 400, {"Content-Length": "31"})


@pytest.fixture
def vendors(adze, site):
    hosts = (
        "api.anthropic.com api.openai.com openrouter.ai api.groq.com *.together.ai api.z.ai "
        "api.mistral.ai *.example.com *.googleapis.com "
    )
    hosts += "aiplatform.eu.rep.googleapis.com *.eu-west-1.api.aws *.eu-west-1.amazonaws.com"
    names = ",".join(f"DNS:{host}" for host in hosts.split())
    adze.sh(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -days "
        f"1 -subj /CN=t -addext 'subjectAltName={names}' 2>&1"
    )
    site.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    site.tls.load_cert_chain(adze.work / "cert", adze.work / "key")
    site.RequestHandlerClass, site.pages = Intercepting, Refusing()
    adze.env |= {
        "https_proxy": site.url,
        "http_proxy": site.url,
        "SSL_CERT_FILE": str(adze.work / "cert"),
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    return site


def python(adze, code):
    # With only loopback names to look up, a client that ignored the proxy would fail here.
    fence = (
        "import socket\nlook = socket.getaddrinfo\n"
        "socket.getaddrinfo = lambda host, *a, **k: look({'127.0.0.1': host}[host], *a, **k)\n"
    )
    return subprocess.run(
        [PYTHON, "-c", fence + code], env=adze.env, capture_output=True, text=True, timeout=PATIENCE, check=False
    )


def last_request(site):
    visit = [visit for visit in site.visits if visit.method == "POST"][-1]
    site.visits.clear()
    return visit


@pytest.mark.parametrize(("name", "model", "env", "sdk"), CASES, ids=[f"{case[0]}-{n}" for n, case in enumerate(CASES)])
def test_the_address_and_the_headers_are_the_sdks(adze, vendors, name, model, env, sdk):
    adze.env |= env
    module = "mistralai.client" if name == "mistral" else sdk.removeprefix("list(").split(".")[0]
    done = python(adze, f"import {module}\nKEY, MODEL = {KEY!r}, {model!r}\n{sdk}")
    assert "Seen." in done.stderr, done.stderr
    theirs = last_request(vendors)
    flags = ["-c", f"providers.vertex.key_command=echo {KEY}"]
    assert "Seen." in adze.run("--provider", name, "--model", model, *flags, "-p", "go").err
    ours = last_request(vendors)

    def essentials(visit):
        headers = {key: visit.headers.get(key) for key in ("host", "x-team", "x-amz-security-token")}
        # A signature covers the time, and Azure takes its key in either header.
        headers["authorization"] = (
            visit.headers.get("authorization", "").split(", SignedHeaders")[0] if name != "azure" else ""
        )
        headers["key"] = visit.headers.get("x-api-key") or visit.headers.get("api-key")
        if name == "anthropic":  # whose service takes a key in either header
            headers["authorization"] = headers["authorization"] or f"Bearer {headers['key']}"
            del headers["key"]
        headers["version"] = visit.headers.get("anthropic-version") if name == "anthropic" else ""
        return visit.path.removesuffix("?api-version=v1"), headers, json.loads(visit.body).get("model")

    assert essentials(ours) == essentials(theirs)


@pytest.mark.parametrize("model", ["eu.anthropic.claude-x", "anthropic.claude-x", "openai.gpt-oss-120b-1:0"])
def test_the_signature_is_botocores(adze, vendors, model):
    adze.env |= AWS
    adze.run("--provider", "bedrock", "--model", model, "-p", "héllo")
    sent = last_request(vendors)
    authorization = sent.headers["authorization"]
    signed = {name: sent.headers[name] for name in authorization.split("SignedHeaders=")[1].split(",")[0].split(";")}
    code = f"""
from botocore import auth, awsrequest, credentials
request = awsrequest.AWSRequest("POST", {f"https://{sent.headers['host']}{sent.path}"!r}, {signed!r}, {sent.body!r})
request.context["timestamp"] = {sent.headers["x-amz-date"]!r}
service = {sent.headers["host"].split(".")[0].removesuffix("-runtime")!r}
signer = auth.SigV4Auth(credentials.Credentials("MADEUP", {KEY!r}, "for-now"), service, "eu-west-1")
print(signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request), end="")
"""
    assert "x-amz-security-token" in signed and authorization.split("Signature=")[1] == python(adze, code).stdout
