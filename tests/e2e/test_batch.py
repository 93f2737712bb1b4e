"""`adze batch` on one machine, with real git."""

import json
import re
import signal
import threading
import time

import pytest
from harness import CHECKOUT, eventually, is_running
from model_server import Raw, Say, call


def obey(request):
    """Runs the command that the prompt has between << and >>."""
    if request.purpose == "review":
        return call("verdict", decision="clear", reason="fine")
    if any(message["role"] == "tool" for message in request.body["messages"]):
        return Say("<img src=x onerror=alert(1)> Done.")
    said = "".join(message["content"] for message in request.body["messages"][1:])
    return call("shell", command=re.search("<<(.*)>>", said, re.DOTALL)[1])


class Batch:
    def __init__(self, adze, model):
        self.adze, self.model, self.out = adze, model, adze.folder / "out"
        self.where = [adze.folder / "plan.toml", "--out", self.out]
        model.answer = obey
        adze.sh("git init -q -b main; seq 9 > a; git add a; git commit -qm first; git tag -am one v1")

    def plan(self, head="", **items):
        """Each item is a command for the model, or that and further lines."""
        text = f'prompt = "Run <<{{{{do}}}}>>"\nrepo = "work"\n{head}\n'
        for name, item in items.items():
            command, *more = [item] if isinstance(item, str) else item
            text += "\n".join(["[[item]]", f'id = "{name}"', f"vars.do = {json.dumps(command)}", *more, ""])
        return self.adze.write(self.where[0], text)

    def __call__(self, action, *flags):
        return self.adze.run("batch", action, *self.where, *self.model.flags, *flags)

    def statuses(self):
        return {row["id"]: row["status"] for row in self("list", "--json").json}

    def file(self, name):
        return (self.out / name).read_text()

    def result(self, name):
        return json.loads(self.file(f"{name}/result.json"))


@pytest.fixture
def batch(adze, model):
    return Batch(adze, model)


def test_each_status_and_what_runs_again(batch, model):
    items = {
        "good": ("echo 10 >> a; git commit -qam more", "verify = 'test $(wc -l < a) = 10 # unseen'"),
        "idle": "true",
        "wrong": ("touch b", 'verify = "echo so wrong; false"', "attempts = 3"),
        "unchecked": ("touch b", 'check = "false"'),
        "tired": ("touch b", "max_steps = 1"),
        "unset": ("true", 'setup = "echo no tool; exit 7"'),
        "lost": ("true", 'repo = "nowhere"'),
    }
    batch.plan(**items)
    assert batch("run").code == 1
    assert list(batch.statuses().values()) == ["passed", "unchanged", "failed", "failed", "failed", "error", "error"]
    assert (batch.result("wrong")["attempts"], batch.result("wrong")["steps"]) == (3, 6)
    assert "so wrong" in batch.result("wrong")["reason"] and "no tool" in batch.result("unset")["text"]
    assert "+10" in batch.file("good/change.patch") and not any("unseen" in it.text for it in model.requests)
    assert json.loads(batch.file("good/events.jsonl").splitlines()[-1])["status"] == "success"
    assert "<img" not in batch.file("report.html") and "&lt;img" in batch.file("report.html")

    batch.plan(**items | {"idle": "touch c"})
    assert batch.statuses()["idle"] == "pending"
    assert sorted(json.loads(line)["id"] for line in batch("run", "--json").out.splitlines()) == [
        "idle",
        "lost",
        "unset",
    ]
    assert not list(batch.adze.home.glob(".cache/adze/batch/*")) and not list(batch.out.glob(".partial/*"))


def test_a_provider_that_fails_is_an_error_and_is_tried_again(batch, model):
    batch.plan("attempts = 2", one="touch b")
    model.answer = lambda _: Raw({"error": {"message": "Wrong key."}}, 401)
    assert batch("run").code == 1 and batch.statuses() == {"one": "error"} and len(model.requests) == 1
    model.answer = obey
    assert batch("run").code == 0


@pytest.mark.parametrize("ref", ["v1", "main~1", "SHORT", "WHOLE"])
@pytest.mark.parametrize("as_url", [False, True])
def test_a_checkout_has_no_later_history(adze, batch, ref, as_url):
    first, later = adze.sh("git rev-parse HEAD; echo answer > a; git commit -qam later; git rev-parse HEAD").split()
    ref = {"SHORT": first[:8], "WHOLE": first}.get(ref, ref)
    look = f"git log --all --oneline | wc -l > seen; git cat-file -t {later} >> seen; grep -rl {adze.work} .git >> seen"
    batch.plan(one=(look, f'ref = "{ref}"', *[f'repo = "file://{adze.work}"'] * as_url))
    assert batch("run").code == 0 and batch.result("one")["commit"] == first
    assert batch.file("one/change.patch").endswith("@@\n+1\n")


