"""What adze does at its limits. bench/limits.py has the memory and the time."""

import json
import struct
import zlib

import pytest
from harness import eventually
from model_server import Say


def png(side, inflated):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(inflated))) + chunk(b"IEND", b"")


def test_a_png_inflates_no_further_than_its_header_says(adze):
    adze.write("bomb.png", png(8, 60_000_000))
    adze.write("vast.png", png(9000, 1))
    tool = adze.pipe()
    assert [tool("read_file", path=name)["error"] for name in ("bomb.png", "vast.png")] == ["not_text", "too_large"]


@pytest.mark.bulk
def test_the_calls_of_a_reply_share_the_limit_on_values(adze, model):
    model.script = [Say(calls=[("glob", '{"pattern": [' + "0," * count + "0]}") for count in (9, 1_999_995)])]
    results = {event["id"]: event["error"] for event in adze.ask(model).events("tool_result")}
    assert [results[name] for name in sorted(results)] == ["invalid_arguments", "too_large"]


def test_a_flood_of_control_characters_is_kept_in_part(adze):
    data = adze.pipe().data("shell", command="head -c 9000000 /dev/zero")
    assert len(data["stdout"]) < 300_000 and data["dropped_bytes"] > 8_000_000


def test_many_edits_are_those_made_in_turn(adze):
    path = adze.write("a", "".join(f"row {n};\r\n" for n in range(500)))
    edits = [{"old": f"row {n};", "new": f"line\n{n};"} for n in range(400)]
    edits.insert(300, {"old": "line\n7;", "new": "again"})
    tool = adze.pipe()
    tool("read_file", path="a")
    assert "edits[401]: a: `old` is not in the file" in tool("edit_file", path="a", edits=[*edits, edits[0]])["text"]
    assert tool("edit_file", path="a", edits=edits)["ok"]
    rows = ["again" if n == 7 else f"line\r\n{n};" if n < 400 else f"row {n};" for n in range(500)]
    assert path.read_bytes().decode() == "\r\n".join([*rows, ""])


def test_one_signal_ends_a_run_whose_output_nobody_reads(adze, model):
    model.script = [Say("x" * 1_000_000)]
    run = adze.start(*model.flags, "--json", "-p", "go")
    run.stdout.read(1000)
    run.terminate()
    assert eventually(run.poll) == 130


def test_skills_stay_near_their_budget(adze, model):
    for number in range(600):
        adze.write(f".agents/skills/s{number}/SKILL.md", f"---\ndescription: {'many words ' * 40}\n---\nBody.")
    adze.ask(model)
    assert model.requests[0].size < 45_000 and "- s599" in model.requests[0].text


def test_a_tokenizers_token_is_no_secret(adze):
    for text in ("Set pad_token=eos_token", "Use api_key=config.api_key", "The token=correct_horse"):
        adze.run("memory", "add", text)
    kept = json.dumps(adze.run("memory", "list", "--json").json)
    assert "=eos_token" in kept and "=config.api_key" in kept and "horse" not in kept
