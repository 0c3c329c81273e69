"""Installing .vsix files, with VS Code's own installer."""

from collections.abc import Mapping

from pixelide.ide.server import COMMAND
from pixelide.models.errors import TaskError
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run

_INSTALL = """
folder=$(mktemp -d) && trap 'rm -r "$folder"' EXIT && cat >"$folder/extension.vsix" &&
"$@" --install-extension "$folder/extension.vsix" --do-not-include-pack-dependencies >&2
"""


async def install_extensions(workspace: Sandbox, packages: Mapping[str, bytes]) -> None:
    for name, content in packages.items():
        result = await run(workspace, ["sh", "-c", _INSTALL, "sh", *COMMAND], stdin=content, timeout=300)
        if result.exit_code != 0:
            said = [line for line in result.stderr.splitlines() if "rror" in line or "nable" in line]
            cause = said[0] if said else result.stderr[-300:]
            raise TaskError(f"VS Code could not install {name}: {cause[:300]} Check that it is a .vsix file.")
