"""`deploy` to a directory, `adze deploys` and /deploy."""

import os
import resource
import shutil
import signal

import pytest
from harness import CHECKOUT
from model_server import Say, call
from publishing import BASE, ODD_NAMES, ask_for, deploy, listed, request, served, to_directory, tree, turn_on

MIB = 1 << 20


@pytest.fixture
def public(adze):
    adze.write("site/index.html", "one")
    return to_directory(adze)


def sparse(adze, name, size):
    os.truncate(adze.write(name), size)


def test_it_is_off_at_first_and_names_what_is_missing(adze):
    adze.write("site/index.html")
    result = request(adze).json
    assert result["error"] == "unknown_tool" and "/deploy on" in result["text"]
    for settings, named in (
        ({}, "deploy.backend"),
        ({"directory": "/srv"}, "deploy.base_url"),
        ({"directory": "/srv", "base_url": "example.com"}, "deploy.base_url must be"),
        ({"backend": "s3"}, "deploy.s3.bucket"),
    ):
        turn_on(adze, **settings)
        result = request(adze).json
        assert result["error"] == "unavailable" and named in result["text"]


def test_a_cloned_project_cannot_turn_it_on_or_aim_it(adze):
    adze.write(".adze/config.toml", "[deploy]\nenabled = true\ndirectory = 'out'\nbase_url = 'https://example.com'")
    assert request(adze).json["error"] == "unknown_tool"


def test_a_site_is_published_byte_for_byte_and_readable_by_all(adze, public):
    for number, name in enumerate([*ODD_NAMES, "empty", ".well-known/x", "ignored.log"]):
        adze.write(f"site/{name}", bytes(range(256)) * number if name != "empty" else b"")
    adze.write("site/.gitignore", "*.log")
    wanted = tree(adze.work / "site")
    adze.write("site/.git/config", "url = https://me:secret@example.com")
    adze.write("site/module/.git", "gitdir: elsewhere")
    assert adze.run("pending", "approve", ask_for(adze), umask=0o077).json["data"]["url"] == f"{BASE}/demo/"
    assert tree(public / "demo") == wanted and os.listdir(public) == ["demo"]
    assert {path.stat().st_mode & 0o777 for path in public.rglob("*")} == {0o644, 0o755}


def test_a_name_keeps_its_url_and_drops_what_is_gone(adze, public):
    old = adze.write("site/old.css")
    url = deploy(adze)
    (before,) = listed(adze, "deploys")
    old.unlink()
    adze.write("site/index.html", "two")
    assert "replaces the deploy" in adze.run("pending", "show", ask_for(adze)).out
    assert deploy(adze) == url and tree(public) == {"demo/index.html": b"two"}
    (now,) = listed(adze, "deploys")
    assert (now["id"], now["url"], now["files"]) == (before["id"], url, 1)


def test_a_file_keeps_its_url_under_another_file_name(adze, public):
    for version in "12":
        adze.write(f"Draft #{version}.PDF", version)
        url = deploy(adze, "file", f"Draft #{version}.PDF", "report")
        assert url == f"{BASE}/report/report.pdf" and served(public, url) == version.encode()
    assert deploy(adze, "file", "site/index.html", "page") == f"{BASE}/page/"


def test_a_url_that_cannot_stay_is_pointed_out_before_and_after(adze, public):
    adze.sh("touch a.pdf b.pdf d.html; echo packed > c.zip")
    url = deploy(adze, "file", "a.pdf")
    for path, lost in (("b.pdf", False), ("c.zip", False), ("d.html", True)):
        action = ask_for(adze, "file", path)
        told = [adze.run("pending", verb, action).out for verb in ("show", "approve")]
        assert [f"links to {url} stop working" in text for text in told] == [lost, lost]
        if path == "c.zip":
            assert served(public, url) == served(public, url.replace(".pdf", ".zip")) == b"packed\n"


