"""grep and glob as a model uses them."""

import json
import os
import re
import shutil

import pytest
from harness import PROGRAM, SANITIZED, peak_megabytes


@pytest.fixture
def tool(adze):
    return adze.pipe()


def hits(tool, pattern, **more):
    return [(m["path"], m["line"], m["text"]) for m in tool.data("grep", pattern=pattern, **more)["matches"]]


def found(tool, pattern="", **more):
    return tool.data("grep", pattern=pattern, pathsOnly=True, **more)["paths"]


def globbed(tool, pattern, **more):
    return tool.data("glob", pattern=pattern, **more)["paths"]


def fill(adze, *names):
    for name in names:
        adze.write(name, "x\n")


TEXT = "size=1\n\n犬 🐙 end\nlast end"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), *(("\ufeff", e) for e in ("utf-8", "utf-16-le", "utf-16-be"))]
)
def test_a_file_gives_the_same_however_it_was_saved(adze, tool, mark, encoding, ending):
    adze.write("f", (mark + TEXT.replace("\n", ending)).encode(encoding))
    assert hits(tool, "^size") == hits(tool, r"\A.{6}\z") == hits(tool, r"\d$") == [("f", 1, "size=1")]
    assert hits(tool, "end$") == hits(tool, r"\s\w+$") == [("f", 3, "犬 🐙 end"), ("f", 4, "last end")]
    assert hits(tool, "^$") == [("f", 2, "")]
    assert hits(tool, "🐙") == [("f", 3, "犬 🐙 end")]
    assert hits(tool, r"\s$") == hits(tool, r"1\s") == hits(tool, r"1\C") == []
    assert globbed(tool, "*") == ["f"]


def test_letter_case_follows_unicode(adze, tool):
    adze.write("f", "ÉCOLE\nécole\nma\u017fk\nMAS\u212a\nПривет\ncaf\n".encode() + b"caf\xe9 noir\n")
    assert [line for _, line, _ in hits(tool, "école", ignoreCase=True)] == [1, 2]
    assert [line for _, line, _ in hits(tool, "ÉCOLE")] == [1]
    assert [line for _, line, _ in hits(tool, "(?i)mask")] == [3, 4]
    assert [line for _, line, _ in hits(tool, r"MAS\x{212A}")] == [4]
    assert [line for _, line, _ in hits(tool, "пРИВЕТ", ignoreCase=True, literal=True)] == [5]
    assert hits(tool, "noir") == [("f", 7, "caf\ufffd noir")]


def test_context_is_shown_once_and_gaps_are_marked(adze, tool):
    adze.write("a", "1\n2\nhit\n4\nhit\n6\n7\n8\nhit")
    adze.write("b", "hit\n\n3\n")
    result = tool("grep", pattern="hit", context=1)
    assert result["text"].split("\n") == [
        "a-2-2",
        "a:3:hit",
        "a-4-4",
        "a:5:hit",
        "a-6-6",
        "--",
        "a-8-8",
        "a:9:hit",
        "--",
        "b:1:hit",
        "b-2-",
    ]
    assert [m["line"] for m in result["data"]["matches"]] == [3, 5, 9, 1]


def test_pages_join_to_the_whole_in_order(adze, tool):
    counts = {"a.b": 150, "a/b": 1, "a0": 260, "b": 49}
    for name, count in counts.items():
        adze.write(name, "hit\nmiss\n" * count)
    pages = [tool.data("grep", pattern="hit", offset=offset) for offset in (0, 200, 400)]
    assert [(page["total"], page.get("nextOffset")) for page in pages] == [(460, 200), (460, 400), (460, None)]
    joined = [(m["path"], m["line"]) for page in pages for m in page["matches"]]
    assert joined == [(name, 2 * n + 1) for name, count in counts.items() for n in range(count)]
    assert "offset 200" in tool("grep", pattern="hit")["text"]
    assert "past the end of the 460" in tool("grep", pattern="hit", offset=460)["text"]
    counted = tool.data("grep", pattern="hit", countOnly=True)
    assert counted == {"total": 460, "files": 4, "counts": [{"path": p, "count": n} for p, n in counts.items()]}


def test_paths_are_paged(adze, tool):
    names = [f"f{n:03}" for n in range(230)]
    fill(adze, *names)
    for name, arguments in [("glob", {"pattern": "f*"}), ("grep", {"pattern": "x", "pathsOnly": True})]:
        assert tool.data(name, **arguments) == {"paths": names[:200], "total": 230, "nextOffset": 200}
        assert tool.data(name, **arguments, offset=200) == {"paths": names[200:], "total": 230}


