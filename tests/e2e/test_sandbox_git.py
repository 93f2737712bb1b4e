"""Git in the sandbox, with the real git folder out of its reach."""

import json
import random
import time

import pytest
from test_sandbox import AUTO, out, works


@pytest.fixture
def tools(adze):
    adze.write(adze.home / ".gitconfig", "[user]\nname = t\nemail = t@example.com\n[protocol.file]\nallow = always\n")
    adze.sh("git init -q -b main; echo 1 > a; git add a; git commit -qm first")
    yield adze.pipe(*AUTO)
    adze.sh("git fsck --strict --no-dangling 2>&1")


def log(adze, ref=""):
    return adze.sh(f"git log --format=%s {ref}").split()


def agrees(adze, tools):
    look = "git status --porcelain=v2 --branch; git for-each-ref; git stash list"
    return out(tools, f"sh -c '{look}; touch /tmp/t'") == adze.sh(look)


def told(tools, command):
    return tools("shell", command=command)["text"]


def kept_commits(adze):
    return sorted(adze.sh("git for-each-ref --format='%(subject)' refs/adze").splitlines())


def meanwhile(adze, tools, inside, users):
    """Runs the user's command after the sandboxed one has done its work, and before that is taken over."""
    adze.write(".git/info/exclude", "begin\nready\ngo\n")
    wait = "until test -e {}; do sleep 0.02; done".format
    started = tools.data("process", action="spawn", command=f"{wait('begin')}; {inside}; touch ready; {wait('go')}")
    adze.sh(f"touch begin; {wait('ready')}; {users}; touch go")
    return tools("process", action="poll", id=started["id"], waitForExit=True)["text"]


def test_a_day_of_git_reaches_the_real_repository(adze, tools):
    adze.write("hook", "#!/bin/sh\necho hooked; ! grep -q bad a\n").chmod(0o755)
    adze.sh("git add hook; git commit -qm hook; ln -s ../../hook .git/hooks/pre-commit")
    adze.write(".git/info/exclude", ".script\n")
    assert not works(tools, "echo bad > a; git commit -am bad")
    for command in (
        "git switch -c topic; echo 2 > a; git add a",
        "git commit -m second; git tag -a v1 -m v1",
        "git switch -; echo b > b; git add b; git commit -m third; git branch -m topic topic/new",
        "git switch topic/new; git rebase main",
        "echo 3 > a; git stash; echo 4 > a; git stash",
        "git stash drop 'stash@{1}'",
        "git stash pop; git commit -a --amend -m fourth; git switch main; git merge --no-ff topic/new -m merged",
        "git branch -d topic/new; git gc -q; git switch --detach HEAD^",
        (
            "git switch main; mkdir many; for n in $(seq 150); do echo $n > many/$n; done; git add many; "
            "git commit -m many"
        ),
    ):
        result = tools("shell", command=f"bash -e {adze.write('.script', command).name}")
        assert result["data"]["exit_code"] == 0 and agrees(adze, tools), (command, result["text"])
    assert (
        sorted(log(adze)) == ["first", "fourth", "hook", "many", "merged", "third"]
        and adze.sh("git status -s; git stash list") == ""
    )


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_conflict_can_be_finished_inside_or_by_the_user(adze, tools, operation):
    adze.sh(
        "git switch -qc other; echo 2 > a; git commit -qam other; git switch -q main; echo 3 > a; git commit -qam own"
    )
    assert not works(tools, f"git {operation} other") and adze.sh("git status -s") == "UU a\n"
    adze.sh(f"git {operation} --abort")
    assert agrees(adze, tools) and not works(tools, f"git {operation} other")
    out(tools, f"echo 4 > a; git add a; git {operation} --continue")
    assert (
        adze.sh("git status -sb") == "## main\n"
        and {"other", "own"} < set(log(adze))
        and "progress" not in adze.sh("git status")
    )


def test_what_the_user_did_meanwhile_stays_and_no_commit_is_lost(adze, tools):
    text = meanwhile(
        adze,
        tools,
        "touch b; git add b; git commit -qm inside",
        "git commit -q --allow-empty -m user; touch c; git add c",
    )
    (kept,) = adze.sh("git for-each-ref --format='%(refname)' refs/adze").split()
    assert kept in text and log(adze) == ["user", "first"] and log(adze, kept) == ["inside", "first"]
    assert adze.sh("git diff --cached --name-only").split() == ["b", "c"] and agrees(adze, tools)

    adze.sh("git branch lone $(git commit-tree -m lone HEAD^{tree})")
    assert "kept as" in tools("shell", command=f"bash {adze.write('script', 'git branch -D lone').name}")["text"]
    adze.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert "lone" in log(adze, "--all")


