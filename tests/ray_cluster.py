"""A Ray cluster for tests, which talks to the loopback address and no other."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

_VARIABLES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Or Ray swaps 127.0.0.1 for the address that faces outwards.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    # So that a dead node is noticed in seconds.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_health_check_failure_threshold": "3",
}


def kill_tree(pid):
    """As a power cut would: all stop before any can react to the others' end."""
    with suppress(psutil.NoSuchProcess):
        tree = [root := psutil.Process(pid), *root.children(recursive=True)]
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for each in tree:
                with suppress(psutil.NoSuchProcess):
                    act(each)


@contextmanager
def ray_cluster(nodes):
    """Nodes of one CPU, as the ids of their first processes, the head first. `variables` are for a driver."""
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        variables = {
            **os.environ,
            **_VARIABLES,
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_TMPDIR": folder,
        }
        own = variables | {"XDG_DATA_HOME": folder, "TMPDIR": folder}
        command, pipe = [sys.executable, "-P", Path(__file__), str(nodes)], subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, env=own, stdin=pipe, stdout=pipe) as holder:
            try:
                yield SimpleNamespace(
                    **json.loads(holder.stdout.readline()), variables=variables, folder=Path(folder)
                )
            finally:
                kill_tree(holder.pid)


def _hold(count):
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with the dashboard and usage statistics off, that process asks the clouds' metadata addresses.
    Node.start_api_server = lambda *_, **__: None
    cluster = Cluster()
    sizes = {"num_cpus": 1, "memory": 2**31, "object_store_memory": 80 * 2**20}
    quiet = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
    nodes = [cluster.add_node(node_ip_address="127.0.0.1", **sizes, **quiet) for _ in range(count)]
    raylets = [node.all_processes["raylet"][0].process.pid for node in nodes]
    print(json.dumps({"address": cluster.address, "nodes": raylets}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _hold(int(sys.argv[1]))
