"""`setup` and `doctor`."""

import asyncio
from typing import Annotated

import typer

from pixelide.cli.common import Json, report, tell
from pixelide.models.errors import UsageError, unknown


def setup(
    toolchains: Annotated[
        list[str] | None, typer.Option("--toolchain", help="Install this toolchain now, not on first use.")
    ] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", help="Also install this agent's own environment.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Install what environments need. After this, everything works offline."""
    from pixelide.runtime import conda, extension, npm, system
    from pixelide.runtime.pins import pins

    for name in toolchains or ():
        if name not in pins().languages:
            raise UsageError(unknown("toolchain", name, pins().languages))
    for name in agents or ():
        if name not in pins().agents:
            problem = unknown("agent to set up", name, pins().agents)
            raise UsageError(f"{problem} The other agents need only pip install '.[agents]'.")
    system.require_linux()
    if missing := system.missing_packages():
        tell(f"Installing system packages: {', '.join(missing)}")
        system.install(missing)
    for name in [*pins().required, *(toolchains or ()), *(agents or ())]:
        if not conda.folder(name).is_dir():
            tell(f"Installing the {name} runtime from conda-forge into {conda.folder(name)}")
            asyncio.run(conda.install(name))
    if not npm.folder().is_dir():
        tell(f"Installing the extension's libraries from npm into {npm.folder()}")
        npm.install()
    extension.built()
    doctor(as_json)


def doctor(as_json: Json = False) -> None:
    """Check this machine, and name what is missing and the remedy."""
    from pixelide.env.checkup import check_machine

    checkup = asyncio.run(check_machine())
    lines = [f"{'ok  ' if check.ok else 'FAIL'}  {check.name}: {check.detail}" for check in checkup.checks]
    report(checkup, [*lines, "Ready." if checkup.ok else "Not ready."], as_json=as_json)
    if not checkup.ok:
        raise typer.Exit(1)
