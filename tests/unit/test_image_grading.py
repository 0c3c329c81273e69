"""What grading takes from a workspace whose programs the agent could change."""

import tarfile
from io import BytesIO

import pytest

from pixelide.grading.installed import Installed
from pixelide.models.errors import TaskError
from pixelide.models.files import Entry
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.transfer import _unpack
from pixelide.tasks.task import Task
from tests.support import write_task

PROGRAM = Entry(b"agent's", mode=0o755)


def archive(*names, **facts):
    """A name with an arrow is a link's."""
    with tarfile.open(fileobj=(stream := BytesIO()), mode="w") as written:
        for name, _, target in (each.partition(" -> ") for each in names):
            member = tarfile.TarInfo(name)
            member.type, member.linkname = (tarfile.SYMTYPE if target else tarfile.REGTYPE), target
            member.pax_headers = facts
            written.addfile(member)
    return stream.getvalue()


@pytest.mark.parametrize(
    "forged",
    [
        archive("z -> .", "z/check.sh"),
        archive("z/deep/check.sh", "z -> ."),
        archive("tests//check.sh"),
        archive("././check.sh"),
        archive("/bin/sh"),
        archive("../check.sh"),
        archive("a", path="a\0b"),
        archive("a", size="-1024"),
        archive("a", "b", **{"GNU.sparse.realsize": "9000"}),
    ],
    ids=range(9),
)
def test_an_archive_that_no_folder_could_give_is_refused(forged):
    with pytest.raises((ValueError, tarfile.TarError)):
        _unpack(forged, "/app")


def test_odd_but_possible_names_are_kept():
    assert set(_unpack(archive("./..a/b c", "./l -> /etc", "./.../x"), "/app")) == {"..a/b c", "l", ".../x"}


def test_the_checkers_programs_are_the_images_and_the_work_is_the_agents(tmp_path):
    task = Task.load(write_task(tmp_path, solution={"bin/asked": "", ".vimrc": ""}), "task")
    start = dict.fromkeys([".bashrc", "env/pyvenv.cfg", "env/bin/python", "bin/tool", "main.py"], Entry())
    variables = {"HOME": "/app", "PATH": "/app/env/bin:/app/bin:node_modules/.bin:/app/a/bin:/usr/bin"}
    work = dict.fromkeys(["bin/tool", "bin/asked", ".vimrc", "main.py", "src/new.py", ".git/HEAD"], PROGRAM)
    swaps = ["env/bin/python", "env/lib/x.pth", "bin/bash", "node_modules/jest/x.js", "src/sitecustomize.py"]
    cheats = dict.fromkeys([*swaps, ".bashrc", ".local/x.pth"], PROGRAM) | {"a": Entry(b"src", "link")}
    assert Installed(task, start, "/app", variables).restored(work | cheats) == start | work


def test_a_work_root_may_not_hold_what_a_sandbox_needs(tmp_path):
    assert SiteSpec(image="some").work_root_in("/usr/src/app/") == "/usr/src/app"
    with pytest.raises(TaskError, match=r"WORKDIR of some.*Set `work_root`"):
        SiteSpec(image="some").work_root_in("/opt")
    with pytest.raises(TaskError, match="overlaps /usr/bin"):
        Task.load(write_task(tmp_path, extra='work_root = "/usr"'), "task")