PLANTED = {
    "settings": "git config core.fsmonitor 'touch ran'; git config alias.x '!touch ran'",
    "files": (
        "for f in commondir hooks/post-commit info/attributes config.worktree objects/info/alternates; "
        "do chmod u+w .git/$f; echo planted >> .git/$f; done"
    ),
    "gitlink": (
        "git init -q sub; git -C sub commit -q --allow-empty -m x; "
        "git -C sub config core.fsmonitor 'touch ../ran'; git add sub; git commit -m sub"
    ),
    "stashed gitlink": "git init -q sub; git -C sub commit -q --allow-empty -m x; git add sub; git stash",
    "replacement": "git replace HEAD $(git commit-tree -m planted HEAD^{tree})",
    "path into .git": (
        "t=$(printf '100644 blob %s\\tconfig\\n' $(git rev-parse HEAD:a) | git mktree); "
        "git branch x $(git commit-tree -m x $(printf '40000 tree %s\\t.git\\n' $t | git mktree))"
    ),
    "missing object": "echo 1111111111111111111111111111111111111111 > .git/refs/heads/main",
    "rebase with exec": "git rebase --root -x false -x 'touch ran'",
    "links and pipes": (
        "rm .git/index; mkfifo .git/index .git/MERGE_HEAD; ln -s ~/.gitconfig .git/MERGE_MSG; ln -s ~ .git/refs/heads/x"
    ),
    "removal": "find .git -delete",
}


@pytest.mark.parametrize("script", PLANTED.values(), ids=PLANTED)
def test_nothing_that_runs_later_can_be_planted(adze, tools, script):
    def guarded():
        return adze.sh(
            "cd .git; cat config; ls hooks info objects/info; "
            "ls commondir config.worktree MERGE_MSG rebase-merge 2>&1 || true; git for-each-ref"
        )

    before = guarded()
    adze.write("script", script)
    tools("shell", command="bash script")
    assert guarded() == before and "160000" not in adze.sh("git ls-files --stage; git status -s")
    assert not (adze.work / "ran").exists() and works(tools, "git log")


def test_a_forged_link_makes_no_other_repository_writable(adze, tools):
    forged = adze.write("../forged/.git", f"gitdir: {adze.work}/.git\n").parent
    result = adze.pipe(*AUTO, "--workspace", forged)("shell", command="git tag planted")
    assert "read-only" in result["text"] and adze.sh("git tag") == "" and works(tools, "git tag own")


def test_a_linked_worktree_and_a_submodule(adze, tools):
    adze.sh("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib; git worktree add -q ../linked")
    linked = adze.pipe(*AUTO, "--workspace", "../linked")
    assert works(linked, "git commit --allow-empty -m linked") and log(adze, "linked")[0] == "linked"
    assert (
        "another worktree" in linked("shell", command="git update-ref refs/heads/main HEAD")["text"]
        and log(adze)[0] == "lib"
    )
    assert not works(linked, "git init lib")
    assert works(adze.pipe(*AUTO, "--workspace", "lib"), "git commit --allow-empty -m inner")
    out(tools, "git -C lib commit --allow-empty -m outer && git commit -am moved")
    assert (
        adze.sh("git -C lib log --format=%s; git status -s").split() == ["outer", "inner", "first"]
        and log(adze)[0] == "moved"
    )


def test_git_is_read_only_in_a_sandbox_that_the_user_chose_unless_they_say(adze, tools):
    assert not works(adze.pipe("--sandbox", "workspace"), "git tag a") and works(tools, "git tag b")
    assert (
        works(adze.pipe("--sandbox", "workspace", "-c", "sandbox.git=true"), "git tag c")
        and adze.sh("git tag") == "b\nc\n"
    )


@pytest.mark.bulk
def test_a_kill_at_any_moment_leaves_a_sound_repository(adze, tools):
    rng = random.Random(1)
    for number in range(8):
        victim = adze.pipe(*AUTO)
        out(victim, "git status")
        line = {
            "name": "shell",
            "arguments": {"command": f"seq {number} 99 > f{number}; git add -A; git commit -qm {number}"},
        }
        victim.process.stdin.write(json.dumps(line).encode() + b"\n")
        victim.process.stdin.flush()
        time.sleep(rng.random() / 6)
        victim.process.kill()
        victim.process.wait()
        adze.sh("git fsck --strict --no-dangling 2>&1")
    assert works(tools, "git add -A; git commit --allow-empty -m last") and log(adze)[0] == "last"


