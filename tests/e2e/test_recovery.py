import psutil
import pytest

import pixelide
from tests.support import FIXED, alive, descendants, key, typed, write_double_task

PARTS = {
    "extension host": "--type=extensionHost",
    "server": "/out/server-main.cjs",
    "renderer": "--type=renderer",
    "browser": "--remote-debugging-pipe",
}


def kill(sign):
    """Only among this test's own descendants."""
    victims = [p for p in alive(descendants()) if p.name() != "nsenter" and sign in " ".join(p.cmdline())]
    assert victims
    for victim in alive(victims):
        victim.kill()
    assert psutil.wait_procs(victims, timeout=30)[1] == []


def test_each_part_that_dies_is_restarted_and_the_episode_goes_on(ide):
    vscode = ide()
    expected = ""
    for part, sign in PARTS.items():
        kill(sign)
        vscode.attempt({"type": "screenshot"})
        assert vscode.info["recovered"], part
        expected += f"{part};"
        assert vscode.do(key("ctrl+End"), typed(f"{part};"))["text"] == expected
        assert not vscode.info["recovered"], part
    assert vscode.saved("a.txt").decode() == expected


def test_an_agent_that_kills_everything_from_the_terminal_gets_its_ide_back(ide):
    vscode = ide()
    vscode.do(typed("kept"), key("ctrl+grave"))
    vscode.attempt(typed("rm -r ~/.local; kill -9 -1\n"))
    if not vscode.info["recovered"]:
        vscode.until(lambda: vscode.info["recovered"])
    assert vscode.do(key("ctrl+End"), typed("("))["text"] == "kept("


def test_a_workspace_wrecked_past_recovery_is_truncated_and_graded(ide, tmp_path):
    vscode = ide(write_double_task(tmp_path / "double"))
    vscode.do(key("ctrl+a"), typed(FIXED))
    vscode.shell("chmod 0 ~; kill -9 -1")
    assert "could not be restarted" in vscode.attempt(key("a"))
    assert (vscode.reward, vscode.terminated, vscode.truncated) == (1, False, True)


def test_a_dead_display_raises_and_the_next_reset_works(ide):
    vscode = ide()
    kill("Xvfb :0")
    with pytest.raises(pixelide.Error, match="X server"):
        vscode.attempt(key("a"))
    assert vscode.env.reset()[1]["settled"]
