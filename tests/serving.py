"""Servers and Ray clusters for tests and benchmarks. All of them are on the loopback address."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

from pixelide.env import background
from pixelide.serve.server import Server
from tests.support import descendants, until

TOKEN = "a-token-for-these-tests"


@contextmanager
def serving(max_envs=16, idle_seconds=600, **more):
    """A server in this process, which saves a second each time. Gives its URL."""
    stack, server = AsyncExitStack(), Server(TOKEN, max_envs, idle_seconds, **more)
    port = background.run(stack.enter_async_context(server.listening("127.0.0.1", 0)))
    try:
        yield f"ws://127.0.0.1:{port}/?token={TOKEN}"
    finally:
        background.run(stack.aclose())


@contextmanager
def serve_command(*flags):
    """`pixelide serve`, as its URL and its process."""
    command = [sys.executable, "-m", "pixelide", "serve", "--port=0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()


# Even with the dashboard and usage statistics off, a head's API server asks the clouds' metadata addresses.
_RAY_WITHOUT_ITS_API_SERVER = (
    "from ray._private.node import Node; Node.start_api_server = lambda *_, **__: None\n"
    "from ray.scripts.scripts import main; main()"
)
_LOOPBACK_ONLY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Or Ray swaps 127.0.0.1 for the address that faces outwards.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
}
_QUICK_TO_NOTICE_A_DEATH = {
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_health_check_failure_threshold": "3",
}


def kill_tree(process):
    """As a power cut would: all stop before any can react to the others' end."""
    with suppress(psutil.NoSuchProcess):
        tree = [psutil.Process(process.pid), *descendants(process.pid)]
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for each in tree:
                with suppress(psutil.NoSuchProcess):
                    act(each)
    process.wait()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


@contextmanager
def ray_cluster(nodes):
    """Nodes of one CPU, the head first. `variables` are for a driver."""
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True))
        )
        address = f"127.0.0.1:{(port := _free_port())}"
        own = {"RAY_AUTH_TOKEN": secrets.token_hex(16), "RAY_TMPDIR": str(folder)}
        variables = {**os.environ, **_LOOPBACK_ONLY, **_QUICK_TO_NOTICE_A_DEATH, **own}
        head = ["--head", f"--port={port}", "--include-dashboard=false", "--no-monitor"]
        shared = ["--block", "--node-ip-address=127.0.0.1", "--disable-usage-stats", "--num-cpus=1"]
        shared += ["--num-gpus=0", f"--memory={2**31}", f"--object-store-memory={80 * 2**20}"]
        shared += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        started = []
        for number in range(nodes):
            (home := folder / f"node{number}").mkdir()
            role = [f"--address={address}"] if number else head
            started.append(
                subprocess.Popen(
                    [sys.executable, "-u", "-c", _RAY_WITHOUT_ITS_API_SERVER, "start", *role, *shared],
                    cwd=home,
                    env=variables | {"XDG_DATA_HOME": str(home), "TMPDIR": str(home)},
                    stdout=stack.enter_context((home / "log").open("w")),
                    stderr=subprocess.STDOUT,
                )
            )
            stack.callback(kill_tree, started[-1])
        for number, node in enumerate(started):
            log = folder / f"node{number}" / "log"
            until(lambda: node.poll() is not None or "Ray runtime started" in log.read_text(), 120)  # noqa: B023
            assert node.poll() is None, log.read_text()
        yield SimpleNamespace(address=address, nodes=started, variables=variables, folder=folder)