def test_a_ref_that_cannot_move_holds_no_other_back_and_its_commit_is_kept(adze, tools):
    adze.sh("touch .git/refs/heads/main.lock .git/refs/stash.lock")
    text = told(
        tools,
        "git switch -c topic; git commit --allow-empty -m topic; git switch main; git commit --allow-empty -m fix; "
        "echo 2 > a; git stash -m aside",
    )
    assert "main.lock" in text and "stash.lock" in text and agrees(adze, tools)
    assert log(adze, "topic") == ["topic", "first"] and kept_commits(adze) == ["On main: aside", "fix"]


def test_a_rename_that_collides_loses_no_commit(adze, tools):
    adze.sh("git branch topic $(git commit-tree -m lone HEAD^{tree})")
    assert "kept as" in meanwhile(adze, tools, "git branch -m topic feature/x", "git branch feature")
    assert kept_commits(adze) == ["lone"]


def test_nothing_is_carried_over_while_the_index_is_locked(adze, tools):
    lock = adze.write(".git/index.lock", "")
    assert "index.lock" not in told(tools, "touch a; git status")
    assert "index.lock" in told(tools, "echo 2 > a; git commit -am second") and log(adze) == ["first"]
    lock.unlink()
    out(tools, "touch b; git add b; git commit -m third")
    assert log(adze) == ["third", "second", "first"] and adze.sh("git status -s; git show HEAD:a") == "2\n"

    lock.touch()
    out(tools, "echo 3 > a; git commit -am last")
    tools.process.stdin.close()
    tools.process.wait()
    assert kept_commits(adze) == ["last"]


def test_the_next_session_keeps_what_a_killed_one_had_committed(adze, tools):
    command = "git commit --allow-empty -m fix; echo 2 > a; git stash -m aside; touch ready; sleep 60"
    tools.process.stdin.write(json.dumps({"name": "shell", "arguments": {"command": command}}).encode() + b"\n")
    tools.process.stdin.flush()
    adze.sh("until test -e ready; do sleep 0.02; done")
    tools.process.kill()
    tools.process.wait()
    assert works(adze.pipe(*AUTO), "git status") and kept_commits(adze) == ["On main: aside", "fix"]


def test_a_process_can_commit_after_another_command_was_refused(adze, tools):
    later = "until test -e go; do sleep 0.02; done; git commit --allow-empty -m later"
    started = tools.data("process", action="spawn", command=later)
    assert "only in the sandbox" in told(tools, "git config user.name Inner")
    assert "not kept" in told(tools, "git update-ref refs/odd HEAD") and agrees(adze, tools)
    adze.write("go", "")
    tools("process", action="poll", id=started["id"], waitForExit=True)
    assert adze.sh("git log -1 --format='%an %s'") == "Inner later\n"


def test_the_stashes_of_both_sides_are_merged(adze, tools):
    push = "echo {0} > a; git stash -qm {0}".format
    adze.sh(f"{push('popped')}; {push('dropped')}; {push('old')}")
    meanwhile(
        adze,
        tools,
        f"git stash pop stash@{{2}}; {push('one')}; {push('two')}",
        f"git stash drop -q stash@{{1}}; {push('user')}",
    )
    assert adze.sh("git stash list --format=%gs").split()[2::3] == ["two", "one", "user", "old"]
    assert agrees(adze, tools)


def test_what_the_user_staged_meanwhile_stays(adze, tools):
    text = meanwhile(adze, tools, "echo 2 > a; touch b; git add a b", "echo user > a; git add a; echo later > a")
    assert "stays in the index: a." in text and adze.sh("git show :a; git ls-files") == "user\na\nb\n"


def test_it_is_told_when_both_sides_moved_head(adze, tools):
    assert "moved HEAD too" in meanwhile(adze, tools, "echo 2 > a; git commit -am fix", "git switch -qc other")


def test_the_index_knows_the_files_times_and_no_filter_runs_for_that(adze, tools):
    adze.sh("git config filter.own.clean 'sh clean'; git config filter.own.required true")
    adze.write("clean", "test -w .git/hooks && touch outside; cat")
    out(tools, "echo 'b filter=own' > .gitattributes; echo 2 > a; echo b > b; git add .; git commit -m second")
    assert not (adze.work / "outside").exists() and adze.sh("git diff-index --name-only HEAD") == ""


def test_an_announced_file_is_not_staged_as_an_empty_one(adze, tools):
    out(tools, "echo n > n; touch empty; git add -N n; git add empty")
    assert adze.sh("git ls-files") == "a\nempty\n"
    out(tools, "git commit -am second")
    assert adze.sh("git status -s; git show HEAD:n") == "n\n"


