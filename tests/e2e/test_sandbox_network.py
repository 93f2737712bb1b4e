"""The network as a list, one loopback for a session, and warm caches. Each server is the test's own."""

import base64
import hashlib
import io
import json
import os
import tarfile
import zipfile
from pathlib import Path

import pytest
from model_server import Raw, call
from test_sandbox import AUTO, BOXED, out, works
from web_site import Site, page

TOOLS = Path(os.environ.get("ADZE_INTEROP", "run scripts/test --interop"))


def get(url, *flags):
    return {"command": "curl", "args": ["-sm", "60", *flags, url]}


def test_only_listed_hosts_are_reached_and_others_are_named(adze, site):
    site.pages["/"] = page("listed")
    with Site() as other:
        tools = adze.pipe(*BOXED, "--allow-host", site.address)
        assert (
            out(tools, **get(site.url))
            == out(tools, **get(site.url, "-p"))
            == out(tools, **get(site.url, "-d", "a=b", "-H", "Host: x"))
            == "listed"
        )
        assert (site.visits[-1].body, site.visits[-1].headers["host"]) == (b"a=b", site.address)
        for flags in ([], ["-p"]):
            result = tools("shell", **get(other.url, *flags))
            assert result["data"]["blocked_hosts"] == [other.address] and other.address in result["text"]
        assert tools.data("shell", **get("http://unlisted.invalid/"))["blocked_hosts"] == ["unlisted.invalid:80"]
        assert tools.data("shell", **get(site.url, "--noproxy", "*"))["exit_code"] == 7 and not other.visits
    assert adze.run("tool", "--allow-host", "https://a/", "glob", "{}").code == 2
    assert "does not hold" in adze.run("tool", "--yolo", "--ask-hosts", "shell", '{"command": "true"}').err


def test_the_way_on_is_the_users_own_proxy_and_carries_one_request(adze, site):
    site.pages |= {"http://listed.invalid/": page("plain"), "/": page("tunnelled")}
    adze.env |= {"http_proxy": site.url.replace("//", "//me:pw@"), "https_proxy": site.url}
    tools = adze.pipe(*BOXED, "--allow-host", "listed.invalid")
    assert (out(tools, **get("http://listed.invalid/")), out(tools, **get("http://listed.invalid/", "-p"))) == (
        "plain",
        "tunnelled",
    )
    assert site.visits[0].headers["proxy-authorization"] == "Basic bWU6cHc=" and "pw" not in out(
        tools, "env | grep -i _proxy"
    )
    assert site.visits[0].headers["connection"] == "close"


@pytest.mark.parametrize("flags", [[], ["--allow-host", "127.0.0.1:1"]])
def test_a_session_has_one_loopback(adze, flags):
    adze.write("page", "pong")
    tools = adze.pipe(*BOXED, *flags)
    serve = (
        "import http.server as h; s = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler); "
        "print(s.server_port); s.serve_forever()"
    )
    started = tools.data("process", action="spawn", command=f"python3 -c {json.dumps(serve)}", waitMs=60_000)
    url = f"http://127.0.0.1:{int(started['output'])}/page"
    assert out(tools, **get(url)) == "pong"
    assert "pong" in tools("pykernel", code=f"import urllib.request as u; u.urlopen('{url}').read()")["text"]
    assert adze.pipe(*BOXED).data("shell", **get(url))["exit_code"] == 7


def test_another_host_is_put_to_the_user(adze, model, site, tmux):
    site.pages["/"] = page("reached")
    model.script = [call("shell", **get(site.url, "--noproxy", "", "-A", str(number))) for number in range(3)]
    tmux.open(*model.flags, "--yolo", *BOXED, "--ask-hosts", "go")
    tmux.await_dialog("Allow a connection?")
    tmux.press("y")
    tmux.shows("-A 1")
    tmux.await_dialog("Allow a connection?")
    tmux.press("A", "Enter")
    tmux.shows("done")
    assert model.requests[-1].results == ["reached"] * 3 and f"host({site.address})" in adze.run("policy", "grants").out


def test_the_users_caches_are_seen_and_stay_unchanged(adze):
    cached = adze.write(adze.home / ".cache/pip/old", "warm")
    adze.write(adze.home / ".cargo/credentials.toml", "secret")
    adze.write(
        adze.home / ".cargo/config.toml", '[registry]\ntoken = "secret"\nindex = "https://me:secret@crates.example/"\n'
    )
    tools = adze.pipe(*AUTO)
    if not works(tools, 'test "$PIP_CACHE_DIR" = ~/.cache/pip; a=$?; touch /tmp/t; exit $a'):
        pytest.skip("this kernel or file system mounts no overlay for a user")
    assert out(tools, "cd $PIP_CACHE_DIR; cat old; echo changed > old; touch new") == "warm"
    assert out(tools, "sh -c 'cat $CARGO_HOME/*.toml; true'") == '[registry]\nindex = "https://crates.example/"\n'
    assert cached.read_text() == "warm" and list(cached.parent.iterdir()) == [cached]
    tools.process.communicate()
    assert works(adze.pipe(*AUTO), "rm $PIP_CACHE_DIR/new")


