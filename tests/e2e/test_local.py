"""The local provider, with a hub on loopback and a stand-in for llama-server."""

import json
import os
import select
import signal
import sys
from pathlib import Path

import pytest
from harness import PATIENCE, eventually, is_running
from hub_server import HubServer, tiny_gguf, tiny_safetensors_model

GGUF = tiny_gguf()
SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
RUN = ("--provider", "local", "-p", "go")


class Local:
    def __init__(self, adze, hub):
        self.adze, self.hub, self.bin = adze, hub, adze.home / ".local/share/adze/llama.cpp/bin"
        self.cache = adze.home / ".cache/adze/models"
        adze.env |= {"HF_ENDPOINT": hub.url + "/", "PATH": "/usr/bin:/bin"}
        source = Path(__file__).with_name("fake_llama_server.py").read_text()
        self.program("llama-server", f"#!{sys.executable}\n{source}")
        adze.settings(f'[local]\nserver = "{self.bin}/llama-server"\n')
        hub.add("a/b", {"b-Q4_K_M.gguf": GGUF})

    def program(self, name, text):
        self.adze.write(self.bin / name, text).chmod(0o755)

    def start(self, model="a/b"):
        return self.adze.start(*RUN, "--yes", *(["--model", model] if model else []))

    def run(self, model="a/b"):
        return self.adze.finish(self.start(model))

    def works(self, model="a/b"):
        outcome = self.run(model)
        assert (outcome.code, outcome.out.strip()) == (0, "hello"), outcome.err
        return outcome

    @property
    def started(self):
        record = self.bin / "started.json"
        return json.loads(record.read_text()) if record.exists() else None

    def option(self, name):
        arguments = self.started["arguments"]
        return arguments[arguments.index(name) + 1] if name in arguments else None

    @property
    def served(self):
        return Path(self.option("--model"))

    @property
    def files(self):
        return sorted(path.name for path in self.cache.rglob("*.*") if path.is_file())


@pytest.fixture
def local(adze):
    with HubServer() as hub:
        yield Local(adze, hub)


def test_a_file_is_served_privately_and_the_server_ends_with_adze(adze, local):
    adze.env["HF_TOKEN"] = "hf_secret"
    adze.env["http_proxy"] = local.hub.url
    local.works(adze.write("my model.gguf", GGUF))
    started = local.started
    key = started["environment"]["LLAMA_API_KEY"]
    assert len(key) == 32 and key not in str(started["arguments"])
    assert "hf_secret" not in str(started)
    assert (local.option("--host"), local.option("--ctx-size")) == ("127.0.0.1", "32768")
    assert local.option("--chat-template") is None
    assert not local.hub.requests
    eventually(lambda: not is_running(started["pid"]))


def test_a_model_without_tools_gets_a_template_or_a_warning(adze, local):
    local.works(adze.write("chatml.gguf", tiny_gguf(b"<|im_start|>", window=8192)))
    assert "<tool_call>" in local.option("--chat-template") and local.option("--ctx-size") == "8192"
    assert "no chat template for tools" in local.works(adze.write("other.gguf", tiny_gguf(b"[INST]"))).err


def test_a_template_that_forgets_earlier_calls_is_replaced(adze, local):
    forgetful = b"<|im_start|> /no_think tools <tool_call>"
    local.works(adze.write("smollm3.gguf", tiny_gguf(forgetful)))
    assert "/no_think" in local.option("--chat-template") and "tool_calls" in local.option("--chat-template")
    local.works(adze.write("whole.gguf", tiny_gguf(forgetful + b" message.tool_calls")))
    assert local.option("--chat-template") is None


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("missing.gguf", "no model file"),
        ("text.gguf", "not a GGUF file"),
        ("qwen", "smollm2-1.7b"),
        ("a/b:Q2_K", "b-q4_k_m"),
        ("a/unknown", "HTTP 403"),
        ("a/empty", "no GGUF file"),
        ("a/nonsense", "list of files"),
        ("a/huge", "are free"),
        ("a/qwen", "not Llama"),
        ("a/qwen:Q1", "Q8_0"),
    ],
)
def test_a_bad_model_gets_a_clear_error(adze, local, model, words):
    adze.write("text.gguf", "<html>")
    local.hub.add("a/empty", {})
    local.hub.add("a/huge", {"m.gguf": GGUF}, size=1 << 60)
    local.hub.add("a/qwen", tiny_safetensors_model("qwen3"))
    local.hub.pages["/api/models/a/nonsense/tree/main?recursive=true"] = b"<html>"
    outcome = local.run(model)
    assert outcome.code == 2 and words in outcome.err, outcome.err
    assert not local.started
    assert not any(path.endswith((".safetensors", ".gguf")) for path, _ in local.hub.requests)


