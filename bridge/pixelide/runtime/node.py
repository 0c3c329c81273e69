"""What lets the IDE's Node.js processes start quickly: a snapshot of Node's heap, and bytecode."""

import json
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from pathlib import Path

from pixelide.models.errors import SetupError
from pixelide.runtime.places import asset

VSCODE = "share/code-server/lib/vscode"
_SNAPSHOT = "share/node.snapshot"
# These processes mostly pass messages on, so a large young generation and more threads only cost memory.
_FLAGS = ["--max-semi-space-size=2", "--v8-pool-size=1"]
# Or else the C library keeps what a start's large messages took. The snapshot hides it from terminals.
VARIABLES = {"GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=131072:glibc.malloc.arena_max=1"}
# In a workspace: the bytecode of the rehearsal, and where the rehearsal writes it.
REHEARSED, RECORDING = "/opt/pixelide/bytecode", "/tmp/pixelide-bytecode"

# Each gets a CommonJS twin, since only those take bytecode from us.
_MODULES = [
    "out/server-main.js",
    "out/bootstrap-fork.js",
    "out/vs/workbench/api/node/extensionHostProcess.js",
    "out/vs/platform/files/node/watcher/watcherMain.js",
    "out/vs/platform/terminal/node/ptyHostMain.js",
    "extensions/github/dist/extension.js",
]
_TO_COMMONJS = ["--format=cjs", "--platform=node", "--minify-whitespace", "--supported:dynamic-import=false"]
_TO_COMMONJS += ["--define:import.meta.dirname=__dirname", "--define:import.meta.url=__url"]
_TO_COMMONJS += ['--banner:js="use strict";const __url=`file://${__filename}`;', "--out-extension:.js=.cjs"]
# What a window, a terminal and the built-in languages load.
_SCRIPTS = [
    "extensions/git/dist/main.js",
    "extensions/emmet/dist/node/emmetNodeMain.js",
    "extensions/merge-conflict/dist/mergeConflictMain.js",
    "extensions/terminal-suggest/dist/terminalSuggestMain.js",
    "extensions/*-language-features/dist/*.js",
    "extensions/*-language-features/*/dist/node/*Main.js",
    "extensions/*-editing/dist/*.js",
    "extensions/npm/dist/npmMain.js",
    "node_modules/@microsoft/1ds-core-js/dist/ms.core.js",
    "node_modules/@vscode/proxy-agent/out/index.js",
    "node_modules/@xterm/headless/lib-headless/xterm-headless.js",
    "node_modules/vscode-regexpp/index.js",
]


def options(mount_point: str) -> list[str]:
    return [f"--snapshot-blob={mount_point}/{_SNAPSHOT}", *_FLAGS]


@cache
def recipe() -> str:
    """A digest of all that decides what `prepare` makes."""
    sources = [Path(__file__), *sorted(asset("extension/src/node").glob("*.ts"))]
    return sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def prepare(ide: Path, mount_point: str) -> None:
    vscode = ide / VSCODE
    with ThreadPoolExecutor() as beside:
        snapshot = beside.submit(_build_snapshot, ide, mount_point)
        _run(ide / "bin/esbuild", [*_MODULES, *_TO_COMMONJS, "--outdir=.", "--outbase=."], vscode)
        snapshot.result()
    scripts = [(vscode / module).with_suffix(".cjs") for module in _MODULES]
    scripts += [path for pattern in _SCRIPTS for path in vscode.glob(pattern)]
    precompile(ide, ide, mount_point, scripts)


def precompile(ide: Path, folder: Path, mount_point: str, scripts: Iterable[Path]) -> None:
    """Put bytecode beside scripts in `folder`, which sandboxes see at `mount_point`. It fits one snapshot."""
    names = [str(script.relative_to(folder)) for script in scripts]
    _run(
        ide / "bin/node", [*options(str(ide)), "-", mount_point, *names], folder, _bundled(ide, "precompile")
    )


def _build_snapshot(ide: Path, mount_point: str) -> None:
    told = {"ROOT": f"{mount_point}/", "FLAGS": _FLAGS, "VARIABLES": VARIABLES}
    told |= {"REHEARSED": REHEARSED, "RECORDING": RECORDING}
    script = _bundled(ide, "snapshot", *(f"--define:{name}={json.dumps(told[name])}" for name in told))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "snapshot.js").write_text(script, "utf-8")
        arguments = [*_FLAGS, "--no-warnings", "--snapshot-blob=made", "--build-snapshot", "snapshot.js"]
        _run(ide / "bin/node", arguments, Path(folder))
        (ide / _SNAPSHOT).write_bytes(Path(folder, "made").read_bytes())


def _bundled(ide: Path, name: str, *flags: str) -> str:
    arguments = [f"{name}.ts", "--bundle", "--platform=node", *flags]
    return _run(ide / "bin/esbuild", arguments, asset("extension/src/node"))


def _run(program: Path, arguments: list[str], where: Path, given: str = "") -> str:
    # By its name alone and with no variables, so that nothing of this machine gets into what it makes.
    result = subprocess.run(
        [program.name, *arguments],
        executable=program,
        cwd=where,
        env={},
        input=given,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise SetupError(f"{program.name} could not prepare the IDE's scripts: {result.stderr[-600:]}")
    return result.stdout