def packed(kind, files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") if kind == "zip" else tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.writestr(name, text) if kind == "zip" else archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def python_registry(adze, url):
    metadata = {
        "METADATA": "Metadata-Version: 2.1\nName: demo\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    wheel = packed(
        "zip", {"demo.py": "print('from demo')"} | {f"demo-1.dist-info/{name}": text for name, text in metadata.items()}
    )
    private = url.replace("//", "//me:secret@")
    adze.write(
        adze.home / ".config/pip/pip.conf",
        f"[global]\nindex-url = {private}/simple\ntrusted-host = 0.0.0.0\ndisable-pip-version-check = true\n",
    )
    adze.write(adze.home / ".config/uv/uv.toml", f'index-url = "{private}/simple"\n')
    return {
        "/simple/demo/": page('<a href="/demo-1-py3-none-any.whl">demo-1-py3-none-any.whl</a>'),
        "/demo-1-py3-none-any.whl": Raw(wheel),
    }


def npm_registry(adze, url):
    tarball = packed(
        "tar",
        {
            "package/package.json": '{"name": "demo", "version": "1.0.0"}',
            "package/index.js": "console.log('from demo')",
        },
    )
    dist = {
        "tarball": url + "/demo.tgz",
        "integrity": "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode(),
    }
    adze.write(
        adze.home / ".npmrc", f"registry={url}/\n{url[5:]}/:_authToken=secret\nupdate-notifier=false\naudit=false\n"
    )
    adze.write("package.json", "{}")
    return {
        "/demo": Raw(
            {
                "name": "demo",
                "dist-tags": {"latest": "1.0.0"},
                "versions": {"1.0.0": {"name": "demo", "version": "1.0.0", "dist": dist}},
            }
        ),
        "/demo.tgz": Raw(tarball),
    }


def cargo_registry(adze, url):
    crate = packed(
        "tar",
        {
            "demo-1.0.0/Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"\n',
            "demo-1.0.0/src/lib.rs": "// from demo\n",
        },
    )
    adze.write(
        adze.home / ".cargo/config.toml",
        f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}/"\n',
    )
    adze.write("Cargo.toml", '[package]\nname = "p"\nversion = "1.0.0"\n[dependencies]\ndemo = "1"\n')
    adze.write("src/lib.rs")
    entry = {"name": "demo", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    return {"/config.json": Raw({"dl": url + "/dl"}), "/de/mo/demo": Raw(entry), "/dl/demo/1.0.0/download": Raw(crate)}


def go_registry(adze, url):
    module = "module example.com/demo\n"
    adze.write(adze.home / ".config/go/env", f"GOPROXY={url}\nGOSUMDB=off\nGOFLAGS=-modcacherw\nGOTOOLCHAIN=local\n")
    adze.write(adze.home / ".config/go/telemetry/mode", "off")
    adze.write("go.mod", "module p\nrequire example.com/demo v1.0.0\n")
    archive = packed(
        "zip", {"example.com/demo@v1.0.0/go.mod": module, "example.com/demo@v1.0.0/d.go": "package demo // from demo\n"}
    )
    return {
        f"/example.com/demo/@v/v1.0.0.{end}": Raw(body)
        for end, body in {"info": {"Version": "v1.0.0"}, "mod": module.encode(), "zip": archive}.items()
    }


MANAGERS = {
    "pip": (python_registry, f"{TOOLS}/python/bin/pip install -q --upgrade --target lib demo && cat lib/demo.py"),
    "uv": (python_registry, "uv pip install -q --python /usr/bin/python3 --target lib demo && cat lib/demo.py"),
    "npm": (npm_registry, "npm install --silent demo && node -r demo -e ''"),
    "cargo": (cargo_registry, "cargo fetch -q && cat ${CARGO_HOME:-~/.cargo}/registry/src/*/demo-1.0.0/src/lib.rs"),
    "go": (go_registry, "go mod download example.com/demo && cat $(go env GOMODCACHE)/example.com/demo@v1.0.0/d.go"),
}


@pytest.mark.interop
@pytest.mark.conda
@pytest.mark.parametrize("name", MANAGERS)
def test_a_package_manager_installs_through_the_list(adze, site, tmp_path, name):
    # Go never asks a proxy for 127.0.0.1, and this address leads to the same server.
    address = f"0.0.0.0:{site.server_port}"
    registry, command = MANAGERS[name]
    site.pages |= registry(adze, f"http://{address}")
    adze.env["PATH"] = f"{TOOLS}/conda/bin:{adze.env['PATH']}:{TOOLS}/python/bin"
    assert "from demo" in out(adze.pipe(*AUTO, "--allow-host", address), command)
    assert site.visits and all("authorization" not in visit.headers for visit in site.visits)
    if name in ("cargo", "go"):
        # Once the user has it, a session that has never seen it needs no network.
        adze.sh(f"chmod -R u+rwx {tmp_path}/home/.cache/adze; {command}")
        site.visits.clear()
        assert "from demo" in out(adze.pipe(*BOXED), command) and not site.visits