def test_a_long_line_is_cut_around_its_match(adze, tool):
    adze.write("f", "é" * 40_000 + "PIN" + "é" * 40_000 + "\n" + "y" * 999 + "\n")
    ((_, _, text),) = hits(tool, "PIN")
    assert re.fullmatch("…é{40,}PINé{40,}…", text) and len(text.encode()) < 320
    assert len(tool("grep", pattern="PIN", context=1)["text"]) < 600


def test_memory_does_not_grow_with_a_file_a_line_or_the_matches(adze, tool):
    adze.write("warm", "777\n" + "x" * 5_000_000 + "\n")
    assert len(hits(tool, "^777$", context=1)) == 1
    before = peak_megabytes(tool)
    adze.write("big", "x" * 40_000_000 + "PIN\n" + "hit\n" * 300_000 + "776\n777\n778\n")
    assert tool("grep", pattern="^777$", path="big", context=1)["text"].split() == [
        "big-300002-776",
        "big:300003:777",
        "big-300004-778",
    ]
    assert tool.data("grep", pattern="hit")["total"] == 300_000
    assert [(line, text[-4:]) for _, line, text in hits(tool, "PIN$")] == [(1, "xPIN")]
    assert SANITIZED or peak_megabytes(tool) - before < 20


def test_what_is_no_plain_text_file_is_skipped(adze, tool):
    fill(adze, "a", ".hidden/b", ".git/config", "empty/.git", adze.folder / "outside/c")
    adze.write("blob", b"x\n\0")
    adze.write("nothing")
    os.mkfifo(adze.work / "pipe")
    os.mkfifo(adze.work / ".gitignore")
    for link, target in {"to_file": "a", "to_folder": ".hidden", "out": "../outside", "loop": "."}.items():
        (adze.work / link).symlink_to(target)
    assert found(tool, includeIgnored=True) == found(tool) == [".hidden/b", "a"]
    assert globbed(tool, "**") == [".hidden/b", "a", "nothing"]
    assert "binary: blob" in tool("glob", pattern="b*b")["text"]
    assert "binary: blob" in tool("grep", pattern="x", path="blob")["text"]
    assert found(tool, path="pipe") == []
    assert found(tool, path="to_folder") == [".hidden/b"]


def test_credentials_are_skipped_or_refused(adze, tool):
    fill(adze, ".env", ".env.example", "deep/id_rsa", ".ssh/config")
    assert found(tool, includeIgnored=True) == globbed(tool, "*") == [".env.example"]
    assert tool("grep", pattern="x", path=".env")["error"] == "protected"
    adze.sh("echo .env > .gitignore; ln .env deep/notes; ln .env.example deep/sample")
    assert found(tool, path="deep") == ["deep/sample"]


def test_odd_names_stay_valid_and_on_one_line(adze, tool):
    fill(adze, os.fsdecode(b"a\xff.c"), "b\n.c")
    assert globbed(tool, "*.c") == found(tool, glob="??.c") == [r"a\xFF.c", "b\n.c"]
    assert tool("grep", pattern="x")["text"].split() == [r"a\xFF.c:1:x", r"b\x0A.c:1:x"]
    assert found(tool, path=r"a\xFF.c") == [r"a\xFF.c"]


def test_what_cannot_be_read_is_named(adze):
    fill(adze, "a", "shut/b", "c")
    (adze.work / "a").chmod(0)
    (adze.work / "shut").chmod(0)
    # Root reads everything, but not without its capabilities.
    plain = "setpriv --bounding-set=-all --inh-caps=-all" if os.getuid() == 0 else ""
    result = json.loads(adze.sh(f"""{plain} {PROGRAM} tool grep '{{"pattern": "x"}}'"""))
    assert result["text"] == "c:1:x\n[Could not be read: a, shut/]"
    (adze.work / "shut").chmod(0o700)


def test_bad_calls_name_their_fault(adze, tool):
    fill(adze, "src/a")
    for name, arguments, code, words in [
        ("grep", {"pattern": "a(b"}, "invalid_arguments", "missing ): a(b"),
        ("grep", {"pattern": "*a"}, "invalid_arguments", "literal"),
        ("grep", {"pattern": "a" * 40_000}, "invalid_arguments", "limit"),
        ("grep", {"pattern": "a", "offset": -1}, "invalid_arguments", "offset"),
        ("grep", {"pattern": "a", "path": ".."}, "outside_workspace", ".."),
        ("grep", {"pattern": "a", "path": "scr"}, "not_found", "src"),
        ("glob", {"pattern": ""}, "invalid_arguments", "empty"),
        ("glob", {"pattern": "../*"}, "outside_workspace", "../*"),
        ("glob", {"pattern": f"{adze.work}/src/*"}, "outside_workspace", "Use src/*"),
        ("glob", {"pattern": f"{adze.work}-other/*"}, "outside_workspace", "cannot lead out"),
    ]:
        result = tool(name, **arguments)
        assert (result.get("error"), words in result["text"]) == (code, True), result
    assert "one by one" in tool("grep", pattern=r"x\ny")["text"]
    assert [p for p in ("zz(1)", r"zz\(1", "z(z|q)z") if "only group" in tool("grep", pattern=p)["text"]] == ["zz(1)"]
    assert [p for p in ("parse", "*.zz") if "call grep" in tool("glob", pattern=p)["text"]] == ["parse"]


