"""Has Harbor give a task to adze and a scripted model. It must be started in a network with only loopback."""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from model_server import ModelServer, Say, call

with ModelServer() as model:
    model.script = [
        Say("Writing.", [("write_file", {"path": "hello", "content": "hi"}), ("glob", "{broken")], thinking="Easy."),
        call("glob", pattern="*"),
    ]
    harbor = [
        Path(sys.executable).with_name("harbor"),
        "run",
        "--yes",
        "--path",
        "task",
        "--jobs-dir",
        "jobs",
        "--env",
        "harbor_box:Box",
    ]
    agent = [
        "--agent",
        "adze.harbor:Agent",
        "--model",
        "compatible/scripted",
        "--ak",
        f"flags=--base-url {model.origin}/v1",
    ]
    subprocess.run([*harbor, *agent], check=True)
    assert "Write 'hi' into $(hello)." in model.requests[0].text
[trajectory] = Path("jobs").rglob("agent/trajectory.json")
subprocess.run([sys.executable, "-m", "harbor.utils.trajectory_validator", trajectory], check=True)
