"""Runs a batch on two Ray nodes, and kills one in the middle. It must be started in a network with only loopback."""

import json
import subprocess
import sys
import time
from pathlib import Path

from ray.cluster_utils import Cluster

sys.path.insert(0, str(Path(__file__).parents[1]))
from model_server import ModelServer, Say, call

program, plan, out = sys.argv[1:]
cluster = Cluster(
    initialize_head=True, head_node_args={"num_cpus": 2, "include_dashboard": False, "object_store_memory": 100 << 20}
)
doomed = cluster.add_node(num_cpus=2, object_store_memory=100 << 20)
with ModelServer() as model:
    model.answer = (
        lambda request: Say("Done.")
        if len(request.body["messages"]) > 2
        else call("shell", command="echo $RAY_RAYLET_PID > node; sleep 0.3")
    )
    runner = subprocess.Popen(
        [program, "batch", "run", plan, "--out", out, "--json", "--ray", cluster.address, *model.flags],
        stdout=subprocess.PIPE,
    )
    results, nodes = [], set()
    for line in runner.stdout:
        results.append(json.loads(line)["id"])
        nodes.add(Path(out, results[-1], "change.patch").read_text().splitlines()[-1])
        if doomed and len(nodes) == 2:
            cluster.remove_node(doomed, allow_graceful=False)
            doomed, killed_after = None, len(results)
    code = runner.wait()
    time.sleep(0.5)
    left = subprocess.run(["pgrep", "-af", model.origin], capture_output=True, text=True, check=False).stdout
print(json.dumps({"code": code, "results": results, "killed_after": killed_after, "left": left}))
cluster.shutdown()
