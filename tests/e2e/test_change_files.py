"""write_file, edit_file, delete_directory and the fs_admin bundle as a model uses them."""

import ctypes
import os
import random
import re
import resource
import stat
import subprocess

import pytest
from harness import ToolPipe
from model_server import call
from test_hardening import capped


@pytest.fixture
def tool(adze):
    return adze.pipe("-c", "tools.fs_admin=true")


@pytest.fixture
def known(adze, tool):
    """Makes a file that the agent has read."""

    def make(name, content):
        path = adze.write(name, content)
        tool.data("read_file", path=name)
        return path

    return make


def tree(adze):
    return {str(path.relative_to(adze.work)): path.is_file() and path.read_bytes() for path in adze.work.rglob("*")}


def utf16(text, order="le"):
    return ("\ufeff" + text).encode(f"utf-16-{order}", "surrogatepass")


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        (b"\xef\xbb\xbfsize=1\n", {"content": "size=2\n"}, b"\xef\xbb\xbfsize=2\n"),
        (b"\xef\xbb\xbfsize=1\n", {"content": "\ufeffsize=2\n"}, b"\xef\xbb\xbfsize=2\n"),
        (b"a\r\nb\r\n", {"content": "c\nd\n", "mode": "overwrite"}, b"c\r\nd\r\n"),
        (b"a\n", {"content": "c\r\nd"}, b"c\nd"),
        (b"a\r\nb\n", {"content": "c\nd\r\n"}, b"c\nd\r\n"),
        (utf16("a\r\n", "be"), {"content": "🐙\n"}, utf16("🐙\r\n", "be")),
        (utf16("a\r\n"), {"content": "é\n", "mode": "append"}, utf16("a\r\né\r\n")),
        (b"caf\xe9\n", {"content": "x\n", "mode": "append"}, b"caf\xe9\nx\n"),
        (b"caf\xe9\n", {"content": "é\n", "mode": "append"}, "encoding"),
        (b"caf\xe9\n", {"content": "caf\ufffd\nx\n"}, "encoding"),
        (b"a\n", {"content": "", "mode": "create"}, "exists"),
        (b"a\n", {"content": ""}, b""),
        (b"a\rb\r", {"content": "c\nd\n"}, b"c\rd\r"),
        (b"a\r", {"content": "b\n", "mode": "append"}, b"a\rb\r"),
        (b"a\n", {"content": "b\n", "dryRun": True}, b"a\n"),
    ],
)
def test_a_write_keeps_the_files_form(tool, known, before, arguments, after):
    path = known("f", before)
    error = tool("write_file", path="f", **arguments).get("error")
    assert (error, path.read_bytes()) == ((after, before) if isinstance(after, str) else (None, after))


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        (b"\x94\x4c\nx\n", {"old": "x", "new": "犬"}, "encoding"),
        (b"\x94\x4c\nx\n", {"patch": "@@\n-x\n+犬\n"}, "encoding"),
        (b"caf\xe9 = 1\n", {"old": "caf\ufffd = 1", "new": "caf\ufffd = 2"}, b"caf\xe9 = 2\n"),
        (b"a\r\n# \xe9\r\nb", {"old": "a\n# \ufffd\nb", "new": "a\n# new\n# \ufffd\nB"}, b"a\r\n# new\r\n# \xe9\r\nB"),
        (b"a\n1\xe9\n2\xe8\n", {"old": "a\n1\ufffd\n2\ufffd", "new": "2\ufffd\n1\ufffd"}, b"2\xe8\n1\xe9\n"),
        (b"a\n\xe9\n\xe8\nb\n", {"old": "a\n\ufffd\n\ufffd\nb", "new": "A\n\ufffd\nB"}, "encoding"),
        (utf16("\ud800a\r\n") + b"!", {"old": "a\n", "new": "犬\nb\n"}, utf16("\ud800犬\r\nb\r\n") + b"!"),
        (b"a\r\nb\nc\r\n", {"old": "b", "new": "b\nB"}, b"a\r\nb\nB\nc\r\n"),
        (b"a\rb\r", {"old": "a\nb", "new": "a\nx\nb"}, b"a\rx\rb\r"),
        (b"up\ndown", {"patch": "@@ -1,2 +1,3 @@\n up\n down\n+end\n"}, b"up\ndown\nend"),
        (b"up\n", {"patch": "@@ -1 +1 @@\n-up\n+up\n\\ No newline at end of file\n"}, b"up"),
        (b"x\ny\nx\ny\n", {"patch": "@@ -3,2 +3,2 @@\n x\n-y\n+z\n"}, b"x\ny\nx\nz\n"),
        (b"x\ny\nx\ny\n", {"patch": "@@\n x\n-y\n+z\n"}, "bad_patch"),
        (b"a\n", {"patch": "@@ -1 +1 @@\n-a\n+b\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-c\n+d\n"}, "bad_patch"),
        (b"if a:\n\tb\n", {"old": "if a:\n  b", "new": "if a:\n  if c:\n    b"}, b"if a:\n\tif c:\n\t\tb\n"),
        (b"    a\n    b\n", {"old": "a\nb", "new": "a\nx\nb"}, b"    a\n    x\n    b\n"),
        (b"a  b\na b\n", {"old": "a b", "new": "c"}, b"a  b\nc\n"),
        (b"int x;\n", {"old": "intx;", "new": "y"}, "no_match"),
        ("1→a\na\n".encode(), {"old": "1→a", "new": "1→b"}, "1→b\na\n".encode()),
        (b"aaa", {"old": "aa", "new": "b"}, "ambiguous_match"),
        (b"a\n", {"old": "a", "new": "a"}, b"a\n"),
        (b"", {"old": "", "new": "a\n"}, b"a\n"),
        (utf16(""), {"old": "", "new": "\ufeffa\n"}, utf16("a\n")),
        (b"\xef\xbb\xbfa\n", {"old": "a", "new": "\ufeffb"}, b"\xef\xbb\xbfb\n"),
        (b"a\n", {"patch": "diff --git a/g b/h\nrename to h\ndiff --git a/f b/f\n@@\n-a\n+b\n"}, "bad_patch"),
        (b"a\n", {"old": "a", "new": "b", "patch": "", "edits": []}, b"b\n"),
        (b"a\r\n", {"edits": [{"old": "a", "new": "b"}, {"append": "c\n"}]}, b"b\r\nc\r\n"),
        (b"a\n", {"old": "", "new": "b"}, "invalid_arguments"),
        (b"a\n", {"old": "a"}, "invalid_arguments"),
        (b"a\n", {"old": "a", "new": "b", "patch": "@@\n-a\n+c\n"}, "invalid_arguments"),
        (b"a\n", {"old": "a", "new": "b", "edits": [{"append": "c"}]}, "invalid_arguments"),
    ],
)
def test_an_edit(tool, known, before, arguments, after):
    path = known("f", before)
    error = tool("edit_file", path="f", **arguments).get("error")
    assert (error, path.read_bytes()) == ((after, before) if isinstance(after, str) else (None, after))