def test_a_name_stays_text(adze, public):
    assert deploy(adze, name="Café <b>#1?") == f"{BASE}/Caf%C3%A9%20%3Cb%3E%231%3F/"
    assert os.listdir(public) == ["Café <b>#1?"]
    tools = adze.pipe()
    for name in ("", ".", "..", "../up", "a/b", "a\\b", ".hidden", " a", "a\nb", "a\0b", "a\x1b[2J", "x" * 101):
        assert tools("deploy", mode="site", path="site", name=name)["error"] == "invalid_arguments"


def test_links_inside_the_workspace_are_followed_and_shown(adze, public):
    adze.write("shared/logo.svg", "<svg/>")
    adze.sh("ln -s ../shared site/img")
    assert "img/logo.svg  6 B, from shared/logo.svg" in adze.run("pending", "show", ask_for(adze)).out
    deploy(adze)
    assert not (public / "demo/img").is_symlink() and tree(public)["demo/img/logo.svg"] == b"<svg/>"


@pytest.mark.parametrize(
    ("setup", "error"),
    [
        ("mkdir site/a; touch site/a/.env.local", "protected"),
        ("touch site/SERVER.KEY", "protected"),
        ("mkdir site/.aws; touch site/.aws/config", "protected"),
        ("touch .env; ln -s ../.env site/notes.txt", "protected"),
        ("touch .env; ln .env site/notes.txt", "protected"),
        ("mkdir .git; touch .git/config; ln -s ../.git site/history", "protected"),
        ("touch ../outside; ln -s ../../outside site/x", "outside_workspace"),
        ("ln -s ../../home site/x", "outside_workspace"),
        ("ln -s nothing site/x", "not_found"),
        ("ln -s . site/again", "invalid_arguments"),
        ("mkfifo site/pipe", "not_text"),
        ("touch site/$'\\xff'", "invalid_arguments"),
        ("mv site/index.html site/Index.HTML", "not_found"),
        ("rm -r site", "not_found"),
        ("touch site/{1..500}", "too_large"),
        ("truncate -s 52428801 site/big", "too_large"),
        ("truncate -s 50M site/{1..4}", "too_large"),
        ("for n in {1..20}; do mkdir d$n; ln -s ../d$((n+1)) d$n/a; ln -s ../d$((n+1)) d$n/b; done; mkdir d21;"
         "ln -s ../d1 site/d", "too_large"),
        ("mkdir ../public/demo; touch ../public/demo/mine", "exists"),
    ],
)  # fmt: skip
def test_refusals_come_before_the_question(adze, public, setup, error):
    adze.sh(setup)
    before = tree(public)
    refused = request(adze)
    assert (refused.code, refused.json["error"]) == (1, error)
    assert listed(adze, "pending") == [] and tree(public) == before


def test_keys_in_a_home_folder_are_refused_too(adze, public):
    adze.work = adze.home
    adze.write(".kube/config")
    adze.write(".config/adze/auth.json", '{"version": 1, "keys": {}}')
    adze.write("page.html", "<script src=.kube/config></script>")
    assert request(adze, "file", ".config/adze/auth.json").json["error"] == "protected"
    assert request(adze, "export", "page.html").json["error"] == "protected"


def test_urls_that_break_below_a_path_are_pointed_out(adze, public):
    adze.write("site/assets/app.js")
    for page, warned in (("<a href=/about><script src=assets/app.js>", False), ("<script src=/assets/app.js>", True)):
        adze.write("site/index.html", page)
        assert ("will not be found" in request(adze).json["text"]) == warned


def test_each_mode_refuses_what_is_not_its_kind(adze, public):
    adze.sh("touch .env notes.txt; mkdir .git; touch .git/config; truncate -s 52428801 big")
    tools = adze.pipe()
    for mode, path, error in (
        ("file", "site", "invalid_arguments"),
        ("site", "notes.txt", "invalid_arguments"),
        ("export", "notes.txt", "invalid_arguments"),
        ("file", ".env", "protected"),
        ("file", ".git/config", "protected"),
        ("site", ".git", "protected"),
        ("site", "..", "outside_workspace"),
        ("file", "big", "too_large"),
    ):
        assert tools("deploy", mode=mode, path=path, name="x")["error"] == error


