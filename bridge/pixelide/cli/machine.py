"""`setup` and `doctor`."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

import typer

from pixelide.cli.common import Json, report
from pixelide.cli.printing import tell
from pixelide.models.errors import UsageError, unknown


def setup(
    toolchains: Annotated[
        list[str] | None, typer.Option("--toolchain", help="Install this toolchain now, not on first use.")
    ] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", help="Also install this agent's own environment.")
    ] = None,
    backend: Annotated[
        str | None, typer.Option(help="local or docker. By default local, or docker where local cannot work.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="IMAGE", help="Build Docker's images anew, on this Debian image.")
    ] = None,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", help="Install the toolchains of these tasks now.")
    ] = None,
    network: Annotated[
        bool, typer.Option("--network", help="Also install what local tasks with a network need.")
    ] = False,
    pack: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Then copy it all here, for use on another machine.")
    ] = None,
    extras: Annotated[
        list[str] | None,
        typer.Option("--extra", help="Put this extra of pixelide in the pack, such as litellm."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Install what environments need. After this, everything works offline."""
    from pixelide.runtime import system
    from pixelide.runtime.pins import pins
    from pixelide.sandbox.backends import backend_name

    for name in toolchains or ():
        if name not in pins().languages:
            raise UsageError(unknown("toolchain", name, pins().languages))
    for name in agents or ():
        if name not in pins().agents:
            problem = unknown("agent to set up", name, pins().agents)
            raise UsageError(f"{problem} The other agents need only pip install '.[agents]'.")
    named = backend or os.environ.get("PIXELIDE_BACKEND")
    named = backend_name(named) if named else None
    if base is not None and (named == "local" or not base.strip()):
        raise UsageError("--base names the image that the Docker backend builds on, such as debian:12.")
    if extras and not pack:
        raise UsageError("--extra goes with --pack. For this machine, use pip install 'pixelide[EXTRA]'.")
    if pack and (named == "docker" or base):
        raise UsageError("A pack is for the local backend. Add --backend local, and leave out --base.")
    system.require_linux()
    from pixelide.env.installing import install_backend, install_network, install_runtime, make_pack
    from pixelide.runtime.pack import check_request
    from pixelide.tasks.catalog import find_tasks

    if pack:
        check_request(pack, extras or ())
    of_tasks = (task.toolchain for pattern in tasks or () for task in find_tasks(pattern))
    environments = list(dict.fromkeys([*(toolchains or ()), *(agents or ()), *of_tasks]))
    install_runtime(environments, tell)
    chosen = install_backend("local" if pack else named or ("docker" if base else None), base, tell)
    if network and chosen == "local":
        install_network(tell)
    if pack:
        make_pack(pack, environments, extras or (), tell)
    doctor(chosen, as_json)


def doctor(
    backend: Annotated[str | None, typer.Option(help="local or docker. By default, setup's choice.")] = None,
    as_json: Json = False,
) -> None:
    """Check this machine, and name what is missing and the remedy."""
    from pixelide.env.checkup import check_machine

    checkup = asyncio.run(check_machine(backend))
    lines = [f"{'ok  ' if check.ok else 'FAIL'}  {check.name}: {check.detail}" for check in checkup.checks]
    report(checkup, [*lines, "Ready." if checkup.ok else "Not ready."], as_json=as_json)
    if not checkup.ok:
        raise typer.Exit(1)
