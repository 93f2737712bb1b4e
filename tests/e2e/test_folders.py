"""Added folders, worktrees, isolated workers and named agents."""

import json
import random
import shutil
import time

import pytest
from harness import CHECKOUT, eventually
from model_server import Say, call
from test_workers import play, results


def repository(adze, **files):
    for name, text in files.items():
        adze.write(name, text)
    adze.sh("git init -q -b main; git add -A; git commit -qm first --allow-empty")


def tree(folder):
    return {
        str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts
    }


def test_an_added_folder_is_like_the_workspace_and_no_other_is(adze):
    lib, dependency = adze.write("../lib/a.py", "one\n").parent, adze.write("../dep/b.py", "one\n").parent
    adze.write("../lib/.env", "secret")
    adze.write("../other/c.py", "one\n")
    adze.write("own.py", "one\n")
    tools = adze.pipe("--add-dir", lib, "--read-dir", dependency, "--sandbox", "workspace")
    found = tools("grep", pattern="one")["text"]
    assert "../lib/a.py" in found and "own.py" in found and "b.py" not in found
    assert "../dep/b.py" in tools("grep", pattern="one", path="../dep")["text"]
    assert "a.py" in tools("glob", pattern="../lib/**/*.py")["text"]
    assert tools("read_file", path=str(lib / "a.py"))["ok"] and tools("read_file", path="own.py")["ok"]
    assert tools("read_file", path="../lib/.env")["error"] == "protected"
    assert tools("write_file", path="../dep/new", content="")["error"] == "read_only"
    refused = tools("read_file", path="../other/c.py")
    assert refused["error"] == "outside_workspace" and "/add-dir" in refused["text"]
    assert [tools.data("shell", command=f"touch ../{name}/x")["exit_code"] for name in ("lib", "dep")] == [0, 1]

    edits = [{"path": name, "old": "one", "new": "two"} for name in ("own.py", "../lib/a.py")]
    assert not tools("edit_file", edits=[*edits, {"path": "own.py", "old": "absent", "new": ""}])["ok"]
    assert (lib / "a.py").read_text() == "one\n" and tools("edit_file", edits=edits)["ok"]
    tools.process.communicate()
    assert adze.run("undo", "--yes").code == 0
    assert tree(lib) == {"a.py": b"one\n", ".env": b"secret"} and tree(adze.work) == {"own.py": b"one\n"}


def test_a_worktree_is_kept_only_with_work_and_applies_as_a_turn(adze, model):
    repository(adze, a="1\n2\n3\n4\n5\n", **{".gitignore": "local.*\n", ".worktreeinclude": "local.ini\n"})
    adze.write("local.ini", "copied")
    assert adze.ask(model, "--worktree", "idle").code == 0 and adze.run("worktrees", "--json").json == []
    assert adze.sh("git branch --list 'adze/*'") == ""
    model.script = [call("shell", command="cat local.ini; sed -i 1s/1/one/ a")]
    run = adze.ask(model, "--worktree", "w")
    assert results(run)[0]["text"] == "copied" and "--worktree w" in run.err
    assert [(row["id"], row["branch"], row["changed"]) for row in adze.run("worktrees", "--json").json] == [
        ("w", "adze/w", ["a"])
    ]
    adze.write("a", "uno\n2\n3\n4\n5\n")
    conflict = adze.run("worktrees", "apply", "w")
    assert conflict.code == 1 and (adze.work / "a").read_text().startswith("uno")
    assert adze.run("worktrees", "remove", "w").code != 0
    adze.write("a", "1\n2\n3\n4\nfive\n")
    assert adze.run("worktrees", "apply", "w").code == 0 and (adze.work / "a").read_text() == "one\n2\n3\n4\nfive\n"
    assert adze.run("undo", "--yes").code == 0 and (adze.work / "a").read_text() == "1\n2\n3\n4\nfive\n"


def test_a_worktree_of_version_1_opens(adze, model):
    repository(adze, a="one\n")
    model.script = [call("shell", command="echo two > a")]
    adze.ask(model, "--worktree", "w")
    (store,) = (adze.home / ".local/share/adze/worktrees").iterdir()
    shutil.rmtree(store / "contents")
    shutil.copytree(CHECKOUT / "tests/data/worktree-v1", store, dirs_exist_ok=True)
    assert adze.run("worktrees", "apply", "w").code == 0 and (adze.work / "a").read_text() == "two\n"