def test_nothing_is_requested_without_consent(adze, local):
    outcome = adze.run(*RUN)
    assert outcome.code == 2 and "--yes" in outcome.err and not local.hub.requests
    outcome = adze.run(*RUN, "--model", "a/b")
    assert outcome.code == 2 and "--yes" in outcome.err and not local.hub.downloads


def test_a_download_is_kept_and_then_needs_no_hub(adze, local):
    assert "Downloading b-Q4_K_M.gguf" in local.works().err
    assert local.served.read_bytes() == GGUF and local.files == ["b-Q4_K_M.gguf"]
    local.hub.requests.clear()
    assert adze.run(*RUN, "--model", "a/b").code == 0 and not local.hub.requests
    local.served.unlink()
    local.works()


def test_all_parts_of_a_split_model_are_fetched(local):
    local.hub.add("a/b", {"Q8_0/b-Q8_0-00002-of-00002.gguf": b"rest", "Q8_0/b-Q8_0-00001-of-00002.gguf": GGUF})
    local.works("a/b:q8_0")
    assert local.served.name == local.files[0] and len(local.files) == 2


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on(local, ranges):
    local.hub.cuts, local.hub.ranges = [1000], ranges
    local.works()
    assert local.hub.downloads == [None, "bytes=1000-"] and local.served.read_bytes() == GGUF


def start_stalled(local):
    local.hub.cuts = [1000]
    local.hub.resuming.clear()
    process = local.start()
    eventually(lambda: len(local.hub.downloads) == 2)
    return process


@pytest.mark.parametrize("changed", [False, True])
def test_an_interrupted_download_resumes_unless_the_file_changed(adze, local, changed):
    process = start_stalled(local)
    process.send_signal(signal.SIGINT)
    assert adze.finish(process).code == 130
    local.hub.resuming.set()
    content = tiny_gguf(b"other tools") if changed else GGUF
    local.hub.add("a/b", {"b-Q4_K_M.gguf": content})
    local.works()
    assert local.hub.downloads[2:] == [None if changed else "bytes=1000-"]
    assert local.served.read_bytes() == content and local.files == ["b-Q4_K_M.gguf"]


def test_a_second_adze_waits_for_the_download_of_the_first(adze, local):
    first, second = start_stalled(local), local.start()
    said = b""
    while b"Another adze" not in said:
        assert select.select([second.stderr], [], [], PATIENCE)[0] and second.poll() is None
        said += os.read(second.stderr.fileno(), 4096)
    local.hub.resuming.set()
    assert (adze.finish(first).code, adze.finish(second).code, len(local.hub.downloads)) == (0, 0, 2)


@pytest.mark.parametrize(("content", "words"), [(GGUF[:-1] + b"!", "SHA-256"), (GGUF + b"!", "larger")], ids=len)
def test_a_wrong_file_is_not_kept(local, content, words):
    local.hub.pages["/a/b/resolve/main/b-Q4_K_M.gguf"] = content
    outcome = local.run()
    assert outcome.code == 2 and words in outcome.err and local.files == []


def test_the_token_does_not_follow_a_redirect(adze, local):
    adze.env["HF_TOKEN"] = "hf_secret"
    with HubServer() as storage:
        storage.pages, local.hub.redirect = local.hub.pages, storage.url
        assert "hf_secret" not in local.works().err
    assert {headers["Authorization"] for _, headers in local.hub.requests} == {"Bearer hf_secret"}
    assert [headers["Authorization"] for _, headers in storage.requests] == [None]


