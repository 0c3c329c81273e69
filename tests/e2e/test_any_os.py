"""What a client does needs nothing of Linux. Real macOS and Windows are not tried."""

import subprocess
import sys
from pathlib import Path

from tests.serving import serving
from tests.support import write_double_task

CLIENT = """
import pixelide, sys
from pixelide.cli.app import app

def command(*arguments):
    assert not app(list(arguments), standalone_mode=False)

url, task, out = sys.argv[1:]
for name in pixelide.__all__:
    getattr(pixelide, name)
with pixelide.connect(url, task, mode="text", trace=f"{out}/own") as env:
    env.reset()
    assert env.step({"type": "bash", "command": "uname"})[0]["text"] == "Linux\\n"
command("run", task, "--agent=reference", "--mode=text", "--server", url, f"--out={out}/run")
command("report", f"{out}/run")
command("export", f"{out}/run", "--format=atif", f"--out={out}/atif")
left_open = pixelide.connect(url, task, mode="text")
left_open.reset()
"""


def test_connect_run_report_export_and_view_work_without_linux(tmp_path):
    task, out = write_double_task(tmp_path / "task"), tmp_path / "out"
    with serving() as url:
        command = [sys.executable, "-u", "-m", "tests.without_linux", CLIENT, url, task, out]
        result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    assert "Solved 1 of 1" in result.stdout
