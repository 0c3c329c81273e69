"""`setup` and `doctor`."""

import asyncio

import typer

from pixelide.cli.common import Json, report, tell


def setup(as_json: Json = False) -> None:
    """Install what environments need. After this, everything works offline."""
    from pixelide.runtime import conda, extension, system
    from pixelide.runtime.pins import pins

    system.require_linux()
    if missing := system.missing_packages():
        tell(f"Installing system packages: {', '.join(missing)}")
        system.install(missing)
    for name in pins().environments:
        if not conda.folder(name).is_dir():
            tell(f"Installing the {name} runtime from conda-forge into {conda.folder(name)}")
            asyncio.run(conda.install(name))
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
