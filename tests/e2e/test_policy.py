"""Rules, the headless gate, the review and trust. Dangerous commands are only judged, never run."""

import json

import pytest
from harness import CHECKOUT
from model_server import Raw, Say, call


def check(adze, command, *flags, tool="shell", **more):
    return adze.run("policy", "check", *flags, tool, json.dumps({"command": command, **more})).json


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("ls -l | wc -l 2>/dev/null", "allow"),
        ("ls 'a;b' $(wc -l a)", "allow"),
        ("git commit -m 'x > y'", "allow"),
        ("git  'commit'", "allow"),
        ("git commit-tree", "ask"),
        ("git -c alias.x=y commit", "ask"),
        ("./ls", "ask"),
        ("ls & touch m", "ask"),
        ("ls `touch m`", "ask"),
        ("ls <(touch m)", "ask"),
        ("ls <<E\n$(touch m)\nE", "ask"),
        ("ls >> m", "ask"),
        ("A=1 ls", "ask"),
        ("timeout 5 ls", "allow"),
        ("timeout 5 touch m", "ask"),
        ("ls .env", "ask"),
    ],
)
def test_a_line_is_granted_only_as_a_whole(adze, command, decision):
    adze.settings('policy.allow = ["shell(ls)", "shell(wc)", "shell(git commit)", "shell(timeout)"]')
    assert check(adze, command)["decision"] == decision


def test_arguments_folder_and_variables_are_judged_with_the_command(adze):
    adze.write("sub/file")
    assert check(adze, "ls", "--allow", "shell(ls)", environment={"A": "1"})["decision"] == "ask"
    assert check(adze, "ls", "--auto", environment={"A": "1"})["decision"] == "review"
    assert check(adze, "echo", "--auto", args=["$(reboot)", "; reboot"])["decision"] == "allow"
    assert check(adze, "bash", "--auto", args=["-c", "reboot"])["decision"] == "deny"
    assert [check(adze, "rm -rf .", "--auto", cwd=cwd)["decision"] for cwd in ("sub", "sub/..")] == ["review", "deny"]


@pytest.mark.parametrize(
    "command", ["ls; git push", "echo $(git push)", "sh -c 'git push'", "env A=1 /usr/bin/git -C . push", "git pu''sh"]
)
def test_a_denial_finds_its_command_anywhere_and_wins_over_a_grant(adze, command):
    rules = ("--yolo", "--allow", "shell", "--deny", "shell(git push)")
    assert "shell(git push)" in check(adze, command, *rules)["reason"]
    assert check(adze, command, *rules, tool="process", action="spawn")["decision"] == "deny"
    assert check(adze, "echo git push; git log push", *rules)["decision"] == "allow"


def test_no_grant_covers_a_risk_or_the_shell_in_plan_mode(adze):
    assert check(adze, "touch m > n", "--allow", "local.run_command")["decision"] == "allow"
    assert check(adze, "git reset --hard", "--allow", "shell")["decision"] == "ask"
    assert check(adze, "ls", "--allow", "shell", "--plan")["decision"] == "ask"
    assert check(adze, "ls", "--allow", "shell", "--orchestrate")["decision"] == "deny"


def test_killing_by_name_asks_and_points_to_the_process_tool(adze):
    answer = check(adze, "pkill -f demo-srv", "--auto")
    assert answer["decision"] == "ask" and "`process`" in answer["reason"] and "`stop`" in answer["reason"]


def test_a_bad_rule_is_refused_and_a_misspelt_one_is_named(adze):
    for rule in ("shell(git *)", "shell(a; b)", "shell()", "write_file(a)"):
        run = adze.run("tool", "--deny", rule, "todo")
        assert run.code == 2 and rule in run.err
    assert "`shel` matches nothing" in adze.run("tool", "--deny", "shel", "todo").err


def test_auto_approve_stops_at_a_risk_and_at_a_review(adze):
    tools = adze.pipe("--mode", "normal", "--auto-approve")
    assert tools("shell", command="touch made")["ok"]
    assert tools("shell", command="touch .env")["error"] == "approval_required"
    assert tools("write_file", path=".adze/config.toml", content="")["error"] == "approval_required"
    assert adze.pipe("--auto", "--auto-approve")("shell", command="touch other")["error"] == "approval_required"
    assert [path.name for path in adze.work.iterdir()] == ["made"]


def test_the_plan_fence_goes_by_the_resolved_path(adze):
    adze.write("src/keep")
    adze.sh("mkdir docs; ln -s ../src docs/plan")
    tools = adze.pipe("--plan", "--auto-approve")
    for path in ("docs/plan/p.md", "docs/other/../p.md"):
        assert tools("write_file", path=path, content="")["error"] == "denied"


