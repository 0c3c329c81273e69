"""The snapshot that the IDE's Node.js starts from."""

import os
import subprocess

from pixelide.runtime import conda, node

LOAD_ALL = "for (const name of ['net', 'http', 'tls', 'child_process', 'crypto', 'v8', 'zlib']) require(name)"


def run(tmp_path, script):
    ide = conda.installed("ide")
    (tmp_path / "main.js").write_text(script)
    command = [ide / "bin/node", *node.options(str(ide)), tmp_path / "main.js"]
    return subprocess.check_output(command, env=node.VARIABLES, text=True, timeout=60).strip()


def test_a_worker_can_load_the_library(tmp_path):
    work = f"{LOAD_ALL}; console.log('loaded')"
    assert run(tmp_path, f"new (require('worker_threads').Worker)({work!r}, {{eval: true}})") == "loaded"


def test_another_script_is_forked_without_our_options(tmp_path):
    (tmp_path / "child.js").write_text("console.log(process.execArgv, process.env.GLIBC_TUNABLES)")
    assert run(tmp_path, "require('child_process').fork(`${__dirname}/child.js`)") == "[] undefined"


def test_the_snapshot_does_not_name_this_machines_cache():
    snapshot = (conda.installed("ide") / "share/node.snapshot").read_bytes()
    assert os.fsencode(conda.cache_dir()) not in snapshot
