"""The walker against git, and grep against ripgrep, on seeded random input."""

import json
import random
import subprocess

import pytest

pytestmark = pytest.mark.bulk

NAMES = ["a", "b", "ab", "a.c", "b.o", "B.o", ".h", "x y", "x ", "#a", "!b", "[a]", "é", "a-b", "1"]
PARTS = [
    *NAMES,
    *[
        "*",
        "**",
        "?",
        "*.o",
        "a*",
        "*b*",
        "??",
        "[ab]",
        "[!a]*",
        "[a-c].?",
        "[]a]*",
        "[[:upper:]]*",
        "[a-]*",
        "[b-a]",
        "[[:no:]]",
        "[a",
        "\\#a",
        "\\!b",
        "\\[a]",
        "*[[:digit:]]",
    ],
    "x\\ ",
    "a\\",
]


def every_path(tool, **arguments):
    paths, page = [], {"nextOffset": 0}
    while "nextOffset" in page:
        page = tool.data("glob", pattern="**", offset=page["nextOffset"], **arguments)
        paths += page["paths"]
    return paths


def listed_by_git(adze, folder="."):
    names = adze.sh(f"git -C {folder} ls-files -z --cached --others --exclude-standard").split("\0")[:-1]
    return sorted(names, key=str.encode)


def random_rules(rng):
    def rule():
        pattern = "/".join(rng.choices([*PARTS, *"*" * 5, *["**"] * 5], k=rng.choice([1, 1, 1, 2, 2, 3])))
        return rng.choice(["", "", "", "!", "/", "!/", "**/"]) + pattern + rng.choice(["", "", "", "/", "  ", "/**"])

    return rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(rule() for _ in range(rng.randrange(5)))


def random_tree(adze, rng, folder, depth):
    """Gives its files and its folders."""
    files, folders = [], [folder]
    for name in rng.sample(NAMES, 7):
        if depth > 0 and rng.random() < 0.45:
            inner_files, inner_folders = random_tree(adze, rng, f"{folder}/{name}", depth - 1)
            files, folders = files + inner_files, folders + inner_folders
        else:
            files.append(adze.write(f"{folder}/{name}", "x"))
    return files, folders


@pytest.mark.parametrize(
    ("seed", "init", "then"),
    [
        (1, "", "true"),
        (2, "", "git update-index --index-version 4"),
        (3, "--object-format=sha256", "true"),
        (4, "", "git update-index --split-index"),
        (5, "", "touch late; git add -fN late"),  # version 3
    ],
)
def test_the_walker_lists_what_git_does(adze, seed, init, then):
    rng = random.Random(seed)
    files, folders = random_tree(adze, rng, ".", 3)
    adze.write(adze.folder / "tracked", "\0".join(map(str, rng.sample(files, len(files) // 8))))
    adze.sh(
        f"git init -q {init}; git --literal-pathspecs add --pathspec-file-nul --pathspec-from-file=../tracked; {then}"
    )
    own_rules = adze.home / ".config/git/ignore"
    if seed % 2 == 0:
        own_rules = adze.home / "my rules"
        adze.write(adze.home / ".gitconfig", "[include]\npath = more\n")
        adze.write(adze.home / "more", '[core]\nexcludesFile = "~/my rules"\n')
    tool = adze.pipe()
    sizes = set()
    for _ in range(30):
        for path in [own_rules, ".git/info/exclude", ".gitignore", *(f"{f}/.gitignore" for f in folders[1::4])]:
            adze.write(path, random_rules(rng))
        expected = listed_by_git(adze)
        assert every_path(tool) == expected
        sizes.add(len(expected))
    assert len(sizes) > 10, "the rules should matter"


def test_rules_from_above_the_workspace_hold(adze):
    adze.sh("git init -q; mkdir -p sub/in; cd sub; touch a.o b.o c d e in/c in/f; git add b.o")
    adze.write(".gitignore", "*.o\n/sub/c\n")
    adze.write(".git/info/exclude", "sub/d\n")
    expected = listed_by_git(adze, "sub")
    adze.work /= "sub"
    assert every_path(adze.pipe()) == expected == ["b.o", "e", "in/c", "in/f"]


def test_a_workspace_that_its_repository_ignores_has_its_own_rules_alone(adze):
    adze.sh("git init -q; echo '*' > .gitignore; mkdir sub; cd sub; touch a b; echo b > .gitignore")
    adze.work /= "sub"
    assert every_path(adze.pipe()) == [".gitignore", "a"]


def test_nested_repositories_and_worktrees_have_their_own_rules(adze):
    adze.sh("""git init -q; printf '*.o\\ngone\\n' > .gitignore
        git init -q inner; git init -q gone; touch a.o gone/a; cd inner
        echo '*.x' > .git/info/exclude; touch a.o b.x c.x; git add -f c.x; git commit -qm first
        git worktree add -q ../second; touch ../second/d.x""")
    assert every_path(adze.pipe()) == [".gitignore", "inner/a.o", "inner/c.x", "second/c.x"]


WORDS = [
    "foo",
    "Foo",
    "BAR",
    "bar",
    "ba",
    "mask",
    "ma\u017f\u212a",
    "x",
    "_init",
    "42",
    "é",
    "É",
    "日本",
    " ",
    " ",
    "\t",
    "(",
    ".",
]
ATOMS = [
    "foo",
    "BAR",
    "ba",
    "mask",
    "sk",
    "x",
    "_init",
    "é",
    "日本",
    " ",
    r"\(",
    r"\.",
    ".",
    "[0-9]",
    "[a-f]",
    "[^a-z]",
    "[fF][oO]",
    "[éx]",
]


def random_regex(rng, depth=2):
    def piece():
        atom = rng.choice(ATOMS)
        if depth > 0 and rng.random() < 0.3:
            atom = f"{rng.choice(['(', '(?:', '(?i:'])}{random_regex(rng, depth - 1)})"
        return atom + rng.choice([*[""] * 8, "?", "*", "+", "{2}"])

    def branch():
        return "".join(piece() for _ in range(rng.randint(1, 3)))

    regex = "|".join(branch() for _ in range(rng.choice([1, 1, 2, 3])))
    return regex if depth < 2 else rng.choice(["", "", "", "^"]) + regex + rng.choice(["", "", "", "$"])


@pytest.mark.parametrize("seed", [1, 2])
def test_grep_finds_what_ripgrep_does(adze, seed):
    rng = random.Random(seed)
    for name, end in [("a", "\n"), ("b/c", ""), ("d", "\n")]:
        adze.write(name, "\n".join("".join(rng.choices(WORDS, k=rng.randrange(12))) for _ in range(60)) + end)
    tool = adze.pipe()
    sizes = set()
    for _ in range(150):
        pattern, fold = random_regex(rng), rng.random() < 0.25
        command = [
            "rg",
            "--no-config",
            "--no-ignore",
            "--sort=path",
            "--json",
            "-i" if fold else "-s",
            "-e",
            pattern,
            ".",
        ]
        run = subprocess.run(command, cwd=adze.work, capture_output=True, check=False)
        assert run.returncode < 2, run.stderr
        events = [event["data"] for event in map(json.loads, run.stdout.splitlines()) if event["type"] == "match"]
        expected = [
            {"path": e["path"]["text"][2:], "line": e["line_number"], "text": e["lines"]["text"].rstrip("\n")}
            for e in events
        ]
        assert tool.data("grep", pattern=pattern, ignoreCase=fold)["matches"] == expected, pattern
        sizes.add(len(expected))
    assert len(sizes) > 30, "the patterns should matter"
