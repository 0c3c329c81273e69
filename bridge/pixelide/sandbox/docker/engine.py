"""The connection to the Docker engine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from pixelide.models.errors import Error, SandboxError, SetupError
from pixelide.runtime import system

_CAN_ENFORCE = {"cpus": "CpuCfsQuota", "memory_mb": "MemoryLimit", "processes": "PidsLimit"}


@dataclass(frozen=True)
class Engine:
    api: Any
    """The SDK's client, whose calls block."""
    version: str
    cpus: int
    unenforced: tuple[str, ...]


def engine() -> Engine:
    system.require_linux()
    return _connect(os.environ.get("DOCKER_HOST", ""))


@cache
def _connect(host: str) -> Engine:
    import docker

    elsewhere = "Its containers mount this machine's folders, so run pixelide where a Linux engine runs."
    if host and not host.startswith("unix://"):
        raise SetupError(f"DOCKER_HOST is {host}, and the Docker backend needs a unix:// socket. {elsewhere}")
    try:
        api = docker.from_env(timeout=300).api
        # The SDK would keep a connection for each address, and a forked process would share them.
        api.headers["Connection"] = "close"
        info = api.info()
    except (docker.errors.DockerException, OSError) as error:
        remedy = (
            "Add yourself to its group with `sudo usermod -aG docker $USER`, and log in again."
            if "PermissionError" in str(error)
            else "Install and start it, or name its socket in DOCKER_HOST."
        )
        raise SetupError(f"No Docker engine answers{host and ' at '}{host}. {remedy}") from error
    if "Docker Desktop" in info["OperatingSystem"]:
        raise SetupError(f"Docker Desktop runs in a virtual machine. {elsewhere}")
    unenforced = tuple(limit for limit, feature in _CAN_ENFORCE.items() if not info.get(feature))
    return Engine(api, info["ServerVersion"], info["NCPU"], unenforced)


@contextmanager
def asking(
    to: str, remedy: str = "Run `pixelide doctor`.", kind: type[Error] = SandboxError
) -> Iterator[Any]:
    """The client, with its failures as ours."""
    from docker.errors import DockerException

    try:
        yield engine().api
    except (DockerException, OSError) as error:
        cause = str(getattr(error, "explanation", None) or error).rstrip(". \n")
        raise kind(f"Docker could not {to}: {cause}. {remedy}") from error
