"""read_file as a model uses it."""

import base64
import os
import random
import re
import struct
import zlib

import pytest
from harness import SANITIZED, peak_megabytes
from model_server import Say, call

JPEG = base64.b64decode(
    "/9j/2wBDAP//////////////////////////////////////////////////////////////////////////////////////wAALCAABAAEBAREA/8QA"
    "FAABAAAAAAAAAAAAAAAAAAAAA//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AN//Z"
)


@pytest.fixture
def tool(adze):
    return adze.pipe()


def png(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    rows = b"".join(b"\0" + random.Random(y).randbytes(width) for y in range(height))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def numbered(result):
    assert result["ok"], result
    return [(int(number), text) for number, text in re.findall(r"^(\d+)→(.*)$", result["text"], re.MULTILINE)]


def all_pages(tool, **arguments):
    """Follows the pages to the end, and gives the lines by their numbers."""
    lines, place = {}, {}
    while place is not None:
        result = tool("read_file", **arguments, **place)
        page = numbered(result)
        assert 0 < len(page) <= 1000 and sum(len(f"{n}→{text}\n".encode()) for n, text in page) <= 50 << 10
        for number, text in page:
            lines[number] = lines.get(number, "") + text
        steps = {"offset": result["data"].get("nextOffset"), "byteOffset": result["data"].get("nextByteOffset")}
        place = {name: value for name, value in steps.items() if value} or None
        assert all(f"{name} {value}." in result["text"] for name, value in (place or {}).items())
    return lines


@pytest.mark.parametrize("seed", range(12))
def test_pages_join_to_the_whole(adze, tool, seed):
    rng = random.Random(seed)
    mark, encoding = [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")][seed % 4]
    letters = ["a", "é", "犬", "🐙", " ", "\t", *(["\udcff"] if seed in (4, 8) else [])]
    lengths = [rng.choice([0, 1, 30, 80]) for _ in range(1200)] + [rng.randrange(15_000, 90_000) for _ in range(3)]
    rng.shuffle(lengths)
    lines = ["".join(rng.choices(letters, k=length)) for length in lengths] + ["end"]
    text = "".join(line + rng.choice(["\n", "\r\n"]) for line in lines[:-1]) + "end" + rng.choice(["", "\n"])
    adze.write("f", (mark + text).encode(encoding, "surrogateescape"))
    shown = {number: line.replace("\udcff", "\ufffd") for number, line in enumerate(lines, 1)}
    assert all_pages(tool, path="f", limit=rng.choice([None, 97, 5000])) == shown


@pytest.mark.parametrize("length", [*range(51_165, 51_171), *range(51_193, 51_203), 131_071, 131_072])
def test_a_line_at_the_edge_of_a_page_or_a_block(adze, tool, length):
    adze.write("f", "x" * length + "\r\ny")
    assert all_pages(tool, path="f") == {1: "x" * length, 2: "y"}


@pytest.mark.parametrize("limit", [1, 4, 5, 7, None])
def test_the_pages_of_a_query_hold_each_match_once(adze, tool, limit):
    rng = random.Random(limit or 0)
    lines = {n: f"{n} PIN" if rng.random() < 0.002 or n in (1, 2, 15_000) else f"{n} pin" for n in range(1, 15_001)}
    adze.write("f", "\r\n".join(lines.values()))
    shown = all_pages(tool, path="f", query="PIN", limit=limit) if limit is None else {}
    offset = 1
    while limit and offset:
        result = tool("read_file", path="f", query="PIN", limit=limit, offset=offset)
        assert len(numbered(result)) <= limit and not shown.keys() & dict(numbered(result)).keys()
        shown |= dict(numbered(result))
        offset = result["data"].get("nextOffset")
    matches = {n for n, line in lines.items() if "PIN" in line}
    near = {n + step for n in matches for step in range(-2, 3)} & lines.keys()
    assert matches <= shown.keys() <= near and shown.items() <= lines.items()
    assert limit or shown.keys() == near


def test_a_query_finds_its_text_inside_a_huge_line(adze, tool):
    adze.write("f", "a\n" + "é" * 3_000_000 + "PIN" + "é" * 3_000_000 + "\nb\n")
    (_, (number, text), last) = numbered(tool("read_file", path="f", query="PIN"))
    assert (number, last) == (2, (3, "b")) and re.fullmatch("…é+PINé+…", text) and len(text) < 1000
    assert "No line holds" in tool("read_file", path="f", query="pin")["text"]
    assert tool("read_file", path="f", query="a\nb")["error"] == "invalid_arguments"


@pytest.mark.bulk
def test_a_gigabyte_is_read_and_searched_in_little_memory(adze, tool):
    adze.write("small", "1\n")
    tool.data("read_file", path="small")
    before = peak_megabytes(tool)
    # A hole makes one line of a gigabyte, and costs no disk.
    with adze.write("big", "".join(f"{n}\n" for n in range(1, 5001))).open("r+b") as file:
        file.seek(1 << 30)
        file.write(b"\nPIN\n")
    assert numbered(tool("read_file", path="big", offset=776, limit=3)) == [(776, "776"), (777, "777"), (778, "778")]
    assert numbered(tool("read_file", path="big", query="PIN", limit=1)) == [(5002, "PIN")]
    assert tool("edit_file", path="big", old="PIN", new="x")["error"] == "too_large"
    assert SANITIZED or peak_megabytes(tool) - before < 30


def test_nothing_to_show_is_said_in_words(adze, tool):
    adze.write("empty")
    adze.write("mark", b"\xff\xfe")
    adze.write("f", "a\nb")
    assert all("is empty" in tool("read_file", path=path)["text"] for path in ("empty", "mark"))
    assert all(
        "2 lines" in tool("read_file", path="f", **place)["text"] for place in ({"offset": 3}, {"byteOffset": 9})
    )


def test_other_encodings_are_shown_with_a_note(adze, tool):
    adze.write("f", b"caf\xe9\n")
    result = tool("read_file", path="f")
    assert numbered(result) == [(1, "caf\ufffd")] and "not UTF-8" in result["text"]


@pytest.mark.parametrize("how", [{}, {"query": "x"}, {"mode": "outline"}, {"mode": "diff"}])
def test_what_is_no_text_is_refused_and_stays_unread(adze, tool, how):
    os.mkfifo(adze.work / "pipe")
    adze.write("folder/blob", b"x\0")
    for path in ("pipe", "folder", ".", "folder/blob"):
        assert tool("read_file", path=path, **how)["error"] == "not_text"
    assert "overwrite" in tool("write_file", path="folder/blob", content="x")["text"]


def test_images_are_known_by_their_bytes_and_a_bad_one_poisons_nothing(adze, model, provider):
    for name, content in {"a.png": "oops", "b.png": JPEG, "c.png": png(64, 64)[:2000]}.items():
        adze.write(name, content)
    model.script = [Say(calls=[("read_file", {"path": name}) for name in ("a.png", "b.png", "c.png")])]
    run = adze.ask(model)
    text, image, cut = model.requests[1].results
    assert run.code == 0 and text == "1→oops" and "b.png" in image and "not_text" in cut
    assert model.requests[1].text.count(base64.b64encode(JPEG).decode()) == 1 and "iVBOR" not in model.requests[1].text
    assert provider == "ollama" or "image/jpeg" in model.requests[1].text


@pytest.mark.bulk
def test_a_large_image_is_scaled_or_refused(adze, tool):
    adze.write("wide", png(4000, 8))
    (image,) = tool("read_file", path="wide")["images"]
    assert (image["mimeType"], struct.unpack(">II", base64.b64decode(image["data"])[16:24])) == ("image/png", (2000, 4))
    os.truncate(adze.work / "wide", (20 << 20) + 1)
    assert tool("read_file", path="wide")["error"] == "too_large"
    for side in (20_000, 60_000):
        adze.write("vast", png(1, 1)[:16] + struct.pack(">II", side, side) + png(1, 1)[24:])
        assert f"{side}x{side} pixels" in tool("read_file", path="vast")["text"]


def test_a_missing_files_true_name_can_be_passed_back(adze, tool):
    adze.write("pic 3\u202fPM.txt", "here")
    result = tool("read_file", path="pic 3 PM.txt")
    name = re.search(r"pass it as (.*)\)", result["text"])[1]
    assert result["error"] == "not_found" and name.isascii() and tool("read_file", path=name)["text"] == "1→here"


def test_odd_names_keep_the_request_the_log_and_the_events_valid(adze, model):
    paths = [adze.write(os.fsdecode(b"a\xff"), "old"), adze.write("b\nc", "old")]
    model.script = [call("glob", pattern="*"), *(call("read_file", path=name) for name in (r"a\xFF", "b\nc"))]
    assert all(event["ok"] for event in adze.ask(model).events("tool_result"))
    model.script = [call("edit_file", edits=[{"path": n, "old": "old", "new": "new"} for n in (r"a\xFF", r"b\x0Ac")])]
    assert adze.ask(model, "--continue").events("tool_result")[0]["ok"]
    assert [path.read_text() for path in paths] == ["new", "new"]


def test_an_outline_nests_and_pages(adze, tool):
    source = "class A:\n  def f(self, x):\n    pass\n\ndef g():\n  pass\n"
    adze.write("m.py", ("\ufeff" + source.replace("\n", "\r\n")).encode("utf-16-le"))
    adze.write("notes.md", "# One\n\ntext\n\n## Two\n")
    adze.write("plain", "words\n")
    outline = {1: "class A, to line 3", 2: "  member f(self, x), to line 3", 5: "function g(), to line 6"}
    assert (
        all_pages(tool, path="m.py", mode="outline") == all_pages(tool, path="m.py", mode="outline", limit=1) == outline
    )
    assert all_pages(tool, path="notes.md", mode="outline") == {1: "chapter One, to line 5", 5: "  section Two"}
    assert "No declarations" in tool("read_file", path="plain", mode="outline")["text"]


def test_a_diff_is_since_the_last_read_or_else_since_head(adze):
    adze.sh("git init -q; mkdir sub; echo one > sub/f; git add .; git commit -qm x; echo new > sub/untracked")
    path = adze.write("sub/f", "one\r\ntwo\r\n")
    tool = adze.pipe("--workspace", "sub")
    assert re.search(r"HEAD.*\n one\n\+two\n", tool("read_file", path="f", mode="diff")["text"], re.DOTALL)
    assert tool.data("read_file", path="f", mode="diff") == {"changed": False}
    path.write_text("one\ntwo\nthree\n")
    assert "\n two\n+three\n" in tool("read_file", path="f", mode="diff")["text"]
    assert "\n+new\n" in tool("read_file", path="untracked", mode="diff")["text"]
    (adze.work / ".git").rename(adze.work / "no-repository")
    assert "nothing to compare" in adze.pipe()("read_file", path="sub/f", mode="diff")["text"]


def test_a_deeper_folders_instructions_come_once_also_after_a_resume(adze, model):
    adze.write("a/AGENTS.md", "RULE-a")
    adze.write("a/b/CLAUDE.md", "RULE-b")
    adze.write("c/AGENTS.md", "RULE-c")
    adze.write("a/b/f", "x")
    for flags in ([], ["--continue"]):
        model.script = [call("read_file", path="c/gone"), call("read_file", path="a/b/f")]
        adze.ask(model, *flags)
        assert re.findall(r"RULE-\w", model.requests[-1].text) == ["RULE-a", "RULE-b"]


@pytest.mark.parametrize(
    ("real", "asked", "form"),
    [
        ("at 3\u202fPM", "at 3 PM", r"at 3\u202FPM"),
        ("a\u200bb", "ab", r"a\u200Bb"),
        ("Bob\u2019s", "bob's", "Bob\u2019s"),
        ("notes ", "notes", r"notes\x20"),
        ("\u304b\u3099", "\u304c", "\u304b" r"\u3099"),
        ("\u1112\u1161\u11ab", "\ud55c", "\u1112" r"\u1161\u11AB"),
    ],
)
def test_a_look_alike_is_the_nearest_name_among_close_ones(adze, tool, real, asked, form):
    adze.write(real, "here")
    for digit in "123":
        adze.write(asked + digit)
    first = tool("read_file", path=asked)["text"].split("Nearest: ")[1].split(", ")[0]
    assert first in (form, f"{real} (pass it as {form})")
    assert tool("read_file", path=form)["text"] == "1→here"


def test_a_gif_is_whole_once_it_has_its_trailer(adze, tool):
    frame = b",\0\0\0\0\1\0\1\0\0\2\2D\1\0"
    start = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff" + frame
    for rest, whole in ((b";\r\n", True), (frame + b";junk", True), (frame, False), (b"!\xfe\x09cut\0;", False)):
        adze.write("a.gif", start + rest)
        assert tool("read_file", path="a.gif")["ok"] == whole, rest
