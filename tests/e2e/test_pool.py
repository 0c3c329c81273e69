import asyncio
import os
import subprocess
import time

import numpy as np
import pytest

import pixelide
from pixelide.env import background
from pixelide.env.furnishing import renew_git_index
from pixelide.env.machine import Blueprint
from pixelide.sandbox import cgroups
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.local import LocalBackend
from tests.support import alive, bash, descendants, key, palette, typed, until, write_task

MARKER = "kiwi58"
FILES = {"src/pkg/a.py": "x = 1\n", "src/b.txt": "y\n", "notes.md": "# Notes\n", "package.json": "{}"}
HISTORY = 'setup = "git init -q . && git add -A && git commit -qm start && echo z = 2 >>src/pkg/a.py"'
STORAGE = """(async () => {
  const found = [JSON.stringify(localStorage), JSON.stringify(sessionStorage), document.cookie];
  found.push(...(await indexedDB.databases()).map(({name}) => name), ...(await caches.keys()));
  return found.join();
})()"""


@pytest.fixture
def pool():
    with pixelide.Pool() as pool:
        yield pool


def start_again(vscode):
    vscode.obs, vscode.info = vscode.env.reset(seed=0)


def commands(vscode):
    return {command.id for command in background.run(vscode.env.core.commands())}


def markers(vscode):
    """The places in which the marker is found."""
    pattern = f"[{MARKER[0]}]{MARKER[1:]}"
    stored = vscode.devtools("Runtime.evaluate", expression=STORAGE, awaitPromise=True)["result"]["value"]
    vscode.do(key("ctrl+n"), key("ctrl+v"))
    found = {
        "clipboard": MARKER in vscode.editor["text"],
        "browser": stored.count(MARKER),
        "processes": vscode.shell(f"grep -sl '{pattern}' /proc/*/cmdline").stderr,
    }
    for place in ("/workspace", "/tmp", "/var/tmp", "~/.bash_history", "~/.local/share/code-server/User"):
        found[place] = vscode.shell(f"grep -srlD skip '{pattern}' {place}").stderr
    return {place: what for place, what in found.items() if what}


def test_a_warm_ide_is_like_a_cold_one_and_has_nothing_of_the_episode_before(ide, pool, tmp_path):
    vscode = ide(
        write_task(tmp_path, FILES, open=["src/pkg/a.py"], extra=HISTORY), mode="file-bash", pool=pool
    )
    cold = vscode.obs["screenshot"], vscode.editor, commands(vscode)
    vscode.do(key("ctrl+a"), typed(MARKER), key("ctrl+a"), key("ctrl+c"))
    vscode.do(
        bash(
            f"echo {MARKER} | tee /tmp/m /var/tmp/m ~/.bash_history; (exec -a {MARKER} sleep 600) & "
            f"sed -i '1a \"marker.{MARKER}\": 1,' ~/.local/share/code-server/User/settings.json"
        )
    )
    vscode.evaluate(
        f"localStorage.m = sessionStorage.m = '{MARKER}'; document.cookie = 'm={MARKER}';"
        f"indexedDB.open('{MARKER}'); caches.open('{MARKER}')"
    )
    left = markers(vscode)
    assert (len(left), left["browser"]) == (8, 5), left

    pool.warm(tmp_path, mode="file-bash")
    pool.size, waiting = 0, descendants()
    start_again(vscode)
    assert vscode.info["settled"]
    assert {process for process in descendants() if process.name() == "Xvfb"} <= waiting
    assert vscode.editor == cold[1]
    assert np.array_equal(vscode.obs["screenshot"], cold[0])
    assert commands(vscode) == cold[2]
    assert "npm.focus" in cold[2]
    vscode.do(key("ctrl+shift+t"), key("alt+Left"), key("ctrl+p"))
    assert "sample.py" not in vscode.env.dom()
    vscode.do(key("Escape"))

    vscode.shell("echo changed >src/pkg/a.py")
    vscode.until(lambda: vscode.editor["text"] == "changed\n")
    assert markers(vscode) == {}
    vscode.do(*palette("Git: Stage All Changes"))
    until(lambda: vscode.shell("git status --short").stderr == "M  src/pkg/a.py")


