"""A child process on the host, with asyncio streams."""

import asyncio
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from pixelide.runtime.system import SYSTEM_PATH

_STDERR_KEPT = 8192


class _Tail(asyncio.Protocol):
    kept = b""

    def data_received(self, data: bytes) -> None:
        self.kept = (self.kept + data)[-_STDERR_KEPT:]


class HostProcess:
    """Unlike asyncio's own, it counts as ended even while a background child holds its pipes open."""

    stdin: asyncio.WriteTransport

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self._child = child
        self._tail = _Tail()
        self._queued: dict[Path, float] = {}
        self._ended = asyncio.Event()
        self._readers: list[asyncio.ReadTransport] = []
        self.stdout = asyncio.StreamReader(limit=2**26)
        pidfd = os.pidfd_open(child.pid)
        asyncio.get_running_loop().add_reader(pidfd, self._reap, pidfd)

    @classmethod
    async def start(cls, argv: Sequence[str], *, pass_fds: Sequence[int] = ()) -> Self:
        pipe = subprocess.PIPE
        child = subprocess.Popen(
            argv,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            pass_fds=pass_fds,
            cwd="/",
            env={"PATH": SYSTEM_PATH},
            umask=0o022,
            start_new_session=True,
        )
        self = cls(child)
        loop = asyncio.get_running_loop()
        self.stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, child.stdin)
        output = asyncio.StreamReaderProtocol(self.stdout)
        for stream, protocol in ((child.stdout, output), (child.stderr, self._tail)):
            assert stream is not None
            # Lets a program that runs as another user reopen the pipe, as `>/dev/stderr` does.
            os.fchmod(stream.fileno(), 0o622)
            reader, _ = await loop.connect_read_pipe(lambda made=protocol: made, stream)  # type: ignore[misc]
            self._readers.append(reader)
        return self

    def _reap(self, pidfd: int) -> None:
        asyncio.get_running_loop().remove_reader(pidfd)
        os.close(pidfd)
        self._child.wait()
        self._ended.set()

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    @property
    def stderr(self) -> str:
        return self._tail.kept.decode(errors="replace").strip()

    def discard_output(self) -> None:
        self._readers[0].set_protocol(asyncio.Protocol())

    def starved(self) -> float:
        before, self._queued = self._queued, {}
        for process in self._tree():
            with suppress(OSError):
                for thread in Path(f"/proc/{process.pid}/task").iterdir():
                    self._queued[thread] = int((thread / "schedstat").read_text().split()[1]) / 1e9
        return max((queued - before.get(thread, 0) for thread, queued in self._queued.items()), default=0)

    def _tree(self) -> list[psutil.Process]:
        if not self.running:
            return []
        root = psutil.Process(self._child.pid)
        return [*root.children(recursive=True), root]

    async def wait(self) -> int:
        await self._ended.wait()
        return self._child.returncode

    async def kill(self) -> None:
        for process in self._tree():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        await self.wait()
        self.close_streams()

    def close_streams(self) -> None:
        if not self.stdin.is_closing() or self.stdin.get_write_buffer_size():
            self.stdin.abort()
        for reader in self._readers:
            reader.close()
