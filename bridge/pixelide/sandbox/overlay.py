"""An unpacked image as a writable root. What changes goes to the workspace's disk, never to the folder."""

import asyncio
import os
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from pixelide.models.errors import SetupError
from pixelide.runtime import system
from pixelide.sandbox.base import HOME
from pixelide.sandbox.holder import NOBODY, Holder, is_root
from pixelide.sandbox.kernel import call
from pixelide.sandbox.mounts import DISK, SHARED
from pixelide.sandbox.process import HostProcess
from pixelide.sandbox.unpacked import Image

ROOT = "/image"
# Files under this, in the outer sandbox, are laid over the image.
_ADDED = "/staged/added"
_LOWER = "/staged/image"
# Here a link in the image could lead to the host's files, through /proc. So it is given only followed paths.
_MOUNT = f"""
mkdir {DISK}/upper {DISK}/work
chown "$2" {DISK}/upper
layers=lowerdir={_LOWER},upperdir={DISK}/upper,workdir={DISK}/work
mount -n -t overlay -o "nosuid,nodev,$layers$1" image {ROOT}
cd {ROOT}
[ -d ".$5" ] || mkdir -p -m 1777 ".$5"
[ -d ".$4" ] || {{ mkdir -p ".$4"; chown "$3" ".$4"; }}
shift 5
for folder; do mkdir -p ".$folder"; done
cp -R --remove-destination {_ADDED}/. .
"""
_CLONE_TREE, _EMPTY_PATH, _FROM_DESCRIPTOR, _HERE = 1, 0x1000, 4, -100
_READ_ONLY, _MAPPED = 1, 0x100000
_CLONE_FS, _CLONE_NEWNS = 0x200, 0x20000


def outer_arguments(image: Image) -> list[str]:
    folders = ["--dir", ROOT, "--dir", _LOWER]
    if is_root():
        return folders
    status = image.root.stat()
    if (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid()):
        raise SetupError(
            f"The image in {image.root} could not be written to, since it has another owner or group. "
            "Unpack or copy it yourself, and `chgrp -R $(id -g)` it."
        )
    return [*folders, "--ro-bind", str(image.root), _LOWER]


def added(image: Image, path: str) -> str:
    """Where in the outer sandbox to put a file that is to be at `path` in the image."""
    wanted = PurePosixPath(path)
    return f"{_ADDED}{image.follow(str(wanted.parent))}/{wanted.name}"


async def mount(outer: Holder, image: Image, work_root: str) -> None:
    if is_root():
        await _lend(outer, image)
    agent = f"{NOBODY}:{NOBODY}" if is_root() else "0:0"
    owner_of_root = agent if image.uid == 0 else "0:0"
    folders = map(image.follow, (work_root, "/tmp", "/proc", "/dev", HOME, *SHARED))
    if problem := await outer.run(_MOUNT, "" if is_root() else ",userxattr", owner_of_root, agent, *folders):
        raise SetupError(
            f"Could not lay an overlay on {image.root}: {problem} "
            "That needs Linux 5.11, and the image on a file system that overlayfs takes, as a local disk's."
        )


def _as_nobody(owner: int) -> str:
    """An id map that changes one id."""
    ranges = [(0, 0, owner), (owner, NOBODY, 1), (owner + 1, owner + 1, NOBODY - owner - 1)]
    return "".join(
        "{} {} {}\n".format(*each) for each in (ranges if owner < NOBODY else ranges[1:2]) if each[2]
    )


async def _lend(outer: Holder, image: Image) -> None:
    """Root's sandboxes run as nobody, so show the files of the image's user as nobody's."""
    status = image.root.stat()
    # An ordinary user's unpacking gives every file to that user.
    uid, gid = (status.st_uid, status.st_gid) if status.st_uid else (image.uid, image.gid)
    mapper = await HostProcess.start([*system.command("unshare"), "--user", "sh", "-c", "echo $$; read -r _"])
    try:
        process = Path(f"/proc/{int(await mapper.stdout.readline())}")
        (process / "uid_map").write_text(_as_nobody(uid))
        (process / "gid_map").write_text(_as_nobody(gid))
        # In a thread of its own, which is left in the sandbox's mounts.
        with ThreadPoolExecutor(1) as thread:
            await asyncio.wrap_future(
                thread.submit(_mount_mapped, image.root, process / "ns/user", outer.pid)
            )
    except (OSError, ValueError) as error:
        raise SetupError(
            f"Could not mount {image.root} with its owner mapped: {error}. "
            "For root, that needs Linux 5.19 and the image on a local disk. Run as an ordinary user instead."
        ) from None
    finally:
        await mapper.kill()


def _mount_mapped(folder: Path, mapping: Path, pid: int) -> None:
    """mount(8) can do this only from util-linux 2.39."""
    with mapping.open("rb") as users, Path(f"/proc/{pid}/ns/mnt").open("rb") as mounts:
        tree = call("open_tree", _HERE, os.fsencode(folder), _CLONE_TREE | os.O_CLOEXEC)
        try:
            attributes = struct.pack("4Q", _READ_ONLY | _MAPPED, 0, 0, users.fileno())
            call("mount_setattr", tree, b"", _EMPTY_PATH, attributes, len(attributes))
            call("unshare", _CLONE_FS)
            call("setns", mounts.fileno(), _CLONE_NEWNS)
            call("move_mount", tree, b"", _HERE, _LOWER.encode(), _FROM_DESCRIPTOR)
        finally:
            os.close(tree)
