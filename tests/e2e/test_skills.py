"""Finding skills, the `skill` tool, `adze skills` and `/NAME`."""

import os

from harness import eventually
from model_server import call
from test_hardening import capped, huge


def skill(adze, folder, front=None, body="The body."):
    front = front or f"description: About {folder}"
    return adze.write(f"{folder}/SKILL.md", f"---\n{front}\n---\n{body}\n").parent


def descriptions(adze, *flags):
    return {row["id"]: row["description"] for row in adze.run("skills", "--json", *flags).json}


def test_where_they_are_found_and_which_wins(adze):
    adze.sh("git init -q .")
    for folder in [
        "sub/.claude/skills/a",
        ".adze/skills/a",
        ".adze/skills/b",
        ".agents/skills/b",
        ".agents/skills/x/y/c",
    ]:
        skill(adze, folder)
    for folder in [".agents/skills/node_modules/no", ".adze/skills/b/inner", "../.agents/skills/above"]:
        skill(adze, folder)
    skill(adze, adze.home / ".claude/skills/B")
    linked = skill(adze, adze.home / "dotfiles/d", "description: linked")
    (adze.home / ".claude/skills/d").symlink_to(linked)
    (adze.home / ".claude/skills/loop").symlink_to(".")
    adze.write(".agents/skills/e/skill.md", "---\ndescription: lower\n---")
    assert descriptions(adze, "--workspace", "sub") == {
        "a": "About sub/.claude/skills/a",
        "b": "About .adze/skills/b",
        "c": "About .agents/skills/x/y/c",
        "d": "linked",
        "e": "lower",
    }


def test_front_matter_as_people_write_it(adze):
    forms = [
        "description: Tea: it's brewed # a comment",
        'description: "Tea: it\'s brewed"\nargument-hint: [a] [b]\nmetadata:\n  description: no',
        "description: 'Tea: it''s brewed'",
        'description: "Tea: it\\u0027s\n  brewed"  # a comment',
        "description: >-\n  Tea: it's\n\n  brewed\nlicense: MIT",
        "description: |\n  Tea:\n  it's brewed",
        "Description:\n  Tea: it's\n  brewed",
        '  "description": "Tea: it\'s brewed"',
        '{description: "Tea: it\'s brewed"}',
        'short: &s "Tea: it\'s brewed"\ndescription: *s',
    ]
    names = []
    for number, form in enumerate(forms):
        text = f"--- \n{form}\n---\nOne\n---\nTwo\n"
        saved = [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), ("\n" + text).encode("utf-16")]
        for way, content in enumerate(saved):
            names.append(f"s{number}-{way}")
            adze.write(f".agents/skills/{names[-1]}/SKILL.md", content)
    assert descriptions(adze) == dict.fromkeys(names, "Tea: it's brewed")
    tools = adze.pipe()
    assert all(tools("skill", name=name)["text"].endswith("\n\nOne\n---\nTwo") for name in names)


def test_a_bad_one_gets_a_warning_with_path_and_reason(adze, model):
    reasons = {
        "no front matter": "# Only a heading",
        "no closing": "---\ndescription: a",
        "no `description`": "---\nname: a\n---",
        "larger than": "---\ndescription: a\n---\n" + "x" * 2**20,
    }
    paths = {why: adze.write(f".agents/skills/s{n}/SKILL.md", text) for n, (why, text) in enumerate(reasons.items())}
    for why in ("not a regular file", "outside the project"):
        paths[why] = adze.work / ".agents/skills" / why / "SKILL.md"
        paths[why].parent.mkdir()
    os.mkfifo(paths["not a regular file"])
    paths["outside the project"].symlink_to(adze.write("../diary.md", "---\ndescription: private\n---"))
    notices = [event["text"] for event in adze.ask(model).events("notice")]
    assert [why for why, path in paths.items() if not any(why in n and str(path) in n for n in notices)] == []
    assert "skill" not in model.requests[0].tools and "private" not in model.requests[0].text


