"""Which servers adze trusts and reaches. The static program and the system's libcurl must agree."""

import ssl
import subprocess

import pytest
from certificates import CURVE, make_root, serving_chain
from model_server import ModelServer, Say


def is_refused(adze, model):
    run = adze.ask(model)
    return run.code == 1 and "certificate" in run.result["text"].lower() and not model.requests


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"])
def test_a_certificate_is_checked_and_the_variables_name_more_roots(adze, variable):
    with ModelServer(serving_chain(adze)) as model:
        assert is_refused(adze, model)
        adze.sh("mkdir roots; cp root roots/root.pem; openssl rehash roots")
        adze.env[variable] = str(adze.work / ("roots" if variable == "SSL_CERT_DIR" else "root"))
        assert adze.ask(model).code == 0


@pytest.mark.parametrize("key", [CURVE, "rsa:2048"])
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.bulk
def test_a_large_request_and_reply_pass_whole(adze, key, version):
    tls = serving_chain(adze, key)
    tls.minimum_version = tls.maximum_version = version
    adze.env["SSL_CERT_FILE"] = str(adze.work / "root")
    text = " ".join(map(str, range(300_000)))
    with ModelServer(tls) as model:
        model.script = [Say(text[:50_000])]
        run = adze.ask(model, "-c", "model.context_window=10000000", stdin=text.encode())
        assert run.code == 0, run.result["text"]
        assert run.result["text"] == text[:50_000] and text in model.requests[0].text


@pytest.mark.parametrize("fault", [{"address": "127.0.0.2"}, {"days": -1}])
def test_another_name_and_an_expired_certificate_are_refused(adze, fault):
    adze.env["SSL_CERT_FILE"] = str(adze.work / "root")
    with ModelServer(serving_chain(adze, **fault)) as model:
        assert is_refused(adze, model)


def test_a_root_counts_by_its_key_and_not_by_its_name(adze):
    make_root(adze, "namesake")
    with ModelServer(serving_chain(adze)) as model:
        adze.env["SSL_CERT_FILE"] = str(adze.work / "namesake")
        assert is_refused(adze, model)
        both = "\ufeff# Ours\n" + adze.sh("cat root namesake")
        adze.env["SSL_CERT_FILE"] = str(adze.write("both", both.replace("\n", "\r\n")))
        assert adze.ask(model).code == 0


def test_a_missing_file_of_certificates_is_named(adze):
    adze.env["SSL_CERT_FILE"] = str(adze.work / "gone.pem")
    with ModelServer(serving_chain(adze)) as model:
        assert "gone.pem" in adze.ask(model).result["text"]


SERVES_HTTP2 = """
const fs = require("fs");
const keys = {key: fs.readFileSync("server.key"), cert: fs.readFileSync("chain")};
const server = require("http2").createSecureServer(keys);
server.on("request", (request, response) => {
  let size = 0;
  request.on("data", (piece) => (size += piece.length)).on("end", () => {
    const choice = {delta: {content: `HTTP/${request.httpVersion} ${size > 1e6}`}, finish_reason: "stop"};
    response.setHeader("content-type", "text/event-stream");
    response.end(`data: ${JSON.stringify({choices: [choice]})}\\n\\n`);
  });
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
"""


def test_a_large_request_passes_over_http2(adze):
    serving_chain(adze)
    adze.env["SSL_CERT_FILE"] = str(adze.work / "root")
    server = subprocess.Popen(["node", "-e", SERVES_HTTP2], cwd=adze.work, stdout=subprocess.PIPE)
    adze.started.append(server)
    flags = [
        "--base-url",
        f"https://127.0.0.1:{int(server.stdout.readline())}/v1",
        "-c",
        "model.context_window=9999999",
    ]
    assert adze.run(*flags, "-p", "go", stdin=b"word " * 400_000).out == "HTTP/2.0 true\n"
