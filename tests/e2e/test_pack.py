"""A packed runtime, used offline by an ordinary user on a machine with no desk, bubblewrap or Python."""

import json
import os
import platform
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.e2e.test_docker_swe_bench import CONDA, INSTANCE, lay_out, record_in
from tests.e2e.test_install import AS_USER, succeed
from tests.repositories import write_lines
from tests.support import cli

IMAGE = "swebench/sweb.eval.x86_64.pallets_1776_flask-4992"
FINISHING = f"""
git init -q && git add -A && git -c user.name=a -c user.email=a@localhost commit -qm release
echo /testbed/src >{CONDA}/envs/testbed/lib/python3.11/site-packages/flask.pth
echo 'source {CONDA}/etc/profile.d/conda.sh && conda activate testbed' >/root/.bashrc
"""
# With the IDE up: where each program and library comes from, and a limit as an ordinary user meets it.
LOOKING = """
import json, os, psutil, pixelide

with pixelide.Env("swe-bench/pallets__flask-4992", mode="file-bash", limits={"processes": 200}) as env:
    env.reset()
    seen = {"score at first": env.grade().score}
    where = "id -un; python -c 'import flask, sys; print(sys.prefix, flask.__file__)'"
    seen["workspace"] = env.step({"type": "bash", "command": where})[0]["text"].split()
    seen["programs"] = sorted({child.name() for child in psutil.Process().children(recursive=True)})
    seen["xcb"] = [each.path for each in psutil.Process().memory_maps() if "libxcb" in each.path]
    flood = "for n in {1..400}; do sleep 60 & done; wait"
    obs, _, _, truncated, info = env.step({"type": "bash", "command": flood})
    seen["flood"] = [truncated, obs["error"], info["grade"]["score"]]
    seen["drawn"] = bool(obs["screenshot"].std() > 5)
print(json.dumps(seen))
"""


@pytest.fixture
def place():
    """Where an ordinary user can reach."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


def debian_with_git(root):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    mirrors = succeed(
        "apt-get", "indextargets", "--format=$(REPO_URI)", "Origin: Debian", f"Codename: {release}"
    )
    succeed("debootstrap", "--variant=minbase", "--include=git", release, root, mirrors.split()[0])


async def make_image(images, base):
    root = images / IMAGE
    root.parent.mkdir(parents=True)
    succeed("cp", "-a", base, root)
    await lay_out(root, record_in("offline.jsonl"))
    # Copied, since these files are hard links into the package cache, and are about to change owner.
    succeed("cp", "-a", root / "conda", root / CONDA[1:])
    shutil.rmtree(root / "conda")
    succeed("bwrap", "--bind", root, "/", "--dev", "/dev", "--chdir", "/testbed", "sh", "-ec", FINISHING)
    configuration = {"Env": [f"PATH={CONDA}/bin:/usr/bin:/bin"], "WorkingDir": "/testbed/"}
    root.with_name(f"{root.name}.json").write_text(json.dumps([{"Config": configuration}]))


def on_other_machine(machine, *command):
    """In a bare Debian with no network. Unlike chroot, pivot_root lets its programs make user namespaces."""
    script = (
        'mount --rbind "$0" "$0"; cd "$0"; mount --rbind /proc proc; mount --rbind /dev dev; pivot_root . mnt'
    )
    script += '; umount -l /mnt; cd /home/user; exec "$@"'
    clean = ["env", "-i", "HOME=/home/user", "PATH=/usr/bin:/bin"]
    return succeed("unshare", "--net", "--mount", "sh", "-ec", script, machine, *AS_USER, *clean, *command)


async def prepare(place):
    machine, home = place / "machine", place / "machine/home/user"
    debian_with_git(machine)
    await make_image(place / "data/pixelide/images", machine)
    env = os.environ | {"XDG_DATA_HOME": str(place / "data")}
    records = write_lines(place / "records/test.jsonl", [record_in("lite.test.jsonl")])
    for command in (
        ["tasks", "import", "swe-bench", "--from", records],
        ["setup", "--pack", place / "pack", "--extra", "swe-bench"],
    ):
        result = cli(*command, env=env)
        assert result.returncode == 0, result.stdout + result.stderr
    (home / ".local").mkdir(parents=True)
    (place / "data").rename(home / ".local/share")
    succeed("chown", "-R", "4321:4321", home)
    # It stays root's, so the user cannot write to it.
    (place / "pack").rename(machine / "srv/moved pack")
    return machine


def check(machine):
    for absent in ("usr/bin/bwrap", "usr/bin/Xvfb", "usr/bin/chromium", "usr/bin/python3", "usr/share/fonts"):
        assert not (machine / absent).exists()
    assert not list(machine.glob("usr/lib/*/libxcb*"))
    seen = json.loads(on_other_machine(machine, "/srv/moved pack/bin/python", "-c", LOOKING))
    assert seen["score at first"] == 0
    assert seen["workspace"] == ["root", f"{CONDA}/envs/testbed", "/testbed/src/flask/__init__.py"]
    assert {"Xvfb", "chromium"} <= set(seen["programs"])
    assert {Path(path).parents[2] for path in seen["xcb"]} == {Path("/srv/moved pack")}
    assert seen["flood"] == [
        True,
        "The workspace reached its limit of 200 processes and threads (processes).",
        0,
    ]
    assert seen["drawn"]

    run = ["run", f"swe-bench/{INSTANCE}", "--agent", "reference", "--mode", "file-bash", "--out", "out"]
    on_other_machine(machine, "/srv/moved pack/bin/pixelide", *run)
    (header,) = machine.glob("home/user/out/episodes/*/episode.json")
    assert json.loads(header.read_text())["grade"]["score"] == 1


@pytest.mark.heavy
@pytest.mark.timeout(1800)
@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("debootstrap"), reason="Needs root and debootstrap."
)
async def test_a_swe_bench_stand_in_passes_from_a_moved_pack(place):
    check(await prepare(place))


def test_what_cannot_be_packed_is_refused_before_any_work(tmp_path):
    (tmp_path / "mine.txt").write_text("")
    for arguments, env, said in (
        (["setup", "--pack", tmp_path], {}, "is in the way"),
        (["setup", "--pack", tmp_path / "new", "--extra", "litelm"], {}, "litellm"),
        (["doctor"], {"PIXELIDE_RUNTIME": str(tmp_path)}, "not a packed runtime"),
    ):
        result = cli(*arguments, env=os.environ | env)
        assert result.returncode
        assert said in result.stdout + result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
