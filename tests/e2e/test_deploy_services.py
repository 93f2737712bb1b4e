"""`deploy` to Netlify and to S3, against mocks."""

import itertools
import signal
import threading
from urllib.parse import quote

import pytest
from deploy_servers import S3, Netlify
from harness import eventually
from model_server import Raw
from publishing import ODD_NAMES, ask_for, attempt, deploy, listed, request, tree, turn_on
from web_site import Site

NO_WAIT = {"Retry-After": "0"}


@pytest.fixture
def site(adze):
    for name in ["index.html", *ODD_NAMES]:
        adze.write(f"site/{name}", name)
    return adze.work / "site"


@pytest.fixture
def netlify(adze, site):
    with Netlify() as server:
        adze.env["NETLIFY_AUTH_TOKEN"] = server.TOKEN
        adze.env["https_proxy"] = server.origin  # which refuses, so that the look at a new site stays on this machine
        turn_on(adze, netlify_api_url=server.origin + "/api/v1")
        yield server


@pytest.fixture
def s3(adze, site):
    with S3() as server:
        adze.env |= {"AWS_ACCESS_KEY_ID": server.KEY_ID, "AWS_SECRET_ACCESS_KEY": server.SECRET + "\r\n"}
        adze.env |= {"AWS_REGION": server.REGION, "AWS_ENDPOINT_URL": server.origin, "AWS_SESSION_TOKEN": "a/b+c="}
        turn_on(adze, s3_bucket="s3://pages/my sites/")
        yield server


def uploads(server):
    return [it for it in server.requests if it.method == "PUT" and it.body]


def test_netlify_gets_each_content_once_and_keeps_the_url(adze, netlify):
    adze.write("site/copy.html", "index.html")
    url = deploy(adze, name="My Café!")
    assert url.startswith("https://my-caf-") and len(uploads(netlify)) == 1 + len(ODD_NAMES)
    assert all(netlify.served(url + quote(name)) == name.encode() for name in ODD_NAMES)
    netlify.requests.clear()
    adze.write("site/index.html", "two")
    adze.env["XDG_DATA_HOME"] = str(adze.folder / "another machine")
    assert deploy(adze, name="My Café!") == url and netlify.served(url) == b"two" and len(uploads(netlify)) == 1
    assert deploy(adze, name="my caf") != url and deploy(adze, name="山" * 30).startswith("https://site-")


def test_netlify_remove_deletes_no_site_but_its_own(adze, netlify):
    netlify.add_site("demo")
    url = deploy(adze, "file", "site/a b+c.txt")
    assert netlify.served(url) == b"a b+c.txt"
    netlify.add_site(url.split("/")[2].split(".")[0] + "-old")
    assert adze.run("deploys", "remove", "demo").code == 0 and len(netlify.sites) == 2
    assert all(site["ssl_url"] + "/demo.txt" != url for site in netlify.sites.values())


def test_netlify_failures_leave_what_was_there(adze, netlify):
    netlify.processing_error = "Post processing broke"
    assert "Post processing broke" in attempt(adze)["text"] and not netlify.sites
    netlify.processing_error = None
    url = deploy(adze)
    adze.write("site/index.html", "two")
    netlify.fault = lambda it: it.method == "PUT" and (422, {"code": 422, "message": "Over quota"})
    assert "422: Over quota" in attempt(adze)["text"]
    assert netlify.served(url) == b"index.html" and netlify.requests[-1].path.endswith("/cancel")
    netlify.fault = lambda it: it.method != "PUT" and "/deploys/" in it.path and (503, "", NO_WAIT)
    assert "may still publish them" in attempt(adze)["text"]


def test_netlify_is_tried_again_when_it_throttles_or_stumbles(adze, netlify):
    seen = set()

    def once(it):
        if (it.method, it.path) not in seen:
            seen.add((it.method, it.path))
            return (429, "", {"X-RateLimit-Reset": "1"}) if it.method == "POST" else (502, "Bad Gateway", NO_WAIT)

    netlify.fault = once
    assert netlify.served(deploy(adze)) == b"index.html" and len(netlify.sites) == 1


def test_netlify_refuses_its_barred_names_before_the_question(adze, netlify):
    adze.write("site/what?.html")
    assert request(adze).json["error"] == "invalid_arguments" and not netlify.requests


def test_only_the_approver_needs_a_key_and_none_is_stored(adze, netlify):
    token = adze.env.pop("NETLIFY_AUTH_TOKEN")
    action = ask_for(adze, flags=["-c", "deploy.backend=netlify"])
    assert "NETLIFY_AUTH_TOKEN" in adze.run("pending", "approve", action).json["text"]
    adze.env["NETLIFY_AUTH_TOKEN"] = "wrong"
    assert "401: Access Denied" in adze.run("pending", "approve", action).json["text"]
    adze.env["NETLIFY_AUTH_TOKEN"] = token
    assert adze.run("pending", "approve", action).code == 0
    assert not any(token.encode() in content for content in tree(adze.home).values())