def test_the_limits_themselves_are_allowed(adze, public):
    adze.sh("touch site/{1..498}")
    sparse(adze, "site/big", 50 * MIB)
    ask_for(adze)
    assert len(listed(adze, "pending")[0]["files"]) == 500


def test_a_full_disk_leaves_what_was_there_and_the_action_too(adze, public):
    deploy(adze)
    adze.write("site/index.html", "two")
    sparse(adze, "site/large", 2 * MIB)
    action = ask_for(adze)

    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))

    failed = adze.run("pending", "approve", action, preexec_fn=small_disk)
    assert failed.code == 1 and "too large" in failed.json["text"]
    assert tree(public) == {"demo/index.html": b"one"} and os.listdir(public) == ["demo"]
    assert adze.run("pending", "approve", action).code == 0 and tree(public)["demo/index.html"] == b"two"


def test_remove_unpublishes_that_one_alone(adze, public):
    for name in ("demo", "demo2", "demo3"):
        deploy(adze, name=name)
    ids = {row["name"]: row["id"] for row in listed(adze, "deploys")}
    adze.settings("")  # the record knows where it is
    assert adze.run("deploys", "remove", "demo").code == adze.run("deploys", "remove", ids["demo2"]).code == 0
    assert adze.run("deploys", "remove", "demo").code == 1 and adze.run("deploys", "remove").code == 2
    assert f"{BASE}/demo3/" in adze.run("deploys").out
    assert adze.run("deploys", "forget", "demo3").code == 0
    assert os.listdir(public) == ["demo3"] and listed(adze, "deploys") == []


def test_a_record_of_version_1_opens_and_a_damaged_one_hides_no_other(adze):
    records = shutil.copytree(CHECKOUT / "tests/data/deploys-v1", adze.home / ".local/share/adze/deploys")
    (records / "0000000000.json").write_text('{"version": 2}')
    run = adze.run("deploys", "--json")
    assert [(row["name"], row["url"]) for row in run.json] == [("demo", f"{BASE}/demo/")] and "later adze" in run.err
    # The id comes from the name and the place, and must always come out the same.
    turn_on(adze, directory="/srv/adze-fixture", base_url=BASE)
    adze.write("site/index.html")
    assert "replaces the deploy" in adze.run("pending", "show", ask_for(adze)).out


def test_in_the_terminal_it_is_set_up_asks_even_in_yolo_and_publishes_what_was_shown(adze, tmux, model):
    adze.write("site/index.html", "as shown")
    adze.write("site/style.css")
    public = adze.folder / "public"
    tmux.open(*model.flags, "--yolo", size=(160, 40))
    tmux.enter("/deploy on")
    tmux.await_dialog("Where shall deploys go?")
    tmux.press("Enter")
    for question, answer in (("Which folder", "../public"), ("At which URL?", BASE)):
        tmux.shows(question)
        tmux.type(answer)
        tmux.press("Enter")
    tmux.shows("Publishing is on")
    assert str(public) in (adze.home / ".config/adze/config.toml").read_text()

    model.script += [call("deploy", mode="site", path="site", name="demo"), Say("It is up.")]
    tmux.enter("publish it")
    tmux.await_dialog("Allow deploy")
    assert f"public at {BASE}/demo/" in tmux.text() and "style.css" in tmux.text() and not public.exists()
    adze.write("site/index.html", "changed meanwhile")
    tmux.press("y")
    tmux.shows("It is up.")
    assert tree(public)["demo/index.html"] == b"as shown"

    tmux.idle()
    tmux.enter("/deploy remove demo")
    tmux.shows("Unpublished")
    tmux.enter("/deploy off")
    tmux.shows("Publishing is off")
    model.script += [call("deploy", mode="site", path="site", name="demo"), Say("It would not.")]
    tmux.enter("again")
    tmux.shows("It would not.")
    assert not tree(public)
