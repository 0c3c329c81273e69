"""Keeping the bytecode that Node.js compiles in the rehearsal, whose site never holds a task."""

from pixelide.models.errors import SetupError
from pixelide.runtime import conda, node
from pixelide.runtime.places import building, make_readable
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run
from pixelide.sandbox.transfer import get_files

# Each process writes what it has compiled as it ends, and then takes its number out of `running`.
# One may be killed before that, or start late, so every round signals those that are left.
_END_ALL = """
cd "$0/running" || exit
while [ -n "$(ls)" ]; do
  for pid in $(ls); do kill "$pid" || rm -f "$pid"; done
  sleep 0.05
done
"""


async def start_recording(workspace: Sandbox) -> None:
    """Before the server starts."""
    await run(workspace, ["mkdir", "-p", f"{node.RECORDING}/running", f"{node.RECORDING}/made"], timeout=60)


async def keep_recording(workspace: Sandbox) -> None:
    """This ends the server."""
    ended = await run(workspace, ["sh", "-c", _END_ALL, node.RECORDING], timeout=60)
    if ended.exit_code != 0:
        raise SetupError(f"The rehearsal's server did not end: {ended.stderr[-600:]} Run setup again.")
    made = await get_files(workspace, f"{node.RECORDING}/made")
    with building(conda.rehearsed()) as draft:
        for name, entry in made.items():
            if name.isalnum():
                (draft / name).write_bytes(entry.content)
        make_readable(draft)
