"""Batches on Ray, and adze in Harbor. Both call out by default, so each runs in a network with only loopback."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import CHECKOUT, PATIENCE, PROGRAM

pytestmark = [pytest.mark.interop, pytest.mark.conda]
PYTHON = Path(os.environ.get("ADZE_INTEROP", "run scripts/test --interop")) / "runners/bin/python3"
SCRIPTS = Path(__file__).with_name("interop")


def isolated(adze, script, *arguments):
    adze.env |= {
        "PATH": f"{PYTHON.parent}:{adze.env['PATH']}",
        "PYTHONPATH": f"{CHECKOUT}/python:{SCRIPTS}",
        "ADZE_PROGRAM": PROGRAM,
    }
    adze.env |= {"PYTHONDONTWRITEBYTECODE": "1"}
    # All that it starts ends with its namespace of processes.
    fence = ["unshare", "-rnpf", "--mount-proc", "--kill-child", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    done = subprocess.run(
        [*fence, PYTHON, SCRIPTS / script, *arguments],
        cwd=adze.work,
        env=adze.env,
        capture_output=True,
        text=True,
        timeout=4 * PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_item_has_one_result_although_a_node_is_killed(adze):
    adze.sh("git init -q; git commit -q --allow-empty -m first")
    ids = [f"i{n:02}" for n in range(50)]
    plan = adze.write(
        "plan.toml",
        'prompt = "go"\nrepo = "."\nmode = "yolo"\n' + "".join(f'[[item]]\nid = "{name}"\n' for name in ids),
    )
    adze.write(adze.home / "ray_bootstrap_config.yaml", "provider: {type: local}\n")
    with tempfile.TemporaryDirectory() as short:  # for its sockets
        adze.env |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": short, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        seen = json.loads(isolated(adze, "ray_cluster.py", PROGRAM, plan, adze.folder / "out").splitlines()[-1])
    assert (seen["code"], sorted(seen["results"]), seen["left"]) == (0, ids, "") and seen["killed_after"] < 45
    assert {row["status"] for row in adze.run("batch", "list", plan, "--out", adze.folder / "out", "--json").json} == {
        "passed"
    }


def test_harbor_runs_the_agent_and_takes_its_trajectory(adze):
    adze.write("task/instruction.md", "Write 'hi' into $(hello).")
    adze.write("task/task.toml", 'version = "1.0"\n')
    adze.write("task/environment/Dockerfile", "FROM scratch\n")
    adze.write("task/tests/test.sh", "#!/bin/bash\ngrep -cx hi /app/hello > /logs/verifier/reward.txt\n").chmod(0o755)
    adze.env["HARBOR_TELEMETRY"] = "0"
    assert "Trajectory is valid" in isolated(adze, "harbor_trial.py")
    [trial] = (json.loads(path.read_text()) for path in adze.work.glob("jobs/*/*/result.json"))
    assert trial["exception_info"] is None and trial["verifier_result"]["rewards"] == {"reward": 1}
    assert (
        trial["agent_result"]["n_input_tokens"] > 0
        and trial["agent_info"]["version"] == adze.run("--version").out.split()[1]
    )