def test_setup_is_not_in_the_patch_and_commands_get_vars_but_no_keys(adze, batch):
    adze.env["OPENAI_API_KEY"] = "made-up-key-0123456789"
    setup = 'setup = "touch made; sed -i s/^7$/seven/ a; echo $ADZE_VAR_MY_NAME$OPENAI_API_KEY > /tmp/note"'
    verify = """verify = '''test "$(cat /tmp/note)" = '$(x) {{do}}' && [[ $ADZE_ANSWER = *Done. ]] && touch late'''"""
    batch.plan("vars.my-name = '$(x) {{do}}'", one=("sed -i s/^4$/four/ a", setup, verify))
    assert batch("run").code == 0, batch.result("one")
    adze.sh(f"git apply {batch.out}/one/change.patch")
    assert adze.sh("git status --short; cat a").split() == ["M", "a", "1", "2", "3", "four", "5", "6", "7", "8", "9"]


def test_nothing_of_the_repository_or_of_the_models_git_settings_runs(adze, batch):
    adze.write(".adze/config.toml", f'[[hooks]]\nevent = "Stop"\ncommand = "touch {adze.folder}/ran"')
    adze.sh("git add -A; git commit -qm hook")
    trap = f"git config filter.x.clean 'touch {adze.folder}/ran'; echo '* filter=x' > .gitattributes; echo b > b"
    batch.plan(one=(trap + "; echo b > .git/info/exclude", 'mode = "yolo"', 'setup = "mkdir .git/info"'))
    assert batch("run").code == 0 and "+b\n" in batch.file("one/change.patch") and not (adze.folder / "ran").exists()


def test_a_flag_wins_over_a_default_and_an_items_key_over_both(batch, model):
    batch.plan('model = "usual"', one="true", two=("true", 'model = "own"'))
    batch("run", "--jobs", "1")
    assert [it.body["model"] for it in model.requests if it.purpose == "turn"] == ["scripted"] * 2 + ["own"] * 2


def test_the_cap_on_cost_leaves_the_rest_pending(adze, batch):
    batch.plan(**{f"i{n}": "touch b" for n in range(5)})
    assert "price is not known" in batch("run", "--only", "i0", "--max-cost", "1").err
    adze.settings("[models.scripted]\ninput_price = 1000\noutput_price = 1000")
    batch("run", "--only", "i1")
    run = batch("run", "--jobs", "1", "--max-cost", batch.result("i1")["usage"]["cost_usd"] * 1.1)
    assert (
        run.code == 1
        and "--max-cost" in run.err
        and list(batch.statuses().values())[2:] == ["passed", "pending", "pending"]
    )


def test_one_throttled_item_makes_the_others_wait(batch, model):
    batch.plan(
        one="true",
        two=(
            "true",
            f'setup = "until grep -qs . {batch.adze.home}/.cache/adze/batch/pause-*; do sleep 0.02; done"',
            'mode = "yolo"',
        ),
    )
    times = []

    def throttle_once(request):
        times.append(time.time())
        return obey(request) if len(times) > 1 else Raw({"error": {"message": "Slow down."}}, 429, {"Retry-After": "1"})

    model.answer = throttle_once
    assert batch("run").code == 0 and min(times[1:]) >= times[0] + 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_goes_on(adze, batch, model, number):
    batch.plan(
        'mode = "yolo"', one="touch b", two=f"echo $$ > {adze.folder}/pid; test -e {adze.folder}/go || sleep 600"
    )
    runner = adze.start("batch", "run", *batch.where, *model.flags, "--jobs", "1")
    pid = int(eventually(lambda: (adze.folder / "pid").exists() and (adze.folder / "pid").read_text()))
    runner.send_signal(number)
    eventually(lambda: not is_running(pid))
    assert batch.statuses() == {"one": "passed", "two": "pending"}
    adze.write(adze.folder / "go")
    assert batch("run").out.split() == ["unchanged", "two"]


def test_shards_run_side_by_side(batch):
    batch.plan(**{f"i{n}": "touch b" for n in range(5)})
    threads = [threading.Thread(target=batch, args=("run", "--shard", f"{n}/3")) for n in range(3)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert (
        set(batch.statuses().values()) == {"passed"} and sum(it.purpose == "turn" for it in batch.model.requests) == 10
    )
    assert batch("run", "--shard", "3/3").code == batch("run", "--only", "other").code == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("atempts = 2", "line 7: There is no key `atempts`. The nearest is attempts."),
        ("attempts = 0", "line 7: `attempts` takes"),
        ('ref = "--upload-pack=x"', "line 7: `ref` takes"),
        ('prompt = "{{lost}}"', "line 6: `vars` has no `lost`"),
        ('[[item]]\nid = "one"\nvars.do = "x"', "line 8: An earlier item"),
        ("[[item]]", "line 7: This item has no `id`"),
        ("ref = ", "line 7, column"),
    ],
)
def test_a_bad_file_is_refused_whole(batch, model, line, words):
    batch.plan(one=("true", line))
    run = batch("run")
    assert run.code == 2 and words in run.err and not model.requests and not batch.out.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_the_same_batch(batch, encoding):
    plan = batch.plan('verify = """\ntrue\ntest -e b\n"""', one="touch b")
    assert batch("run").code == 0
    plan.write_bytes(plan.read_text().replace("\n", "\r\n").encode(encoding))
    assert batch.statuses() == {"one": "passed"}


