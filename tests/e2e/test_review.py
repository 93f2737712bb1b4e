"""`adze review` and `/review`."""

import subprocess

import pytest
from model_server import Say, call
from test_code import TOOLS

FINDING = {"path": "a b.py", "line": 2, "severity": "medium", "title": "Off by one", "body": "It skips {0}."}


@pytest.fixture
def review(adze, model):
    adze.sh("git init -q -b main; echo 1 | tee 'a b.py' .env; git add .; git commit -qm first")
    return lambda *flags: adze.run("review", *model.flags, *flags)


def test_uncommitted_changes_are_reviewed_without_secrets_or_changes(adze, model, review):
    assert review("--json").json == [] and not model.requests
    adze.sh("echo two >> 'a b.py'; echo fresh > new; echo hidden > .env")
    model.script = [
        call("shell", command="touch made"),
        call("report_findings", findings=[FINDING | {"line": 3}]),
        call("report_findings", findings=[FINDING]),
    ]
    run = review("--yolo", "--fail-on", "high", "the", "bounds")
    first = model.requests[0]
    assert (run.code, run.out) == (
        0,
        "a b.py:2: medium: Off by one\n  It skips {0}.\n\n1 finding.\n",
    ) and ".env" in run.err
    assert all(word in first.text for word in ("+two", "+fresh", "the bounds")) and "hidden" not in first.text
    assert (
        "shell" not in first.tools
        and not (adze.work / "made").exists()
        and "only 2 lines" in model.requests[2].results[-1]
    )


def test_one_commit_and_the_exit_codes(adze, model, review):
    adze.sh("echo two >> 'a b.py'; git commit -qam second; git rm -q 'a b.py'; git commit -qm third")
    model.script = [call("report_findings", findings=[FINDING])]
    assert review("--commit", "HEAD^", "--fail-on", "low").code == 5
    silent = review("--commit", "HEAD^^")
    assert silent.code == 1 and "did not report" in silent.err
    assert {
        review(*flags).code for flags in (["--base=--output=x"], ["--fail-on", "all"], ["--base", "a", "--commit", "b"])
    } == {2}


def test_a_large_diff_is_reviewed_whole_in_parts(adze, model, review):
    adze.sh("seq -f 'line %g.' 3000 > large; echo last > small")
    model.answer = lambda request: Say("done") if request.results else call("report_findings", findings=[])
    assert review("-c", "model.context_window=10000").out == "No findings.\n"
    parts = [request.text for request in model.requests if not request.results]
    assert (
        len(parts) > 3
        and all("".join(parts).count(f"+line {n}.") == 1 for n in range(1, 3001))
        and "+last" in parts[-1]
    )


def test_in_the_terminal_the_model_learns_the_findings(adze, model, review, tmux):
    adze.sh("echo two >> 'a b.py'")
    finding = FINDING | {"body": "With `n = 0` it **fails**.\x1b[2J"}
    model.script = [call("report_findings", findings=[finding]), Say("done"), Say("finis")]
    tmux.open(*model.flags)
    tmux.enter("/review")
    tmux.shows("1 finding.")
    assert "Off by one\na b.py:" in tmux.text() and "With n = 0 it fails.^[[2J" in tmux.text()
    tmux.enter("mend it")
    tmux.shows("finis")
    assert "Off by one" in model.requests[-1].text


def test_the_findings_outlast_leaving(adze, model, review, tmux):
    adze.sh("echo two >> 'a b.py'")
    model.script = [Say("ready"), call("report_findings", findings=[FINDING]), Say("done"), Say("finis")]
    tmux.open(*model.flags, "hello")
    tmux.enter("/review")
    tmux.shows("1 finding.")
    tmux.enter("/quit")
    assert tmux.exit_code() == 0 and adze.run(*model.flags, "--continue", "-p", "mend it").code == 0
    assert "Off by one" in model.requests[-1].text


@pytest.mark.interop
def test_the_sarif_fits_its_schema(adze, model, review):
    adze.sh("echo two >> 'a b.py'")
    model.script = [
        call("report_findings", findings=[FINDING | {"severity": severity} for severity in ("low", "medium", "high")])
    ]
    review("--sarif", "../out.sarif")
    check = "import json, jsonschema, sys; jsonschema.validate(*(json.load(open(name)) for name in sys.argv[1:]))"
    schema = TOOLS / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    subprocess.run([TOOLS / "python/bin/python", "-c", check, adze.folder / "out.sarif", schema], check=True)
    assert (adze.folder / "out.sarif").read_text().count('"uri": "a%20b.py"') == 3


def test_names_reach_the_reviewer_as_they_are_and_what_is_not_shown_is_told(adze, model, review):
    adze.sh("echo 1 > é.py; git add é.py; git rm -qf 'a b.py'; head -c 5000000 /dev/zero > big")
    model.script = [call("report_findings", findings=[FINDING]), call("report_findings", findings=[])]
    assert "big" in review().err and "b/é.py" in model.requests[0].text
    assert "If the change deletes it" in model.requests[1].text