def test_trust_follows_the_repository_but_not_a_forged_link(adze):
    repository(adze, **{".adze/config.toml": 'policy.allow = ["shell(make)"]', "sub/a": ""})
    adze.run("trust", "--yes")
    adze.sh("git worktree add -q ../linked; mkdir ../forged; cp -r .adze ../linked/.git ../forged")

    def decision(folder):
        return adze.run("policy", "check", "--workspace", folder, "shell", '{"command": "make"}').json["decision"]

    assert [decision(folder) for folder in ("sub", "../linked", "../forged")] == ["allow", "allow", "ask"]


def random_edits(rng, names):
    """A shell script, and what it makes of a tree."""
    steps = [
        (rng.choice("rewwn"), rng.choice(names), rng.randrange(12), f"w{rng.random()}")
        for _ in range(rng.randint(1, 30))
    ]
    scripts = {
        "r": "rm -f {0}",
        "n": "mkdir -p new; echo {2} > new/{0}",
        "e": "test ! -e {0} || sed -i '{1}s/.*/{2}/' {0}",
        "w": "echo {2} >> {0}",
    }
    return "\n".join(scripts[kind].format(name, line + 1, word) for kind, name, line, word in steps)


@pytest.mark.parametrize("seed", range(12))
def test_an_isolated_worker_merges_whole_or_leaves_both_sides_intact(adze, model, seed):
    rng, names = random.Random(seed), [f"f{n}" for n in range(60)]
    repository(adze, **{name: "".join(f"{name} {n}\n" for n in range(12)) for name in names})
    worker, user = random_edits(rng, names[:40]), random_edits(rng, names[rng.choice([30, 40]) :])
    # What each side has alone, and what git makes of both.
    adze.sh(
        f"git clone -q . ../both; cd ../both; git switch -qc w; {worker}\ngit add -A; git commit -qm w --allow-empty"
    )
    workers_own = tree(adze.folder / "both")
    adze.sh(f"cd ../both; git switch -q main; {user}\ngit add -A; git commit -qm u --allow-empty")
    users_own = tree(adze.folder / "both")
    clean = "clean" in adze.sh("cd ../both; git merge -q -X no-renames w >/dev/null && echo clean || true")
    both = tree(adze.folder / "both")

    def work(request):
        if not request.results:
            return call("shell", command=worker)
        adze.sh(user)
        finished.append(True)
        return Say("made")

    finished = []
    play(model, [call("subagent", task="t", isolated=True)], work)
    process = adze.start(*model.flags, "--yolo", "--json", "-p", "go")
    if killed := seed % 2:
        eventually(lambda: finished)
        journal, give_up = adze.home / ".local/share/adze/worktrees", time.monotonic() + rng.random() / 2
        while time.monotonic() < give_up and not list(journal.glob("*/merging")):
            pass
        process.kill()
    run = adze.finish(process)
    adze.run("tool", "glob", '{"pattern": "*"}')  # any later start takes half a merge back
    kept = [tree(adze.work / row["path"]) for row in adze.run("worktrees", "--json").json]
    merged = clean and tree(adze.work) == both
    assert merged or (tree(adze.work), kept) == (users_own, [workers_own])
    assert killed or (results(run)[0]["data"]["merged"], merged) == (clean, clean)
    adze.sh("git fsck --strict 2>&1")


def test_isolation_needs_a_repository(adze, model):
    play(model, [call("subagent", task="t", isolated=True)], lambda _: Say("made"))
    assert results(adze.ask(model))[0]["error"] == "unavailable"


AUDITOR = (
    "---\nname: auditor\ndescription: Checks: all.\ntools: Read, Bash(git diff:*), Unheard\n"
    "model: dear\nmaxTurns: 9\n---\nLook hard.\n"
)


@pytest.mark.parametrize(
    "saved", [AUDITOR.encode(), AUDITOR.replace("\n", "\r\n").encode("utf-8-sig"), AUDITOR.encode("utf-16")]
)
def test_a_named_agent_has_only_its_own_rights(adze, model, saved):
    repository(adze, a="1")
    adze.write(".claude/agents/deep/x.md", saved)
    adze.write(".adze/agents/broken.md", "no front matter")
    listing = adze.run("agents", "--json")
    assert [row["id"] for row in listing.json] == ["auditor", "explore"] and "broken.md" in listing.err
    calls = [
        ("shell", {"command": "git diff"}),
        ("shell", {"command": "touch b"}),
        ("write_file", {"path": "b", "content": ""}),
    ]
    play(
        model,
        [call("subagent", task="t", agent="auditor")],
        lambda request: Say("ok") if request.results else Say(calls=calls),
    )
    errors = {json.dumps(each.get("error")) for each in results(adze.ask(model), "worker-1")}
    assert errors == {"null", '"denied"', '"unknown_tool"'} and not (adze.work / "b").exists()
    assert "Look hard." in model.requests[1].text and model.requests[1].body["model"] == "scripted"