def test_a_long_file_may_have_many_dots(batch):
    batch.plan(
        **{f"i{n}": ("true", 'repo = "https://git.example.com/a.b.c.git"', "max_cost = 0.5") for n in range(3000)}
    )
    assert len(batch.statuses()) == 3000


def test_a_result_never_replaces_other_files(batch):
    batch.plan(one="true")
    kept = batch.adze.write(batch.out / "one/thesis.txt", "years")
    assert batch("run").code == 2 and kept.read_text() == "years"


def test_push_makes_a_new_branch_and_moves_none(adze, batch):
    batch.plan(one="echo 10 >> a", two="head -c 9 /dev/zero > blob", bad=("touch c", 'verify = "false"'))
    batch("run")
    adze.sh("git branch taken; git config user.name Ada; git config user.email ada@example.com")
    assert batch("push", "--branch", "tidy").code == 1 and "tidy" not in adze.sh("git branch")
    assert [batch("push", "--yes", "--branch", name).code for name in ("tidy", "tidy", "taken", "a b")] == [0, 0, 1, 2]
    assert adze.sh("git log --format=%an main..tidy; git diff --name-only main tidy").split() == [
        "Ada",
        "Ada",
        "a",
        "blob",
    ]
    assert adze.sh("git diff main taken; git status --short") == ""


@pytest.mark.parametrize(("theirs", "usual"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_a_repository_may_have_another_hash_than_gits_usual_one(adze, batch, theirs, usual):
    adze.sh(f"rm -rf .git; git init -q -b main --object-format={theirs}; git add a; git commit -qm first")
    adze.env["GIT_DEFAULT_HASH"] = usual
    batch.plan(one="echo 10 >> a; git -c user.name=Ada -c user.email=a@example.com commit -qam more && touch committed")
    assert batch("run").code == 0 and batch("push", "--yes", "--branch", "tidy").code == 0
    assert adze.sh("git diff --name-only main tidy").split() == ["a", "committed"]


def test_the_results_of_the_first_version_are_read(adze, batch):
    data = CHECKOUT / "tests/data/batch-v1"
    [row] = adze.run("batch", "list", data / "plan.toml", "--out", data / "out", "--json").json
    assert (row["id"], row["status"], row["version"], row["attempts"]) == ("one", "passed", 1, 1)


PRICED = ["-c", "models.scripted.input_price=1000", "-c", "models.scripted.output_price=1000"]


def test_an_items_budget_covers_all_the_attempts_that_it_can_pay_for(batch):
    batch.plan('verify = "false"', one="touch b")
    batch("run", *PRICED)
    each = batch.result("one")["usage"]["cost_usd"]
    batch.plan(f'verify = "false"\nattempts = 3\nmax_cost = {each * 3.5}', one="touch b")
    batch("run", *PRICED)
    assert batch.result("one")["attempts"] == 3 and "`verify` failed" in batch.result("one")["reason"]


def test_two_runs_on_one_folder_do_each_item_once(batch, model):
    batch.plan(**{f"n{number}": "sleep 0.2; touch b" for number in range(4)})
    codes = []
    runs = [threading.Thread(target=lambda: codes.append(batch("run", "--yolo").code)) for _ in range(2)]
    for each in runs:
        each.start()
    for each in runs:
        each.join()
    assert codes == [0, 0] and len(model.requests) == 8


def test_a_setting_on_the_command_line_wins_over_the_files_default(batch):
    batch.plan('check = "false"', one="touch b")
    assert batch("run", "-c", "check.command=true").code == 0


def test_line_ends_are_the_repositorys_own(adze, batch):
    adze.write(adze.home / ".gitconfig", "[core]\nautocrlf = true\nsafecrlf = true\n")
    adze.sh(
        "printf 'x\\r\\n' > w.txt; git add w.txt; echo '*.txt text' > .gitattributes; "
        "git -c core.autocrlf=false add .gitattributes; git commit -qm crlf"
    )
    batch.plan(idle="true", busy="echo 10 >> a", there="echo y >> w.txt")
    batch("run")
    assert batch.statuses() == {"idle": "unchanged", "busy": "passed", "there": "passed"}
    assert "w.txt" not in batch.file("busy/change.patch")
    adze.sh(f"git apply --cached --check {batch.out}/busy/change.patch {batch.out}/there/change.patch")


def test_the_result_tells_what_the_patch_lacks_or_needs(batch):
    batch.plan(nested="echo 10 >> a; git init -q s; touch s/f", after=("echo 2 >> gen", 'setup = "echo 1 > gen"'))
    assert batch("run").code == 0 and "+10" in batch.file("nested/change.patch")
    assert "leaves out s/" in batch.result("nested")["reason"] and "only after" in batch.result("after")["reason"]


def test_a_version_must_be_quoted(batch):
    batch.plan("vars.python = 3.10", one="true")
    run = batch("run")
    assert run.code == 2 and "quoted" in run.err
