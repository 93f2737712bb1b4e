"""The manual hangs together, and the commands of the README work."""

import re
from pathlib import Path

import pytest
from harness import CHECKOUT, PROGRAM, commands_in
from model_server import Say, call

PAGES = [CHECKOUT / "README.md", CHECKOUT / "AGENTS.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"


def test_the_readme_lists_each_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (CHECKOUT / "README.md").read_text()))
    assert listed == {page.name for page in CHECKOUT.glob("docs/*.md")}


def test_the_commands_of_the_readme_work(adze, model, tmux):
    _, (interactive, auto, headless, undo), others = (block.splitlines() for block in commands_in("README.md"))
    adze.env |= {"ADZE_BASE_URL": model.origin + "/v1", "ADZE_MODEL": "scripted"}
    adze.env["PATH"] = f"{Path(PROGRAM).parent}:{adze.env['PATH']}"
    model.script = [call("write_file", path="fix", content="x"), Say("It passes now."), Say("It adds.")]
    tmux.start("\n".join([interactive, auto, headless, undo, "echo all ran; exec sleep 600"]))
    tmux.shows("scripted")
    tmux.press("C-d")
    tmux.shows("It passes now.")
    tmux.idle()
    tmux.press("C-d")
    tmux.shows("[y/N]")
    assert "It adds." in tmux.text() and (adze.work / "fix").exists()
    tmux.press("y", "Enter")
    tmux.shows("all ran")
    assert not (adze.work / "fix").exists()

    adze.write("plan.toml", '[[item]]\nid = "one"\nrepo = "."\nprompt = "TODO"\n')
    adze.sh("git init -q && git add . && git commit -qm one")
    assert "plan.toml:4" in adze.sh("\n".join(["exec </dev/null", *others]))
    assert (adze.work / "results/report.html").exists()


@pytest.mark.interop
def test_the_commands_to_build_it_yourself_work(adze):
    (block,) = [block for block in commands_in("docs/install.md") if "cmake --install" in block]
    assert adze.sh(f"cd {CHECKOUT}\n{block}").startswith("adze ")
    assert adze.sh("~/.local/bin/adze --version") == adze.run("--version").out