@pytest.mark.parametrize("context", [0, 1, 3])
def test_a_patch_by_git_turns_one_random_file_into_the_other(adze, context):
    rng = random.Random(context)
    words = ["a", "b", "", " ", "-- x", "++ y", "@@ z", "\\ w", "犬", "diff q"]
    pairs = []
    for number in range(80):
        # Without context, a patch that only adds LF lines looks like a model's, whose lines follow their neighbours.
        endings = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"] if context else ["\n"]])
        lines = [rng.choice(words) + rng.choice(endings) for _ in range(rng.randrange(1, 30))]
        changed = list(lines)
        for _ in range(rng.randrange(1, 5)):
            at = rng.randrange(len(changed) + 1)
            changed[at : at + rng.randrange(3)] = [
                rng.choice(words) + rng.choice(endings) for _ in range(rng.randrange(3))
            ]
        mark = rng.choice(["", "", "\ufeff"])
        old, new = (mark + "".join(text) + rng.choice(["", "", "end"]) for text in (lines, changed))
        pairs.append((adze.write(f"old/{number:02}", old), adze.write(f"new/{number:02}", new)))
    command = ["git", "diff", "--no-index", f"-U{context}", "old", "new"]
    diff = subprocess.run(command, cwd=adze.work, env=adze.env, capture_output=True, check=False).stdout.decode()
    patches = re.split(r"\n(?=diff --git )", diff)
    assert len(patches) > 70
    tool = adze.pipe("-c", "undo.enabled=false")
    for patch in patches:
        name = re.match(r"diff --git a/(\S+)", patch)[1]
        tool.data("read_file", path=name)
        tool.data("edit_file", path=name, patch=patch if patch is patches[-1] else patch + "\n")
    assert [old.read_bytes() for old, _ in pairs] == [new.read_bytes() for _, new in pairs]