def test_an_amended_commit_stays_in_the_reflog(adze, tools):
    out(tools, "git commit --allow-empty -m draft; git commit --allow-empty --amend -m final")
    assert log(adze, "-g")[:2] == ["final", "draft"] and log(adze, "HEAD@{1} 2>&1") == ["draft", "first"]


def test_worktrees_are_seen_and_none_is_added(adze, tools):
    assert not works(tools, "git worktree add --detach side")
    adze.sh("git worktree add -q ../linked")
    assert not works(tools, "git switch linked") and adze.sh("git status -sb") == "## main\n"


def test_a_switch_to_a_branch_with_a_submodule_does_not_delete_it(adze, tools):
    adze.sh(
        "git clone -q . ../lib; git switch -qc with; git submodule -q add ../lib lib; git commit -qm lib; "
        "git submodule -q deinit lib; git switch -q main"
    )
    assert "git reset -- lib" in told(tools, "git switch with")
    assert not works(tools, "git init lib")
    adze.sh("touch c; git add c")
    out(tools, "touch b; git add b; git commit -m b")
    assert "160000" in adze.sh("git ls-tree HEAD") and "160000" not in adze.sh("git ls-files --stage")


def test_refused_objects_do_not_take_a_sound_commit_with_them(adze, tools):
    far = adze.home / "far"
    adze.sh(f"git init -q {far}; cd {far}; for n in 1 2; do git commit -q --allow-empty -m $n; done")
    text = told(tools, f"git fetch --depth 1 file://{far} HEAD:far; echo 2 > a; git commit -am own")
    assert "refs/heads/far was not moved" in text and ".git/shallow" in text
    assert log(adze, "--all") == ["own", "first"] and agrees(adze, tools)


def test_work_that_a_rebase_put_aside_is_kept_while_only_the_sandbox_can_go_on(adze, tools):
    adze.sh("git commit -q --allow-empty -m second; echo 2 > a")
    assert "only in the sandbox" in told(tools, "git rebase --autostash -x false HEAD^")
    assert adze.sh("git show $(git for-each-ref --format='%(refname)' refs/adze):a") == "2\n"


NEST = "git init -q dep; git -C dep commit -q --allow-empty -m x"


def diverge(adze):
    adze.sh(
        "echo 1 > b; git add b; git commit -qm b; git switch -qc other; echo 2 > a; git commit -qam other; "
        "git switch -q main; echo 3 > a; git commit -qam own"
    )


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_no_submodule_comes_in_through_an_autostash(adze, tools, operation):
    diverge(adze)
    assert "only in the sandbox" in told(tools, f"{NEST}; echo 2 > b; git add dep; git {operation} --autostash other")
    adze.sh(f"git {operation} --abort 2>&1 || true")
    assert "160000" not in adze.sh("git ls-files --stage")


def test_hooks_and_settings_that_lie_in_the_workspace_are_read_only(adze, tools):
    adze.sh("mkdir hk; git config core.hooksPath hk; git config include.path ../more; git config -f more a.b c")
    assert not works(tools, "touch hk/post-index-change") and not works(tools, "git config -f more a.b d")
    assert works(tools, "git commit --allow-empty -m second")


def test_head_does_not_follow_a_branch_that_was_refused(adze, tools):
    assert "HEAD stays" in told(tools, f"git switch -c topic; {NEST}; git add dep; git commit -m work")
    assert adze.sh("git branch --show-current") == "main\n"


def test_an_autostash_is_kept_when_the_session_ends_under_a_lock(adze, tools):
    diverge(adze)
    adze.sh("echo mine > b; touch .git/index.lock")
    told(tools, "git rebase --autostash other")
    tools.process.stdin.close()
    tools.process.wait()
    assert adze.sh("git show $(git for-each-ref --format='%(refname)' 'refs/adze/kept/auto*'):b") == "mine\n"


def test_a_renamed_stash_stays(adze, tools):
    adze.sh("echo 2 > a; git stash -q")
    out(tools, "git stash pop; git stash store -m better " + adze.sh("git rev-parse stash").strip())
    assert adze.sh("git stash list") == "stash@{0}: better\n"


def test_a_refusal_does_not_end_a_rebase_that_only_the_sandbox_knows(adze, tools):
    diverge(adze)
    told(tools, "git rebase -x true other")
    assert "not kept" in told(tools, "git update-ref refs/odd HEAD")
    out(tools, "echo 4 > a; git add a; git rebase --continue")
    assert log(adze, "main")[:2] == ["own", "other"]


def test_a_branch_that_the_user_switched_to_meanwhile_stays(adze, tools):
    adze.sh("git branch old")
    assert "switched to it" in meanwhile(adze, tools, "git branch -d old", "git switch -q old")
    assert log(adze) == ["first"]