def test_keys_do_not_reach_commands(adze, s3):
    adze.env["NETLIFY_AUTH_TOKEN"] = Netlify.TOKEN
    printed = adze.pipe().data("shell", command="env")["stdout"]
    assert "AWS_SECRET" not in printed and "AWS_SESSION" not in printed and "NETLIFY" not in printed
    adze.settings("")  # now they are the user's own again
    assert "AWS_SECRET" in adze.pipe().data("shell", command="env")["stdout"]


def test_s3_gets_what_changed_and_loses_what_is_gone(adze, s3, site):
    s3.objects["my sites/demo2/keep"] = b"", "text/plain"
    adze.write("site/old.txt", b"caf\xe9")
    url = deploy(adze)
    assert url == f"{s3.origin}/pages/my%20sites/demo/index.html" and s3.under("my sites/demo/") == tree(site)
    assert s3.objects["my sites/demo/index.html"][1] == "text/html; charset=utf-8"
    assert s3.objects["my sites/demo/old.txt"][1] == "text/plain"
    s3.requests.clear()
    adze.sh("cd site; echo two | tee index.html a\\ b+c.txt; rm old.txt; rm -r café")
    assert deploy(adze) == url and s3.under("my sites/demo/") == tree(site) and len(uploads(s3)) == 2
    assert [it.path for it in s3.requests if it.method == "PUT"][-1].endswith("/demo/index.html")
    assert list(s3.under("my sites/.adze/")) == ["demo/published"]
    assert adze.run("deploys", "remove", "demo").code == 0 and list(s3.objects) == ["my sites/demo2/keep"]


@pytest.mark.parametrize("first", [True, False])
def test_s3_is_as_it_was_whichever_write_fails(adze, s3, first):
    if not first:
        deploy(adze)
    before = dict(s3.objects)
    adze.sh("cd site; echo two | tee index.html a\\ b+c.txt new.txt; rm -r café")
    action = ask_for(adze)
    for doomed in itertools.count():
        writes = itertools.count()
        # As S3 reports a copy that fails late.
        s3.fault = lambda it, w=writes, d=doomed: it.method == "PUT" and next(w) == d and S3.error(200, "Broken")
        result = adze.run("pending", "approve", action).json
        if result["ok"]:
            break
        assert "Broken" in result["text"] and s3.objects == before
    assert doomed >= 7


def test_s3_is_as_it_was_after_an_interruption(adze, s3):
    deploy(adze)
    before = dict(s3.objects)
    adze.sh("cd site; echo two | tee index.html a\\ b+c.txt new.txt")
    held, release = threading.Event(), threading.Event()

    def hold(it):
        if it.method == "PUT" and it.path.endswith("/demo/index.html") and not held.is_set():
            held.set()
            release.wait()
            return 500, ""

    s3.fault = hold
    process = adze.start("pending", "approve", ask_for(adze))
    eventually(held.is_set)
    assert s3.objects["my sites/demo/a b+c.txt"][0] == b"two\n"
    process.send_signal(signal.SIGINT)
    code = adze.finish(process).code
    release.set()
    assert code == 130 and s3.objects == before and len(listed(adze, "pending")) == 1


def test_s3_says_so_when_it_cannot_undo(adze, s3):
    deploy(adze)
    adze.write("site/index.html", "two")
    s3.fault = lambda it: it.method == "PUT" and it.path.endswith("/demo/index.html") and S3.error(403, "AccessDenied")
    assert "Undoing it failed too" in attempt(adze)["text"]
    s3.fault = lambda it: None
    deploy(adze)
    assert list(s3.under("my sites/.adze/")) == ["demo/published"]


def test_s3_leaves_objects_that_are_not_its_own(adze, s3):
    s3.objects["my sites/demo/backup.sql"] = b"precious", "text/plain"
    assert attempt(adze)["error"] == "exists" and len(s3.objects) == 1


def test_s3_tells_of_a_private_bucket_and_a_wrong_key(adze, s3):
    assert "refuses visitors" not in attempt(adze)["text"]
    s3.public = False
    assert "refuses visitors" in attempt(adze)["text"]
    adze.env["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "SignatureDoesNotMatch: Check your key & signing" in attempt(adze)["text"]


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({"s3_bucket": "pages/a"}, "https://pages.s3.us-east-1.amazonaws.com/a/demo/index.html"),
        ({"s3_bucket": "a.b", "s3_region": "eu-north-1"}, "https://s3.eu-north-1.amazonaws.com/a.b/demo/index.html"),
        ({"s3_bucket": "pages/a", "base_url": "https://example.com/"}, "https://example.com/demo/index.html"),
    ],
)
def test_s3_urls_are_known_without_a_request(adze, site, settings, url):
    turn_on(adze, **settings)
    ask_for(adze)
    assert listed(adze, "pending")[0]["url"] == url


def test_a_private_netlify_site_is_pointed_out(adze, netlify):
    deploy(adze)
    with Site() as private:
        private.pages["/"] = Raw(b"", 401)
        next(iter(netlify.sites.values()))["ssl_url"] = private.url
        assert "Netlify refuses visitors" in adze.run("pending", "approve", ask_for(adze)).out