def test_a_warm_ide_reads_what_vs_code_reads_only_on_opening(ide, pool, tmp_path):
    script = "mkdir -p ~/.local/share/code-server/User && mv keybindings.json $_"
    binding = '[{"key": "f7", "command": "editor.action.selectAll"}]'
    files = {"a.txt": "all", "keybindings.json": binding}
    task = write_task(tmp_path, files, open=["a.txt"], extra=f'setup = "{script}"')
    pool.warm(task)
    pool.size = 0
    assert ide(task, pool=pool).do(key("f7"))["selection"] == "all"


def test_an_expected_task_is_in_place_before_its_reset(ide, pool, tmp_path):
    task = write_task(tmp_path, FILES, open=["notes.md"], extra='setup = "touch /tmp/set-up"')
    pool.expect(task)
    pool.warm(task)
    pool.size, warmed = 0, time.time()
    vscode = ide(task, pool=pool)
    assert (vscode.info["settled"], vscode.editor["text"]) == (True, FILES["notes.md"])
    assert float(vscode.shell("stat -c %.9Y /tmp/set-up").stderr) < warmed
    assert vscode.do(typed("x"))["text"] == "x" + FILES["notes.md"]


def test_closing_a_pool_ends_what_it_is_starting(tmp_path):
    before = descendants()
    core, pool = pixelide.AsyncEnv(write_task(tmp_path, {"a.txt": ""})), pixelide.Pool(2)
    background.run(pool.replenish(Blueprint.of(core.task, core.options)))
    until(lambda: any(process.name() == "Xvfb" for process in descendants() - before))
    started = descendants() - before
    pool.close()
    until(lambda: not alive(started))


async def test_a_reset_leaves_the_old_machine_to_die_and_closing_waits_for_it(tmp_path, monkeypatch):
    async with pixelide.AsyncEnv(write_task(tmp_path), mode="text") as env:
        before = descendants()
        await env.reset()
        old, started, may_die = env.episode.machine, descendants() - before, asyncio.Event()
        close = old.close

        async def close_late():
            await may_die.wait()
            await close()

        monkeypatch.setattr(old, "close", close_late)
        await env.reset()
        assert alive(started)
        env.episode.machine._cleanup.callback(may_die.set)
    assert not alive(started)


async def test_git_need_not_read_a_tasks_files_once_its_index_is_renewed(tmp_path):
    write_task(tmp_path, FILES)
    subprocess.run("git init -q && git add .", shell=True, check=True, cwd=tmp_path / "workspace")
    async with pixelide.AsyncEnv(tmp_path, mode="text") as env:
        await env.reset()
        doubted = bash("git diff-files --name-only; find src -newermt @$(($(stat -c %Y .git/index) - 1))")
        assert "notes.md" in (await env.step(doubted)).obs.text
        await renew_git_index(env.episode.workspace, env.task.workspace)
        text = (await env.step(doubted)).obs.text
        assert not [name for name in FILES if name in text]


@pytest.mark.skipif("cpus" not in cgroups.parents(), reason="This user may not make control groups.")
async def test_a_site_that_gave_way_gets_its_share_back():
    site = await LocalBackend().start(SiteSpec(ahead=True))
    try:
        site.give_way(True)
        await site.add_desk()
        parent = cgroups.parents()["cpus"]
        name, usual = cgroups._WEIGHTS[parent.version]
        files = list(parent.folder.glob(f"pixelide-site-{os.getpid()}-*/{name}"))
        assert [int(file.read_text()) for file in files].count(round(usual / 10)) == 2
        site.give_way(False)
        assert {int(file.read_text()) for file in files} == {usual}
    finally:
        await site.close()
