"""The local backend: bubblewrap, with no daemon and no privileges.

An outer bubblewrap owns a site's network. The workspace and the desk are each a second bubblewrap started
inside it, and `nsenter` adds programs to them.
"""

import asyncio
import json
import os
import signal
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from pixelide.models.errors import SandboxError, SetupError
from pixelide.runtime import conda, system
from pixelide.sandbox import mounts, variables
from pixelide.sandbox.base import SOCKETS, WORK_ROOT, Process, SiteSpec
from pixelide.sandbox.process import HostProcess

_AGENT = "1000"
_NOBODY = "65534"
_APART = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "pixelide"]
_APART += ["--uid", _AGENT, "--gid", _AGENT, "--cap-drop", "ALL", "--as-pid-1"]
# As process 1, `cat` cannot be killed from inside, and with SIGCHLD ignored it leaves no zombies.
# It ends, and takes the sandbox along, when its owner's end of the pipe closes.
_HOLD = ["env", "--ignore-signal=CHLD", "cat"]


def _is_root() -> bool:
    return os.geteuid() == 0


class _Holder:
    """A bubblewrap whose only job is to keep its namespaces alive."""

    def __init__(self, process: HostProcess, pid: int) -> None:
        self.process = process
        self.pid = pid

    @classmethod
    async def start(cls, prefix: list[str], arguments: list[str], files: Mapping[str, bytes]) -> "_Holder":
        with ExitStack() as stack:
            fds = []
            for path, content in files.items():
                fds.append(fd := os.memfd_create("etc"))
                stack.callback(os.close, fd)
                os.pwrite(fd, content, 0)
                arguments = [*arguments, "--perms", "0644", "--file", str(fd), path]
            fds.append(info := os.memfd_create("info"))
            stack.callback(os.close, info)
            command = [*prefix, "bwrap", "--die-with-parent", "--info-fd", str(info), *arguments]
            process = await HostProcess.start([*command, "--remount-ro", "/", *_HOLD], pass_fds=fds)
            try:
                # An echo shows that the mounts are in place.
                process.stdin.write(b"\n")
                if not await process.stdout.readline():
                    await process.wait()
                    raise SetupError(_refusal(process.stderr))
                return cls(process, json.loads(os.pread(info, 4096, 0))["child-pid"])
            except BaseException:
                await process.kill()
                raise

    def host_path(self, path: str) -> str:
        return f"/proc/{self.pid}/root{path}"

    async def stop(self) -> None:
        if self.process.running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        # bubblewrap exits only once the kernel has ended every process in the sandbox.
        await self.process.wait()
        self.process.close_streams()


def _refusal(stderr: str) -> str:
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text().strip() == "1":
        remedy = (
            "Ubuntu restricts user namespaces; allow them with "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
        )
    else:
        remedy = (
            "It needs unprivileged user namespaces: check `sysctl user.max_user_namespaces`, "
            "and in a container, that its security profile allows them."
        )
    return f"bubblewrap could not start a sandbox ({stderr}). {remedy}"


def _owner_of(outer: _Holder) -> list[str]:
    """A command prefix with the right to enter the namespaces of `outer` and of all inside it."""
    return [] if _is_root() else ["nsenter", f"--target={outer.pid}", "--user", "--preserve-credentials"]


def _inside(outer: _Holder) -> list[str]:
    return [*_owner_of(outer), "nsenter", f"--target={outer.pid}", "--net", "--mount"]


async def _run_in_outer(outer: _Holder, script: str) -> None:
    process = await HostProcess.start([*_inside(outer), "sh", "-ec", script])
    try:
        if await process.wait():
            raise SetupError(_refusal(process.stderr))
    finally:
        await process.kill()


