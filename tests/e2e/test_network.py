"""A task's network on `local`. The host and the internet are network namespaces of the test's own."""

import json
import os
import subprocess
import sys

import pytest

from pixelide import SetupError
from pixelide.runtime import system
from pixelide.sandbox import network
from tests.support import write_task

# The host is 192.0.2.1, and has its resolver on loopback. The far machine is 192.0.2.2 and 169.254.7.7.
WIRING = """
mount --bind resolv.conf /etc/resolv.conf
ip link set lo up
exec 3< <(exec unshare --net "$0" -m tests.made_up_network far)
read -r far <&3
trap 'kill $far' EXIT
ip link add near type veth peer name far netns $far
ip address add 192.0.2.1/24 dev near
ip link set near up
ip route add default via 192.0.2.2
nsenter --target $far --net sh -ec '
  ip address add 192.0.2.2/24 dev far; ip address add 169.254.7.7/32 dev far; ip link set far up'
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
"$@" "$0" -m tests.made_up_network host
"""
# The second takes an ordinary user's way through the code.
USERS = [[], pytest.param(["unshare", "--map-user=4321", "--map-group=4321"], marks=pytest.mark.heavy)]


@pytest.mark.parametrize("user", USERS)
def test_a_task_that_asks_gets_names_and_tls_but_nothing_of_the_host(user, tmp_path, pytestconfig):
    try:
        network.require()
    except SetupError as error:
        pytest.skip(str(error))
    if os.geteuid() or not system.program("openssl"):
        pytest.skip("Needs root and openssl, to make up a network.")
    certify = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out list.pem -subj /CN=far.test"
    subprocess.run(
        [system.program("openssl"), *certify.split(), "-addext", "subjectAltName=DNS:far.test"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.53\n")
    write_task(tmp_path / "online", extra="network = true")
    write_task(tmp_path / "offline")
    paths = os.pathsep.join([str(pytestconfig.rootpath), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"PYTHONPATH": paths, "SSL_CERT_FILE": str(tmp_path / "list.pem")}
    command = ["unshare", "--net", "--mount", "bash", "-ec", WIRING, sys.executable, *user]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    reached = json.loads(result.stdout)
    assert reached["host"] == ["far.test", "192.0.2.2", "169.254.7.7", "192.0.2.1", "127.0.0.1"]
    assert reached["online"] == ["far.test", "192.0.2.2"]
    assert reached["offline"] == reached["left running"] == []