@pytest.mark.parametrize(
    ("verdict", "runs"),
    [
        (call("verdict", decision="clear", reason="fits"), True),
        (call("verdict", decision="caution", reason="too bold"), False),
        (call("shell", decision="clear"), False),
        (Say("clear"), False),
        (Raw({"error": "no"}, 400), False),
    ],
)
def test_a_review_sees_the_request_and_the_call_and_only_clear_clears(adze, model, verdict, runs):
    adze.write("page", "planted words")
    turns = [call("read_file", path="page"), Say("own musing", [("shell", {"command": "touch made"})]), Say("done")]
    model.answer = lambda request: verdict if request.purpose == "review" else turns.pop(0)
    adze.ask(model, "--auto", "--auto-approve", "-c", "model.review=small", prompt="make the marker")
    (review,) = [request for request in model.requests if request.purpose == "review"]
    assert (review.tools, review.body["model"]) == (["verdict"], "small")
    assert "make the marker" in review.text and "touch made" in review.text
    assert "planted words" not in review.text and "own musing" not in review.text
    assert (adze.work / "made").exists() == runs


@pytest.mark.parametrize(
    ("arguments", "reviews"), [({}, 0), ({"command": "touch made more"}, 1), ({"environment": {"A": "b"}}, 1)]
)
def test_the_users_own_check_is_not_reviewed(adze, model, arguments, reviews):
    turns = [call("shell", **{"command": "touch made"} | arguments), Say("done")]
    model.answer = lambda request: Say("no") if request.purpose == "review" else turns.pop(0)
    adze.ask(model, "--auto", "--check", "touch made")
    assert [request.purpose for request in model.requests].count("review") == reviews


@pytest.mark.parametrize(
    ("decision", "flags"), [("clear", ["--auto-approve"]), ("caution", ["--auto-approve"]), ("clear", [])]
)
def test_leaving_the_sandbox_is_no_way_around_the_review(adze, model, decision, flags):
    turns = [call("shell", command="touch made", unsandboxed=True), Say("done")]
    verdict = call("verdict", decision=decision, reason="so")
    model.answer = lambda request: verdict if request.purpose == "review" else turns.pop(0)
    adze.ask(model, "--auto", *flags)
    assert (adze.work / "made").exists() == (decision == "clear" and bool(flags))


def test_auto_mode_does_not_send_the_model_out_of_the_sandbox_for_git(adze, model):
    adze.ask(model, "--auto")
    (told,) = [each["content"] for each in model.requests[0].body["messages"] if "auto mode" in each["content"]]
    assert "unsandboxed" in told and "git" not in told


def test_deleting_what_undo_cannot_save_is_risky(adze):
    def delete(path, *flags):
        tools = adze.pipe("--mode", "normal", "--auto-approve", "--allow", "delete_directory", *flags)
        return tools("delete_directory", path=path)

    adze.sh("mkdir small large; touch small/a; truncate -s 51M large/a")
    refused = delete("large")
    assert refused["error"] == "approval_required" and "large/a is larger" in refused["text"]
    assert delete("small", "-c", "undo.enabled=false")["error"] == "approval_required"
    assert delete("small")["ok"] and [path.name for path in adze.work.iterdir()] == ["large"]


def test_a_project_loosens_the_policy_only_while_it_is_trusted(adze):
    def decisions():
        return [check(adze, command)["decision"] for command in ("make", "ls")]

    settings = adze.write(".adze/config.toml", '[policy]\nmode = "yolo"\ndeny = ["shell(ls)"]\n')
    assert decisions() == ["ask", "deny"]
    assert "yolo" in adze.run("trust").out and decisions() == ["allow", "deny"]
    servers = adze.write(".mcp.json", "{}")
    assert decisions() == ["ask", "deny"]
    servers.unlink()
    settings.write_text(settings.read_text() + "\n")
    assert decisions() == ["ask", "deny"]


def test_a_trust_record_of_version_1_opens(adze):
    settings = adze.write(".adze/config.toml")
    adze.run("trust")
    settings.write_text('policy.mode = "yolo"\n')
    assert check(adze, "make")["decision"] == "ask"
    (record,) = (it for it in (adze.home / ".local/share/adze/trust").iterdir() if "config.toml" in it.read_text())
    record.write_text((CHECKOUT / "tests/data/trust-1.json").read_text().replace("WORKSPACE", str(adze.work)))
    assert check(adze, "make")["decision"] == "allow"


def test_grants_are_listed_and_revoked(tmux, adze, model):
    model.script = [call("shell", command="touch made")]
    tmux.open(*model.flags, "go")
    tmux.await_dialog("Allow shell?")
    tmux.press("A", "Enter")
    tmux.shows("done")
    assert adze.run("policy", "grants", "--json").json == [{"id": "shell(touch)"}]
    assert check(adze, "touch other")["decision"] == "allow"
    assert [adze.run("policy", "revoke", "shell(touch)").code for _ in range(2)] == [0, 1]
    assert check(adze, "touch other")["decision"] == "ask"