class _Compartment:
    work_root = WORK_ROOT

    def __init__(self, outer: _Holder, holder: _Holder, env: Mapping[str, str]) -> None:
        self._outer = outer
        self._holder = holder
        self._environment = env
        self._processes: list[HostProcess] = []

    async def spawn(
        self, argv: Sequence[str], *, cwd: str = "/", env: Mapping[str, str] | None = None
    ) -> Process:
        if not (self._holder.process.running and self._outer.process.running):
            raise SandboxError("The sandbox was killed from outside, and its files are gone. Reset.")
        enter = [
            "nsenter",
            f"--target={self._holder.pid}",
            "--user",
            "--mount",
            "--net",
            "--pid",
            "--ipc",
            "--uts",
        ]
        enter += [f"--setuid={_AGENT}", f"--setgid={_AGENT}"] if _is_root() else ["--preserve-credentials"]
        assignments = [f"{name}={value}" for name, value in {**self._environment, **(env or {})}.items()]
        inside = ["setpriv", "--no-new-privs", "env", "-i", f"--chdir={cwd}", *assignments, *argv]
        process = await HostProcess.start([*_owner_of(self._outer), *enter, *inside])
        self._processes.append(process)
        return process

    def listen(self, name: str) -> socket.socket:
        path = self._outer.host_path(f"{SOCKETS}/{name}")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(path)
        Path(path).chmod(0o666)
        listener.listen()
        return listener

    def connect(self, path: str) -> socket.socket:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self._holder.host_path(path))
            return connection.dup()

    async def close(self) -> None:
        await self._holder.stop()
        await asyncio.gather(*(process.kill() for process in self._processes))


class _Site:
    workspace: _Compartment
    unenforced = ("cpus", "memory_mb", "processes", "disk_mb")

    def __init__(self, outer: _Holder) -> None:
        self._outer = outer
        self._compartments: list[_Compartment] = []

    async def add(
        self, arguments: list[str], files: Mapping[str, bytes], env: Mapping[str, str]
    ) -> _Compartment:
        enter = _inside(self._outer)
        if _is_root():
            # Even without capabilities, uid 0 owns the host's device nodes and could change them.
            enter += [f"--setuid={_NOBODY}", f"--setgid={_NOBODY}"]
        holder = await _Holder.start(enter, [*_APART, *mounts.system(), *mounts.scratch(), *arguments], files)
        self._compartments.append(_Compartment(self._outer, holder, env))
        return self._compartments[-1]

    async def limit_reached(self) -> str | None:
        return None

    async def add_desk(self) -> _Compartment:
        return await self.add(
            ["--dir", "/tmp/.X11-unix"], mounts.etc_files("etc", "desk-etc"), variables.BASIC
        )

    async def close(self) -> None:
        await asyncio.gather(*(compartment.close() for compartment in self._compartments))
        await self._outer.stop()


class LocalBackend:
    def lacks(self, image: str) -> str:
        return "The local backend cannot start it. Use the Docker backend."

    async def start(self, spec: SiteSpec) -> _Site:
        system.require_packages()
        await conda.provide(spec.toolchain)
        arguments = ["--unshare-net"] + ([] if _is_root() else ["--unshare-user", "--uid", "0", "--gid", "0"])
        # Made first, since the parents that bubblewrap makes by itself are closed to other users.
        for folder in ("/usr", "/etc", "/var/cache", "/opt/pixelide", "/tmp", "/run"):
            arguments += ["--dir", folder]
        arguments += ["--cap-drop", "ALL", "--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", SOCKETS]
        runtime, work_root = mounts.runtime(spec), spec.work_root_in(None)
        outer = await _Holder.start([], [*arguments, *mounts.system(), *mounts.stage(runtime)], {})
        site = _Site(outer)
        try:
            await _run_in_outer(outer, mounts.place_staged(runtime))
            own = [
                *mounts.memory_folder(work_root),
                "--ro-bind",
                "/opt",
                "/opt",
                "--ro-bind",
                SOCKETS,
                SOCKETS,
            ]
            site.workspace = await site.add(
                [*own, *mounts.hide_own_packages()],
                mounts.etc_files("etc"),
                variables.of_workspace(spec, work_root),
            )
            site.workspace.work_root = work_root
        except BaseException:
            await site.close()
            raise
        return site