def test_the_list_ends_in_a_model_that_adze_converts(local):
    assert "No local model could be downloaded" in local.run(None).err
    local.hub.add(SMOL, tiny_safetensors_model())
    local.program("llama-quantize", '#!/bin/sh\ncp "$1" "$2" && printf %s "$3" >>"$2"\n')
    assert "Cannot get qwen3.5-2b" in local.works(None).err
    assert local.served.read_bytes().endswith(b"q8_0") and local.files == ["model-q8_0.gguf"]
    assert "<tool_call>" in local.option("--chat-template")
    local.hub.requests.clear()
    local.works(None)
    assert not local.hub.requests


def test_a_failed_quantisation_does_not_cost_the_download(local):
    local.hub.add(SMOL, tiny_safetensors_model())
    local.program("llama-quantize", "#!/bin/sh\necho disk full >&2; exit 1\n")
    assert "disk full" in local.run(SMOL).err
    local.program("llama-quantize", '#!/bin/sh\ncp "$1" "$2"\n')
    local.works(SMOL)
    assert len(local.hub.downloads) == 4


@pytest.mark.parametrize(("fault", "file"), [("", "m-Q4_K_M.gguf"), ("slow", "m-Q8_0.gguf")])
def test_the_quantisation_suits_the_server(adze, local, fault, file):
    adze.env["FAKE_FAULT"] = fault
    local.hub.add("unsloth/Qwen3.5-4B-GGUF", {"m-Q4_K_M.gguf": GGUF, "m-Q8_0.gguf": GGUF})
    local.works("qwen3.5-4b")
    assert local.served.name == file


@pytest.mark.skipif(Path("/usr/bin/llama-server").exists(), reason="the real one would be found")
def test_finding_the_server(adze, local):
    adze.settings('[local]\nserver = "/nowhere/llama-server"\n')
    assert "local.server" in local.run().err
    adze.settings("")
    local.works()
    (local.bin / "llama-server").unlink()
    outcome = local.run()
    assert outcome.code == 2 and "conda-forge" in outcome.err


@pytest.mark.parametrize(("fault", "words"), [("die", "unknown model architecture"), ("crash", "GGML_ASSERT")])
def test_a_dead_server_shows_its_last_lines(adze, local, fault, words):
    adze.env["FAKE_FAULT"] = fault
    outcome = local.run()
    assert outcome.code != 0 and words in outcome.err and len(outcome.err) < 5000


def test_a_taken_port_is_replaced(adze, local):
    adze.env["FAKE_FAULT"] = "port"
    local.works()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_loading_server_ends_with_adze(adze, local, number, code):
    adze.env["FAKE_FAULT"] = "hang"
    process = local.start()
    started = eventually(lambda: local.started)
    process.send_signal(number)
    assert adze.finish(process).code == code
    eventually(lambda: not is_running(started["pid"]))


@pytest.mark.live
def test_a_real_model_calls_a_tool(adze):
    """Uses the llama-server and the models of whoever runs it, and downloads one if there is none."""
    passed = ("HF_", "XDG_CACHE_HOME", "SSL_", "CURL_", "LLAMA_", "OMP_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    adze.env["XDG_CACHE_HOME"] = str(Path.home() / ".cache")
    adze.env |= {name: value for name, value in os.environ.items() if name.upper().startswith(passed)}
    adze.env["PATH"] += f":{os.environ.get('XDG_DATA_HOME') or Path.home() / '.local/share'}/adze/llama.cpp/bin"
    model = ["--model", Path(name).resolve()] if (name := os.environ.get("ADZE_LIVE_MODEL")) else []
    adze.write("note.txt", "The word is walnut.\n")
    process = adze.start("--provider", "local", *model, "--yes", "--json", "-p", "Read the file note.txt.")
    # What a small model does after its first call is a matter of luck, so the test ends there.
    lines = []
    for line in process.stdout:
        lines.append(line)
        if json.loads(line)["type"] == "tool_result":
            break
    assert lines and b"walnut" in lines[-1], lines or process.stderr.read()
