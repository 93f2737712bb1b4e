"""The sandbox, on the real bubblewrap."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import Adze, eventually

BOXED = ("--sandbox", "workspace")
AUTO = ("--auto", "--allow", "shell")


@pytest.fixture(params=["/tmp", "elsewhere"])
def anywhere(request):
    """An adze whose home and workspace lie in /tmp, which the sandbox replaces, and one whose do not."""
    parent = "/tmp" if request.param == "/tmp" else Path(__file__).resolve().parents[2] / "build"
    Path(parent).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        program = Adze(Path(folder))
        program.sh("git init -q")
        yield program
        program.close()


def out(tools, command, **more):
    data = tools.data("shell", command=command, **more)
    assert data["exit_code"] == 0, data
    return data["stdout"]


def works(tools, command):
    return tools.data("shell", command=command)["exit_code"] == 0


def connect(model):
    return f"exec 3<>/dev/tcp/127.0.0.1/{model.http.server_port}"


def test_writes_stay_in_the_workspace_and_the_listed_folders(anywhere):
    adze = anywhere
    adze.write(adze.home / "notes", "readable")
    adze.write(adze.home / "shared/file")
    adze.sh("ln -s ../home link")
    tools = adze.pipe(*BOXED, "-c", 'sandbox.writable=["~/shared", "~/missing"]')
    assert out(tools, "touch in ~/shared/new; cat ~/notes") == "readable"
    for command in ("touch ../out", "touch link/out", "chmod 600 ~/notes", "mkdir ~/missing", "ln ~/notes twin"):
        assert not works(tools, command), command
    assert (adze.home / "shared/new").exists()
    assert sorted(path.name for path in adze.work.iterdir()) == [".git", "in", "link"]
    assert not works(adze.pipe("--sandbox", "read-only"), "touch again")


def test_each_git_folder_is_read_only_and_stays_in_place(anywhere):
    anywhere.sh("git init -q vendor/lib")
    tools = anywhere.pipe(*BOXED)
    for command in ("touch .git/commondir", "mv .git moved", "touch vendor/lib/.git/config", "mv vendor moved"):
        assert not works(tools, command), command
    assert works(tools, "git status && touch vendor/lib/file")


def test_git_works_in_a_linked_worktree_and_in_a_subfolder(anywhere):
    anywhere.sh("mkdir sub; git commit -q --allow-empty -m first; git worktree add -q ../linked")
    for folder in ("sub", "../linked"):
        tools = anywhere.pipe(*BOXED, "--workspace", folder)
        assert out(tools, "git log --format=%s") == "first\n" and not works(tools, "git tag new")
    assert not works(tools, "echo 'gitdir: .' > .git")


def test_credentials_cannot_be_read(anywhere):
    adze = anywhere
    adze.write(".gitignore", "ignored/\n")
    adze.write("tracked.pem", "public")
    adze.write("venv/.env/bin/activate", "public")
    adze.sh("git add tracked.pem .gitignore; git commit -qm first; ln -s ../home/elsewhere .env.local")
    adze.settings('files.protect = ["*.vault"] # secret')
    assert adze.run("auth", "set", "openai", stdin=b"sk-secret-0123456789\n").code == 0
    secrets = [".env", "ignored/deep/a.key", "sub/.ssh/config", "a.vault", ".adze/config.toml", ".mcp.json"]
    secrets += [f"../home/{name}" for name in (".ssh/key", ".aws/config", ".netrc", ".config/gh/hosts", "elsewhere")]
    for name in secrets:
        adze.write(name, '{"secret": 1}' if name == ".mcp.json" else "# secret")
    search = "grep -rls secret . ~ --exclude-dir=sessions --exclude-dir=undo; true"
    assert len(adze.sh(search).split()) == len(secrets) + 2

    tools = adze.pipe(*BOXED)
    assert out(tools, "grep -rls secret . ~; true") == ""
    assert out(tools, "cat tracked.pem venv/.env/bin/activate; git diff --name-only") == "publicpublic"
    for command in ("mv .env moved", "ln .env twin", "umount .env", "touch .adze/new", "ls ~/.local/share/adze/*"):
        assert not works(tools, command), command
    adze.write("later.key", "secret")
    assert not works(tools, "cat later.key")


def test_keys_stay_hidden_where_the_workspace_is_the_home_folder(adze):
    adze.settings("# secret")
    tools = adze.pipe(*BOXED, "--workspace", adze.home)
    assert not works(tools, "mv .config moved") and not works(tools, "grep -rs secret .config")
    assert works(tools, "touch .config/other")


def test_tmp_is_private_lasts_for_the_session_and_is_removed(adze):
    outside = adze.write(adze.folder / "outside")
    tools = adze.pipe(*BOXED)
    name = out(tools, "mktemp").strip()
    assert works(tools, f"test -e {name}") and not Path(name).exists()
    assert tools.data("pykernel", code=f"import os; os.path.exists({name!r})")["value"] == "True"
    assert not works(tools, f"test -e {outside}") and out(tools, "find /run -type s") == ""

    tools.process.kill()
    tools.process.wait()
    assert adze.run("tool", "--yolo", *BOXED, "shell", json.dumps({"command": f"test ! -e {name}"})).json["ok"]
    assert not list((adze.home / ".cache/adze/sandbox/tmp").iterdir())


def test_the_network_is_there_only_in_auto_modes_own_sandbox_or_when_set(adze, model):
    assert works(adze.pipe(*AUTO), connect(model))
    assert works(adze.pipe(*BOXED, "-c", "sandbox.network=true"), connect(model))
    assert not works(adze.pipe(*AUTO, *BOXED), connect(model))
    assert not works(adze.pipe(*AUTO, "-c", "sandbox.network=false"), connect(model))


def test_what_a_repository_makes_git_status_run_changes_nothing(adze):
    adze.sh("git init -q; git config core.fsmonitor 'echo it ran >&2; touch made; false'")
    assert "it ran" in adze.pipe("--auto").data("shell", command="git status")["stderr"]
    assert not (adze.work / "made").exists()


def test_a_commands_variables_act_only_inside(adze):
    data = adze.pipe(*BOXED).data("shell", command="/bin/true", args=[], environment={"LD_PRELOAD": "missing.so"})
    # The loader complains once for each program: `env` and the command, but not bubblewrap.
    assert data["stderr"].count("missing.so") == 2


def test_leaving_the_sandbox(adze):
    def decide(*flags):
        arguments = json.dumps({"command": "git commit", "unsandboxed": True})
        return adze.run("policy", "check", *flags, "shell", arguments).json["decision"]

    assert decide("--auto") == "ask" and decide("--auto", "--allow", "shell(git commit)") == "allow"
    assert (decide("--plan"), decide("--yolo", *BOXED), decide("--yolo")) == ("deny", "deny", "allow")
    tools = adze.pipe(*AUTO)
    blocked = tools("shell", command="touch ~/made")
    assert "sandboxed" in blocked["text"] and "unsandboxed: true" in blocked["text"]
    assert out(tools, "touch ~/made", unsandboxed=True) == "" and (adze.home / "made").exists()
    assert "unsandboxed" not in adze.pipe(*BOXED)("shell", command="touch ~/other")["text"]


def test_processes_and_repls_are_confined_and_still_get_signals(adze):
    tools = adze.pipe("--sandbox", "read-only")
    assert tools.data("process", action="spawn", command="touch made", waitForExit=True, pty=True)["exit_code"] == 1
    assert "Read-only" in tools("pykernel", code="kept = 7; open('made', 'w')")["text"]
    assert tools("pykernel", code="while True: pass", timeoutSeconds=0.2)["error"] == "timeout"
    assert tools.data("pykernel", code="kept")["value"] == "7"
    if shutil.which("node") or shutil.which("bun"):
        assert "EROFS" in tools("bun_repl", code="(await import('node:fs')).writeFileSync('made', '')")["text"]

    script = "trap 'exit 7' TERM; echo up; sleep 100 & wait"
    started = tools.data("process", action="spawn", command=script, waitMs=60_000)
    assert tools.data("process", action="stop", id=started["id"])["exit_code"] == 7
    assert tools("shell", command="no-such-program", args=["x"])["error"] == "not_found"
    assert not list(adze.work.iterdir())


def test_what_is_left_in_the_background_runs_on_and_ends_with_adze(adze):
    def is_held():
        return adze.sh("flock -n lock true || echo held")

    tools = adze.pipe(*BOXED)
    assert out(tools, "setsid flock lock sh -c 'touch locked; sleep 100' & echo up") == "up\n"
    eventually((adze.work / "locked").exists)
    assert is_held()
    tools.process.kill()
    eventually(lambda: not is_held())


@pytest.mark.parametrize("broken", [False, True])
def test_without_bubblewrap(adze, broken):
    folder = adze.folder / "bin"
    folder.mkdir()
    for program in ("bash", "touch"):
        (folder / program).symlink_to(shutil.which(program))
    if broken:
        (folder / "bwrap").symlink_to(shutil.which("false"))
    adze.env["PATH"] = str(folder)

    refused = adze.pipe(*BOXED)("shell", command="touch made")
    assert refused["error"] == "unavailable" and "bubblewrap" in refused["text"] and not list(adze.work.iterdir())
    run = adze.run("tool", *AUTO, stdin=b'{"name": "shell", "arguments": {"command": "touch made"}}\n' * 2)
    assert run.err.count("without a sandbox") == 1 and (adze.work / "made").exists()
    checks = [adze.run("policy", "check", "--auto", "shell", json.dumps({"command": c})) for c in ("git status", "ls")]
    assert [each.json["decision"] for each in checks] == ["review", "allow"]


@pytest.mark.bulk
def test_pip_installs_into_a_virtual_environment(adze):
    wheels = adze.work / "wheels"
    wheels.mkdir()
    adze.write("demo/demo.py", "print('from demo')")
    adze.write("demo/demo-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1\n")
    adze.write("demo/demo-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    adze.write("demo/demo-1.dist-info/RECORD")
    Path(shutil.make_archive(wheels / "demo", "zip", adze.work / "demo")).rename(wheels / "demo-1-py3-none-any.whl")
    tools = adze.pipe(*AUTO)
    out(tools, "/usr/bin/python3 -m venv .venv")
    installed = tools.data("shell", command=".venv/bin/pip install --no-index --find-links wheels demo")
    assert (installed["exit_code"], installed["stderr"]) == (0, "")
    assert out(tools, "cd wheels && ../.venv/bin/python -m demo") == "from demo\n"
    # pip needs these for each download.
    assert works(tools, "grep -q CERTIFICATE $(find .venv -name cacert.pem)")


@pytest.mark.interop
def test_npm_installs_and_its_cache_lasts(adze):
    adze.write("lib/package.json", '{"name": "lib", "version": "1.0.0"}')
    adze.write("lib/index.js", "console.log('from lib')")
    adze.write("package.json", "{}")
    adze.write(".npmrc", "token=secret")
    script = "npm pack --offline ./lib && npm install --offline --no-audit ./lib-1.0.0.tgz && node -r lib -e ''"
    assert out(adze.pipe(*AUTO), f"export npm_config_update_notifier=false; {script}").endswith("from lib\n")
    assert works(adze.pipe(*AUTO), 'test -d "$npm_config_cache/_cacache"') and not (adze.home / ".npm").exists()


def test_cmake_builds(adze):
    adze.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(p p.c)\n")
    adze.write("p.c", '#include <stdio.h>\nint main(void) { puts("from p"); }\n')
    assert out(adze.pipe(*AUTO), "cmake -G Ninja -B build && cmake --build build && build/p").endswith("from p\n")
