"""The host folder that a container shares with its owner, and what a killed owner leaves behind."""

import fcntl
import os
import shutil
import socket
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from pixelide.models.errors import SandboxError
from pixelide.sandbox.docker.engine import asking

_PREFIX = "pixelide-docker-"
# Long enough for a new folder's owner to have locked it.
_GRACE = 60


class SharedFolder:
    """It has its container's name, and is locked for as long as its owner lives."""

    def __init__(self) -> None:
        self._private = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = os.open(self._private, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.name = self._private.name
        # Open to the container's user, whoever that is. Its parent keeps the host's other users out.
        self.path = self._private / "shared"
        self.path.mkdir()
        self.path.chmod(0o755)

    def put(self, name: str, content: bytes) -> None:
        (self.path / name).write_bytes(content)
        (self.path / name).chmod(0o644)

    def listen(self, name: str, kind: socket.SocketKind = socket.SOCK_STREAM) -> socket.socket:
        listener = socket.socket(socket.AF_UNIX, kind)
        # By descriptor, since a socket's path is limited to 107 bytes.
        listener.bind(f"/proc/self/fd/{self._lock}/shared/{name}")
        (self.path / name).chmod(0o666)
        listener.listen()
        return listener

    def remove(self) -> None:
        shutil.rmtree(self._private, ignore_errors=True)
        os.close(self._lock)


def sweep() -> None:
    """Remove dead owners' folders, and any container that one had made but not yet started."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                found = os.fstat(lock)
                if found.st_uid == os.getuid() and found.st_mtime < time.time() - _GRACE:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_container(folder.name)
                    shutil.rmtree(folder)
            finally:
                os.close(lock)


sweep_once = cache(sweep)


def remove_container(name: str) -> None:
    """It may be gone already, or on its way."""
    with suppress(SandboxError), asking("remove a container") as api:
        api.remove_container(name, v=True, force=True)