def test_ignored_files_are_mentioned_and_can_be_reached(adze, tool):
    adze.write(".gitignore", "gen/\n*.log\n")
    adze.write(".ignore", "*.min.js\n!shown.log\n")
    fill(adze, "a.c", "a.log", "shown.log", "a.min.js", "gen/b.c", "gen/deep/b.log", "src/c.log")
    assert found(tool, "^x") == ["a.c", "shown.log"]
    assert len(found(tool, "^x", includeIgnored=True)) == 7
    assert found(tool, path="a.log") == ["a.log"]
    assert found(tool, path="gen") == ["gen/b.c", "gen/deep/b.log"]
    assert found(tool, path="src") == []
    assert "includeIgnored" in tool("grep", pattern="x", path="src")["text"]
    assert "includeIgnored" in tool("glob", pattern="gen/*.c")["text"]
    assert "includeIgnored" not in tool("glob", pattern="src/*.c")["text"]
    assert "includeIgnored" not in tool("grep", pattern="x")["text"]


GLOB_TREE = [
    "a.c",
    "b.h",
    "é.c",
    "src/a.c",
    "src/x/b.h",
    "lib/c.c",
    "app/[id]/p.ts",
    "app/i/p.ts",
    "web/d/p.ts",
    "{a,b}",
    "[user-id].ts",
]


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("?.c", None, "a.c lib/c.c src/a.c é.c"),
        ("./*.c", None, "a.c é.c"),
        ("src/*", None, "src/a.c"),
        ("src/", None, "src/a.c src/x/b.h"),
        ("src/**/*.{c,h}", None, "src/a.c src/x/b.h"),
        ("{src/x,lib}/[!a].?", None, "lib/c.c src/x/b.h"),
        ("{**/b.h,{a,z}.c}", None, "a.c b.h src/x/b.h"),
        ("s**/*.h", None, ""),
        ("[a-b].[^c]", None, "b.h src/x/b.h"),
        ("**/[id]/*.ts", None, "app/[id]/p.ts web/d/p.ts"),
        (r"app/\[id\]/*", None, "app/[id]/p.ts"),
        ("[user-id].ts", None, "[user-id].ts"),
        ("{a,b}", None, "{a,b}"),
        ("{a,*", None, "{a,b}"),
        ("x/*", "src", "src/x/b.h"),
        ("src/*.c", "src", "src/a.c"),
        ("*/*.c", "src", ""),
        ("!*.{c,ts}", None, "b.h src/x/b.h {a,b}"),
        ("!x", "src", "src/a.c"),
    ],
)
def test_globs(adze, tool, pattern, path, expected):
    fill(adze, *GLOB_TREE)
    assert globbed(tool, pattern, path=path) == found(tool, glob=pattern, path=path) == expected.split()


def test_definitions(adze, tool):
    adze.write(
        "m.py",
        "\ufeffclass Pond:\r\n    def swim(self):\r\n        swim_more()\r\nPond().swim()\r\n".encode("utf-16-le"),
    )
    adze.write("-x y.C", "int swim(int);\nint swimmer() { return swim(1); }\n")
    adze.write("notes.txt", "swim\n")
    adze.write(".ctags.d/mine.ctags", "--languages=-Python\n")
    assert [hit[:2] for hit in hits(tool, "swim", definitions=True)] == [("-x y.C", 1), ("-x y.C", 2), ("m.py", 2)]
    assert [hit[:2] for hit in hits(tool, "^SWIM$", definitions=True, ignoreCase=True)] == [("-x y.C", 1), ("m.py", 2)]
    assert (
        tool("grep", pattern="Pond", definitions=True, context=1)["text"]
        == "m.py:1:class Pond:\nm.py-2-    def swim(self):"
    )
    assert tool.data("grep", pattern="swim", definitions=True, countOnly=True)["total"] == 3
    assert "declared names" in tool("grep", pattern="def swim", definitions=True)["text"]


def test_definitions_without_ctags_name_the_package(adze):
    adze.write("m.py", "x = 1\n")
    (adze.folder / "bin").mkdir()
    (adze.folder / "bin/bash").symlink_to(shutil.which("bash"))
    adze.env["PATH"] = str(adze.folder / "bin")
    result = adze.run("tool", "grep", json.dumps({"pattern": "x", "definitions": True})).json
    assert result["error"] == "unavailable" and "universal-ctags" in result["text"]
