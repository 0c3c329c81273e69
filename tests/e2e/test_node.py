"""The IDE's Node.js: the snapshot that it starts from, and the work that it puts off."""

import os
import shutil
import subprocess
from pathlib import Path

from pixelide.ide import bytecode
from pixelide.runtime import conda, node
from tests.support import key, typed

LOAD_ALL = "for (const name of ['net', 'http', 'tls', 'child_process', 'crypto', 'v8', 'zlib']) require(name)"


def run(tmp_path, script, variables=node.VARIABLES):
    ide = conda.installed("ide")
    (tmp_path / "main.js").write_text(script)
    command = [ide / "bin/node", *node.options(str(ide)), tmp_path / "main.js"]
    return subprocess.check_output(command, env=variables, text=True, timeout=60).strip()


def test_a_worker_can_load_the_library(tmp_path):
    work = f"{LOAD_ALL}; console.log('loaded')"
    assert run(tmp_path, f"new (require('worker_threads').Worker)({work!r}, {{eval: true}})") == "loaded"


def test_another_script_is_forked_without_our_options(tmp_path):
    (tmp_path / "child.js").write_text("console.log(process.execArgv, process.env.GLIBC_TUNABLES)")
    assert run(tmp_path, "require('child_process').fork(`${__dirname}/child.js`)") == "[] undefined"


def test_a_tasks_own_value_of_our_variable_is_kept(tmp_path):
    own = "glibc.rtld.optional_static_tls=2048"
    assert run(tmp_path, "console.log(process.env.GLIBC_TUNABLES)", {"GLIBC_TUNABLES": own}) == own


def test_the_snapshot_does_not_name_this_machines_cache():
    snapshot = (conda.installed("ide") / "share/node.snapshot").read_bytes()
    assert os.fsencode(conda.cache_dir()) not in snapshot


def test_a_change_to_the_building_code_gives_a_new_folder(tmp_path, monkeypatch):
    changed = Path(shutil.copy(node.__file__, tmp_path))
    changed.write_text(changed.read_text().replace(node.REHEARSED, "/elsewhere"))
    before = conda.folder("ide")
    monkeypatch.setattr(node, "__file__", str(changed))
    monkeypatch.setattr(node, "recipe", node.recipe.__wrapped__)
    assert conda.folder("ide") != before


def test_a_rehearsal_ends_though_a_process_dies_without_saying_so(tmp_path):
    (tmp_path / "running").mkdir()
    script = f'sleep 60 & touch "$0/running/$!"; {bytecode._END_ALL}'
    subprocess.run(["sh", "-c", script, tmp_path], check=True, timeout=20)
    assert not list((tmp_path / "running").iterdir())


def test_forwarding_by_itself_takes_only_the_ports_opened_since_it_was_turned_on(ide):
    program = """import itertools, socket, time
earlier = socket.create_server(("127.0.0.1", 8123))
with open(".vscode/settings.json", "w") as settings:
    settings.write('{"remote.autoForwardPorts": true}')
later = []
for port in itertools.count(9000):
    later.append(socket.create_server(("127.0.0.1", port)))
    time.sleep(1)
"""
    driver = ide({"a.py": program, ".vscode/settings.json": "{}"}, marks=True)
    driver.do(key("ctrl+grave"), typed("python a.py &\n"))
    status = driver.until(lambda: driver.marks("button", "Forwarded Ports"))[0]["name"]
    assert {port.strip()[:2] for port in status.partition(":")[2].split(",")} == {"90"}, status