def test_errors_show_what_the_next_try_needs(adze, tool, known):
    known("f", "".join(f"value_{n} = {n % 40}\n" for n in range(1, 61)) + "total = compute(first, second)\n")
    assert "lines 7, 47" in tool("edit_file", path="f", old="= 7\n", new="")["text"]
    assert (
        "61→total = compute(first, second)" in tool("edit_file", path="f", old="total = compute(frist)", new="")["text"]
    )
    assert "Hunk 2" in tool("edit_file", path="f", patch="@@\n-value_1 = 1\n@@\n-value_2 = 3\n")["text"]
    assert "edits[1]" in tool("edit_file", path="f", edits=[{"append": "x"}, {"old": "gone", "new": ""}])["text"]
    assert "write_file" in tool("edit_file", path="g", old="", new="x")["text"]
    adze.sh("echo 1 > a; echo 1 > b")
    text = tool("edit_file", edits=[{"path": name, "old": "1", "new": "x"} for name in "afb"])["text"]
    assert re.findall(r"not read (\w)", text) == ["a", "b"]


def test_a_stale_error_counts_as_a_read_only_when_it_shows_all(tool, known):
    path = known("f", "a\n")
    path.write_text("a\nb\n")
    result = tool("edit_file", path="f", old="a", new="c")
    assert result["error"] == "stale" and "+b" in result["text"]
    tool.data("edit_file", path="f", old="a", new="c")
    path.write_text("".join(f"{n}\n" for n in range(500)))
    assert [tool("write_file", path="f", content="x")["error"] for _ in range(2)] == ["stale", "stale"]


def test_a_denied_call_shows_no_changes_so_the_file_stays_stale(adze, model):
    path = adze.write("f", "a\n")
    model.script = [call("read_file", path="f")]
    adze.ask(model)
    path.write_text("mine\n")
    for flags, error in [(["--plan"], "denied"), ([], "stale")]:
        model.script = [call("write_file", path="f", content="x")]
        assert adze.ask(model, "--continue", *flags).events("tool_result")[0]["error"] == error


def test_what_was_read_survives_a_resume_and_belongs_to_one_agent(adze, model):
    path = adze.write("f", "a\n")
    edit = call("edit_file", path="f", old="a", new="b")
    model.script = [call("read_file", path="f"), call("subagent", task="edit"), edit]
    adze.ask(model)
    assert "not_read" in model.requests[3].results[0]
    model.script = [edit]
    adze.ask(model, "--continue")
    assert path.read_text() == "b\n"
    model.script = [call("write_file", path="f", content="c")]
    assert adze.ask(model).events("tool_result")[0]["error"] == "not_read"


def test_mode_owner_and_links_survive(adze, tool, known):
    path = known("f", "0\n")
    owner = (1234, 1234) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    path.chmod(0o4751)
    adze.sh("ln -s f soft")
    tool.data("edit_file", path="soft", old="0", new="1")
    assert (path.stat().st_uid, path.stat().st_gid, stat.S_IMODE(path.stat().st_mode)) == (*owner, 0o4751)
    adze.sh("ln f hard")
    tool.data("local.write", path="f", content="2")
    assert tree(adze) == {"f": b"2", "soft": b"2", "hard": b"2"} and (adze.work / "soft").is_symlink()


def test_new_files_and_folders_obey_the_umask(adze):
    tool = ToolPipe(adze.start("tool", "--yolo", stdin=subprocess.PIPE, umask=0o027))
    tool.data("write_file", path="a/f", content="")
    assert [stat.S_IMODE((adze.work / name).stat().st_mode) for name in ("a", "a/f")] == [0o750, 0o640]
    assert tool("write_file", path="a/f/g", content="")["error"] == "exists"
    assert {tool("write_file", path=path, content="")["error"] for path in ("b/", "b/.")} == {"invalid_arguments"}


