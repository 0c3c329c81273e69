"""What a client does needs nothing of Linux. Real macOS and Windows are not tried."""

import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tests.serving import serving
from tests.support import write_double_task

CLIENT = """
import sys
from contextlib import redirect_stdout

import pixelide
from pixelide.cli.commands import app

def command(*arguments):
    assert not app(list(arguments), standalone_mode=False)

url, task, out = sys.argv[1:]
for name in pixelide.__all__:
    getattr(pixelide, name)
with pixelide.connect(url, task, mode="text", trace=f"{out}/own") as env:
    env.reset()
    env.restore(env.checkpoint())
    assert env.step({"type": "bash", "command": "uname"})[0]["text"] == "Linux\\n"
with redirect_stdout(sys.stderr):
    command("run", task, "--agent=reference", "--mode=text", "--server", url, f"--out={out}/run")
    command("report", f"{out}/run")
    command("export", f"{out}/run", "--format=atif", f"--out={out}/atif")
command("view", f"{out}/run")
"""


def test_connect_run_report_export_and_view_work_without_linux(tmp_path):
    task, out = write_double_task(tmp_path / "task"), tmp_path / "out"
    options = {"cwd": Path(__file__).parents[2], "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with serving() as url:
        command = [sys.executable, "-m", "tests.without_linux", CLIENT, url, task, out]
        with subprocess.Popen(command, text=True, **options) as client:
            try:
                link = client.stdout.readline().strip()
                assert link, client.stderr.read()
                pages = [
                    build_opener(ProxyHandler({})).open(link + page).read()
                    for page in ("api/episodes", "report")
                ]
                client.send_signal(signal.SIGINT)
                _, said = client.communicate(timeout=60)
            finally:
                client.kill()
    (episode,) = out.glob("run/episodes/*")
    assert episode.name.encode() in pages[0]
    assert b"reference" in pages[1]
    assert (client.returncode, "Solved 1 of 1" in said) == (130, True)
    assert list(out.glob("atif/**/*.json"))
