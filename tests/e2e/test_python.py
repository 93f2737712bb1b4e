"""The Python package, over the built program."""

import os
import sys
from pathlib import Path

import pytest
from harness import CHECKOUT, PROGRAM, eventually, is_running
from model_server import Say, call

sys.path.insert(0, str(CHECKOUT / "python"))
import adze as package


@pytest.fixture
def where(adze, model, monkeypatch):
    for name in set(os.environ) - set(adze.env):
        monkeypatch.delenv(name)
    for name, value in (adze.env | {"ADZE_PROGRAM": PROGRAM}).items():
        monkeypatch.setenv(name, value)
    return {"workspace": adze.work, "base_url": model.origin + "/v1", "model": "scripted"}


def test_run_gives_the_result_and_the_prompt_stays_text(adze, model, where):
    adze.write("secret.txt", "unsent")
    model.script = [call("write_file", path="a", content="é"), Say("Made.")]
    result = package.run(
        "--help @secret.txt " * 9000, allow=["edit"], settings={"prompt.append": "Be 'brief'."}, plan=False, **where
    )
    assert (result["status"], result["text"], (adze.work / "a").read_text()) == ("success", "Made.", "é")
    assert "unsent" not in model.requests[0].text and "Be 'brief'." in model.requests[0].text


def test_a_limit_is_a_result_and_a_wrong_flag_an_error(model, where):
    model.script = [call("glob", pattern="*")]
    assert package.run("go", max_steps=1, **where)["status"] == "max_steps"
    with pytest.raises(package.Error, match="--max-steps"):
        package.run("go", max_step=1, **where)


def test_leaving_a_stream_ends_the_run(adze, model, where):
    model.script = [call("shell", command="echo $$ > pid; sleep 600")]
    events = package.stream("go", yolo=True, **where)
    assert [next(events)["type"] for _ in range(3)] == ["session", "usage", "tool_call"]
    pid = eventually(lambda: (adze.work / "pid").exists() and (adze.work / "pid").read_text())
    events.close()
    eventually(lambda: not is_running(int(pid)))


def test_tools(adze, where):
    with package.Tools(adze.work, allow="edit") as tools:
        assert (
            tools.call("write_file", path="a", content="one\n")["ok"] and "one" in tools("read_file", path="a")["text"]
        )
        assert tools("shell", command="touch b")["error"] == "approval_required"
    with pytest.raises(package.Error, match="nowhere"), package.Tools(adze.work / "nowhere") as tools:
        tools("glob", pattern="*")


def test_tools_take_paths_and_tables_and_can_be_closed_twice(adze, where, monkeypatch):
    adze.write("a", "one\n")
    with package.Tools(adze.work, settings={"terminal.keys": {"send": ["ctrl-s"]}}) as tools:
        assert "one" in tools.call("read_file", path=Path("a"))["text"]
        tools.close()
    monkeypatch.setenv("ADZE_PROGRAM", str(adze.work / "none"))
    with pytest.raises(package.Error, match="cannot be started"):
        package.Tools(adze.work)
