"""The pinned npm libraries that are bundled into the extension."""

import json
import os
import ssl
import subprocess
from hashlib import sha256
from pathlib import Path

from pixelide.models.errors import SetupError
from pixelide.runtime import conda
from pixelide.runtime.pins import pins
from pixelide.runtime.places import building, cache_dir, make_readable


def folder() -> Path:
    return cache_dir() / f"npm-{sha256(json.dumps(pins().npm).encode()).hexdigest()[:12]}"


def installed() -> Path:
    """Their node_modules."""
    if not folder().is_dir():
        raise SetupError(
            f"The extension's libraries are not installed in {cache_dir()}. Run `pixelide setup`."
        )
    return folder() / "node_modules"


def install() -> None:
    """With the IDE's own Node.js, so that the machine needs none."""
    programs = conda.installed("ide") / "bin"
    command = [str(programs / "node"), str(programs / "npm"), "install", "--ignore-scripts", "--no-audit"]
    command += ["--no-update-notifier", f"--cache={cache_dir() / 'packages/npm'}"]
    # Node.js does not read the machine's certificates by itself, which fails behind a proxy.
    certificates = {"NODE_EXTRA_CA_CERTS": ssl.get_default_verify_paths().cafile or ""}
    with building(folder()) as draft:
        (draft / "package.json").write_text(json.dumps({"dependencies": pins().npm}), encoding="utf-8")
        result = subprocess.run(
            command, cwd=draft, env=certificates | dict(os.environ), capture_output=True, text=True
        )
        if result.returncode:
            raise SetupError(
                f"npm failed: {result.stderr[-600:]} Check the network, then run `pixelide setup`."
            )
        make_readable(draft)