def test_resources_stay_inside_the_folder(adze):
    folder = skill(adze, adze.home / ".agents/skills/tea", "name: Green Tea\ndescription: d")
    for name, content in [
        ("notes/a.md", "Steep.\r\n"),
        ("pot.png", b"\x89PNG\0"),
        (".env", "K=1"),
        ("../other.md", "x"),
    ]:
        adze.write(folder / name, content)
    (folder / "out").symlink_to("../other.md")
    os.mkfifo(folder / "pipe")
    tools = adze.pipe()
    text = tools("skill", name="green-tea")["text"]
    assert str(folder) in text and "notes/a.md" in text and ".env" not in text
    assert tools("skill", name="tea", resource="./notes/a.md")["text"] == "Steep.\n"
    for code, resources in {
        "outside_workspace": ["../other.md", "out", str(folder.parent / "other.md"), "~/a"],
        "not_text": ["pot.png", "pipe", "notes"],
        "protected": [".env"],
        "not_found": ["gone"],
    }.items():
        assert {tools("skill", name="tea", resource=resource)["error"] for resource in resources} == {code}
    assert "Green-Tea" in tools("skill", name="../tee")["text"]


def test_a_long_one_is_paged_and_never_cut_in_the_middle(adze):
    skill(adze, ".agents/skills/long", body="é" * 30_000)
    tools = adze.pipe()
    first = tools("skill", name="long")
    second = tools("skill", name="long", offset=first["data"]["nextOffset"])
    assert (first["text"] + second["text"]).count("é") == 30_000 and "nextOffset" not in second["data"]
    assert tools("skill", name="long", offset=70_000)["error"] == "invalid_arguments"


def test_huge_files_are_refused_by_name_without_being_read(adze, model):
    skill(adze, ".agents/skills/tea")
    for name in (".agents/skills/tea/pot", ".agents/skills/ale/SKILL.md", "AGENTS.md"):
        huge(adze, name)
    model.script = [call("skill", name="tea", resource="pot")]
    run = adze.run(*model.flags, "-p", "go", **capped(100))
    assert "limit of 1 MiB" in run.err and "limit of 256 KiB" in run.err
    assert all(words in model.requests[1].results[0] for words in ("too_large", "pot", "8 MiB"))


def test_hundreds_are_all_named_within_a_bound(adze, model):
    for number in range(200):
        skill(adze, f".agents/skills/s{number}", "description: " + "word " * 400)
    adze.ask(model)
    assert all(f"- s{number}: word" in model.requests[0].text for number in range(200))
    assert model.requests[0].size < 42_000


def test_switching_off(adze, model):
    for name in ("tea", "ale"):
        skill(adze, f".agents/skills/{name}")
    skill(adze, ".agents/skills/ship", "description: About ship\ndisable-model-invocation: true")
    adze.settings("# mine\n")
    assert adze.run("skills", "disable", "TEA").code == 0 and adze.run("skills", "disable", "nil").code == 1
    adze.ask(model)
    assert [name for name in ("tea", "ale", "ship") if f"- {name}:" in model.requests[0].text] == ["ale"]
    tools = adze.pipe()
    assert (tools("skill", name="tea")["error"], tools("skill", name="ship")["error"]) == ("not_found", "denied")
    adze.run("skills", "enable", "tea")
    assert adze.pipe()("skill", name="tea")["ok"]
    adze.ask(model, "--tools", "grep")
    assert "# Skills" not in model.requests[1].text


def test_in_the_terminal(adze, tmux, model):
    skill(
        adze,
        ".claude/skills/fix",
        "description: Mends an issue\ndisable-model-invocation: true",
        "Mend $ARGUMENTS now.",
    )
    tmux.open(*model.flags)
    tmux.enter("/skills")
    tmux.shows("fix  on  Mends an issue")
    tmux.idle()
    tmux.enter("/fix number 7")
    assert "Mend number 7 now." in eventually(lambda: model.requests)[0].text


def test_a_switch_may_be_spelled_yes_or_no(adze, model):
    for word in ("True", "yes", "ON", "no", "false"):
        skill(adze, f".agents/skills/{word}", f"description: d\ndisable-model-invocation: {word}")
    adze.ask(model)
    assert [word for word in ("True", "yes", "ON", "no", "false") if f"- {word}: d" in model.requests[0].text] == [
        "no",
        "false",
    ]
