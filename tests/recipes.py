"""Runs each block of code in docs/datasets.md, in one folder. scripts/check-recipes installs what they need."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

_PAGE = Path(__file__).parents[1] / "docs" / "datasets.md"
_BLOCK = re.compile(r"^```(?P<language>sh|python)\n(?P<code>.*?)^```", re.DOTALL | re.MULTILINE)
_OFFLINE = {"RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_OFFLINE": "1", "AWS_EC2_METADATA_DISABLED": "true"}

# Two nodes on this machine, with room for two actors and the tasks that read and write.
_RAY_CLUSTER = """
import atexit, ray
from ray.cluster_utils import Cluster
node = {"num_cpus": 2, "object_store_memory": 100_000_000}
cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
atexit.register(cluster.shutdown)
cluster.add_node(**node)
ray.init(address=cluster.address)
atexit.register(ray.shutdown)
"""


def main(model: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | _OFFLINE | {"PATH": path, "HOME": folder, "RAY_TMPDIR": folder}
        for block in _BLOCK.finditer(_PAGE.read_text()):
            code = block["code"].replace("t5-small", str(model))
            if "import ray" in code:
                code = _RAY_CLUSTER + code
            program = [sys.executable, "-c"] if block["language"] == "python" else ["sh", "-ec"]
            subprocess.run([*program, code], cwd=folder, env=env, check=True)
            print("Passed:", block["code"].splitlines()[0], flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
