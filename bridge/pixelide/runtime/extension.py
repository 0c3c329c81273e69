"""The extension, bundled from its TypeScript source by the runtime's own esbuild."""

import shutil
import subprocess
from functools import cache
from hashlib import sha256
from pathlib import Path

from pixelide.models.errors import SetupError
from pixelide.models.messages import VERSION
from pixelide.runtime import conda
from pixelide.runtime.places import asset, building, cache_dir, make_readable

_HALVES = {
    # `ws` comes from VS Code's own node_modules, two folders up from a built-in extension.
    "host": ["--platform=node", "--external:vscode", "--external:ws"],
    "probe": ["--platform=browser"],
}


@cache
def _source_digest() -> str:
    # protocol.ts is generated for type checks alone, so an installed package may lack it.
    scripts = (path for path in asset("extension/src").rglob("*.ts") if path.name != "protocol.ts")
    sources = [asset("extension/package.json"), *sorted(scripts)]
    return sha256(b"".join([str(VERSION).encode(), *map(Path.read_bytes, sources)])).hexdigest()[:12]


def built() -> Path:
    """The folder with package.json, host.js and probe.js. Building takes milliseconds and no network."""
    target = cache_dir() / f"extension-{_source_digest()}"
    if target.is_dir():
        return target
    esbuild = conda.installed("ide") / "bin/esbuild"
    with building(target) as draft:
        shutil.copyfile(asset("extension/package.json"), draft / "package.json")
        for half, flags in _HALVES.items():
            command = [str(esbuild), f"{half}/main.ts", "--bundle", f"--outfile={draft / half}.js", *flags]
            command.append(f"--define:PROTOCOL_VERSION={VERSION}")
            result = subprocess.run(command, cwd=asset("extension/src"), capture_output=True, text=True)
            if result.returncode:
                raise SetupError(f"The extension did not build: {result.stderr}")
        make_readable(draft)
    return target