def test_a_batch_whose_second_write_does_not_fit_on_the_disk_changes_nothing(adze):
    adze.sh("echo 1 > a; seq 20000 > b")
    before = tree(adze)
    tool = adze.pipe("--no-session", "-c", "undo.enabled=false")
    assert all(tool("read_file", path=name, limit=1)["ok"] for name in "ab")
    resource.prlimit(tool.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    result = tool("edit_file", edits=[{"path": name, "append": "x"} for name in "ab"])
    assert result["text"].startswith("b: ") and "No file was changed" in result["text"] and tree(adze) == before


@pytest.mark.parametrize("read_only", ["shut", "shut/b"])
def test_a_batch_whose_second_file_is_read_only_changes_nothing(adze, read_only):
    adze.sh(f"mkdir shut; echo 1 > a; echo 2 > shut/b; chmod a-w {read_only}")
    before = tree(adze)
    tool = ToolPipe(adze.start("tool", "--yolo", stdin=subprocess.PIPE, preexec_fn=obey_modes))
    assert all(tool("read_file", path=name)["ok"] for name in ("a", "shut/b"))
    result = tool("edit_file", edits=[{"path": "a", "append": "x"}, {"path": "shut/b", "old": "2", "new": "x"}])
    assert "Permission denied" in result["text"] and tree(adze) == before
    assert read_only != "shut" or "read-only" in tool("delete_directory", path="shut")["text"]


def obey_modes():
    """In a child of root: gives up CAP_DAC_OVERRIDE. Other users never had it."""
    ctypes.CDLL(None).prctl(24, 1)  # PR_CAPBSET_DROP


def test_a_file_too_large_to_edit_can_be_appended_to(adze):
    path = adze.write("log", "é\r\n" * 300_000)
    os.truncate(path, 65 << 20)
    adze.pipe("-c", "undo.enabled=false").data("write_file", path="log", content="é\n", mode="append")
    with path.open("rb") as file:
        file.seek((65 << 20) - 1)
        assert file.read() == "\0é\r\n".encode()


def test_a_replacement_that_would_multiply_the_file_is_refused_in_little_memory(adze):
    adze.write("f", "a" * 100_000)
    tool = ToolPipe(adze.start("tool", "--yolo", stdin=subprocess.PIPE, **capped(100)))
    tool.data("read_file", path="f")
    assert tool("edit_file", path="f", old="a", new="b" * 100_000, replaceAll=True)["error"] == "too_large"


def test_a_dry_run_is_a_read(adze):
    tool = adze.pipe("--plan")
    assert "+x" in tool("write_file", path="a/f", content="x\n", dryRun=True)["text"]
    assert tool("write_file", path="a/f", content="x\n")["error"] == "denied" and tree(adze) == {}


def test_create_finds_a_folder_in_its_way(adze, tool):
    adze.write("d/a")
    assert tool("write_file", path="d", content="", mode="create")["error"] == "exists"


def test_delete_directory_refuses_before_it_deletes(adze, tool):
    adze.sh("mkdir -p .git a/b c/.git d; touch a/b/.env a/f d/f; ln -s d link; ln -s .. out")
    before = tree(adze)
    refusals = {"protected": [".", "", "d/..", ".git", "a", "c"], "invalid_arguments": ["link", "link/", "d/f"]}
    for error, paths in (refusals | {"outside_workspace": ["out", ".."], "not_found": ["e"]}).items():
        assert {tool("delete_directory", path=path)["error"] for path in paths} == {error}
    assert tree(adze) == before


def test_a_deleted_folder_leaves_what_its_links_lead_to_and_comes_back_by_undo(adze):
    kept = adze.write(adze.folder / "outside/kept", "x")
    adze.sh("mkdir -p d/e; echo 1 > d/e/f; ln -s ../../outside d/out; ln -s ../../outside/kept d/file")
    before = tree(adze)
    run = adze.run("tool", "--yolo", stdin=b'{"name": "local.delete_directory", "arguments": {"path": "d/"}}\n')
    assert "3 files and 1 folder" in run.json["text"] and tree(adze) == {} and kept.exists()
    assert adze.run("undo", "--yes").code == 0 and tree(adze) == before


def test_fs_admin(adze, tool):
    def move(name, source, target):
        return tool(name, **{"from": source, "to": target}).get("error")

    adze.write("a", b"\0\xff").chmod(0o700)
    adze.sh("ln -s a link; ln -s gone dangling; mkdir vault; touch vault/.env")
    assert [move("copy_file", "link", "b/c"), move("rename_file", "b", "d/e"), move("rename_file", "link", "l")] == [
        None
    ] * 3
    info = tool.data("file_info", path="d/e/c")
    assert (info["kind"], info["size"], info["mode"]) == ("file", 2, "0700")
    assert tool.data("file_info", path="l")["target"] == "a"
    tool.data("delete_file", path="l")
    tool.data("create_folder", path="f/g")
    before = tree(adze)
    assert before["a"] == before["d/e/c"] == b"\0\xff" and "f/g" in before and not {"l", "link", "b"} & before.keys()
    for name in ("copy_file", "rename_file"):
        assert {move(name, "a", target) for target in ("a", "d", "d/e/c", "dangling", "d/e/c/x")} == {"exists"}
        assert {move(name, "vault/.env", "x"), move(name, "a", ".env"), move(name, "a", ".git/x")} == {"protected"}
        assert (move(name, "a", "../x"), move(name, "none", "x")) == ("outside_workspace", "not_found")
    assert (move("rename_file", "vault", "x"), move("rename_file", "d", "d/x")) == ("protected", "invalid_arguments")
    assert tool("create_folder", path="a")["error"] == "exists" and not tool("delete_file", path="d")["ok"]
    assert tree(adze) == before
    assert "tools.fs_admin" in adze.pipe()("delete_file", path="a")["text"]
