"""The local backend, with a folder as the workspace's root."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from pixelide import AsyncEnv, SetupError, TaskError
from pixelide.env.machine import Blueprint, Machine
from pixelide.ide.ide import Ide
from pixelide.sandbox.unpacked import find_image, images_dir
from tests.support import bash, write_task

PROGRAMS = "bash cat chmod env find git grep head id ls mkdir mount rm sh tar touch xargs"


@pytest.fixture(scope="module")
def root(_own_folders):
    """A few of the host's programs, and nothing of ours."""
    root = images_dir() / "example/tiny"
    programs = [shutil.which(name, path="/usr/bin:/bin") for name in PROGRAMS.split()]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    libraries = {Path(found) for found in re.findall(r"(/\S+) \(0x", linked)}
    libc = next(path for path in libraries if path.name == "libc.so.6")
    libraries |= {
        libc.with_name(name)
        for name in ["libm.so.6", "libdl.so.2", "libpthread.so.0", "libutil.so.1", "librt.so.1"]
    }
    places = {f"bin/{Path(path).name}": path for path in programs} | {
        str(path)[1:]: path for path in libraries
    }
    for place, source in places.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / place)
    for name, text in {
        "etc/passwd": "root:x:0:0::/root:/bin/bash\ndev:x:1234:1234::/srv:/bin/bash\n",
        "root/.bashrc": "export GREETING=hello\n",
        "testbed/old/kept.txt": "as built\n",
        "srv/mine.txt": "",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    if os.geteuid() == 0:
        for path in (root / "srv", root / "srv/mine.txt"):
            os.chown(path, 1234, 1234)
    return root


def describe(root, **configuration):
    root.with_name("tiny.json").write_text(json.dumps([{"Config": configuration}]), encoding="utf-8-sig")


def listing(root):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_uid) for path in root.rglob("*")}


async def test_an_image_is_the_workspace_with_its_own_settings_and_stays_unchanged(root, tmp_path):
    describe(root, Env=["PATH=/bin", "FLAVOUR=a=b"], WorkingDir="/testbed", User="")
    before = listing(root)
    grade = 'kind = "command"\ncommand = "grep -q new old/made.txt && ! ls old/kept.txt /etc/stray"'
    extra = 'image = "example/tiny:latest"\nlimits = {disk_mb = 20}'
    async with AsyncEnv(write_task(tmp_path, grade=grade, extra=extra), mode="text", backend="local") as env:
        await env.reset()
        seen = await env.step(bash("id -un; pwd; echo $FLAVOUR $GREETING $HOME; cat old/kept.txt; ls /usr"))
        assert seen.obs.text.splitlines()[:4] == ["root", "/testbed", "a=b hello /root", "as built"]
        assert "No such file" in seen.obs.text
        changing = "rm -r old && mkdir old && echo new >old/made.txt && touch /etc/stray /tmp/a"
        assert (await env.step(bash(changing))).info.exit_code == 0
        for attempt in (
            "mount -o remount,bind,rw /run/pixelide",
            "touch /opt/pixelide/a",
            "chmod 666 /dev/null",
        ):
            assert (await env.step(bash(attempt))).info.exit_code != 0
        ended = await env.step(bash("head -c 30M /dev/zero >/etc/filler"))
        assert "(disk_mb)" in ended.obs.error
        assert ended.reward == 1, ended.info.grade.explanation
    assert listing(root) == before


async def test_an_images_own_user_can_change_its_files(root, tmp_path):
    describe(root, User="dev", WorkingDir="/srv")
    async with AsyncEnv(
        write_task(tmp_path, extra='image = "example/tiny"'), mode="text", backend="local"
    ) as env:
        await env.reset()
        seen = await env.step(bash("echo a >>mine.txt && touch /tmp/a && id -u && echo $HOME"))
        assert seen.obs.text.split() == ["1234", "/srv"]


async def test_an_images_links_lead_where_they_would_inside_it(root, tmp_path):
    linked = shutil.copytree(root, root.with_name("linked"))
    (outside := tmp_path / "outside").mkdir()
    links = {"opt": f"/proc/{os.getpid()}/root{outside}", "home": "/var/home", "tmp": "../../var/tmp"}
    links |= {"etc": "/private/etc", "workspace": "/testbed", "run": "/var/run"}
    (linked / "private").mkdir()
    (linked / "etc").rename(linked / "private/etc")
    for name, target in links.items():
        (linked / name).symlink_to(target)
    task = write_task(tmp_path / "task", extra='image = "example/linked"')
    async with AsyncEnv(task, mode="text", backend="local") as env:
        with pytest.raises(SetupError):
            await env.reset()
        assert not list(outside.iterdir())
        (linked / "opt").unlink()
        (linked / "opt").symlink_to("/var/opt")
        await env.reset()
        seen = await env.step(bash("touch /tmp/a /home/agent/b && cat old/kept.txt && grep -c . /etc/hosts"))
        assert (seen.obs.text.splitlines()[0], seen.info.exit_code) == ("as built", 0)
    for target, problem in (("/elsewhere", "/proc is a link"), ("proc", "loop of links")):
        (linked / "proc").symlink_to(target)
        with pytest.raises(TaskError, match=problem):
            find_image("example/linked")
        (linked / "proc").unlink()


async def test_a_warm_ide_opens_no_window_on_an_images_files_before_the_setup(root, monkeypatch, tmp_path):
    describe(root, WorkingDir="/testbed")
    ide = AsyncMock()
    monkeypatch.setattr(Ide, "boot", AsyncMock(return_value=ide))
    env = AsyncEnv(write_task(tmp_path, extra='image = "example/tiny"'), backend="local")
    machine = await Machine.boot(Blueprint.of(env.task, env.options), ahead=True)
    try:
        assert ide.open_folder.await_count == 0
        await machine.show([])
        assert ide.open_folder.await_count == 1
    finally:
        await machine.close()


def test_a_bundle_is_read_and_a_bad_description_is_named(root):
    (bundle := images_dir() / "bundle:1").mkdir()
    (bundle / "rootfs").symlink_to(root)
    (bundle / "config.json").write_text('{"process": {"env": ["A=1"], "cwd": "/srv", "user": {"uid": 1234}}}')
    image = find_image("bundle:1")
    assert (image.root, image.env["A"], image.uid, image.working_directory) == (root, "1", 1234, "/srv")
    for text in ("{", "[]", '{"Env": 3}', '{"User": "stranger"}'):
        (bundle / "config.json").write_text(text)
        with pytest.raises(TaskError, match=r"config\.json"):
            find_image("bundle:1")


def test_a_task_cannot_name_any_other_folder_of_the_host(root, tmp_path):
    (images_dir().parent / "beside").symlink_to(root)
    for name in (str(root), "../beside", "example/../../beside"):
        with pytest.raises(TaskError, match="is not here"):
            find_image(name)
    with pytest.raises(TaskError, match="unpack it under that name"):
        AsyncEnv(write_task(tmp_path, extra='image = "absent"'), backend="local")
