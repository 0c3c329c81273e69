"""Getting this machine ready: the runtime, and a backend that works."""

import asyncio
import platform
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pixelide.desk import browser_cache
from pixelide.ide.priming import prime
from pixelide.models.errors import Error, SetupError
from pixelide.runtime import conda, extension, npm, pack, system
from pixelide.runtime.pins import XCB, pins
from pixelide.sandbox.backends import backend_name, find_backend, remember_default
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.docker import images
from pixelide.sandbox.docker.engine import engine

Tell = Callable[[str], None]


def install_environments(names: Sequence[str], tell: Tell) -> None:
    for name in names:
        if not conda.folder(name).is_dir():
            tell(f"Installing the {name} runtime from conda-forge into {conda.folder(name)}")
            asyncio.run(conda.install(name))


def install_runtime(extras: Sequence[str], tell: Tell) -> None:
    """What both backends mount. It needs no root."""
    install_environments([*pins().required, *extras], tell)
    if not npm.folder().is_dir():
        tell(f"Installing the extension's libraries from npm into {npm.folder()}")
        npm.install()
    extension.built()


def install_network(tell: Tell) -> None:
    """What the local backend needs for tasks that ask for a network."""
    if missing := system.missing_packages(pins().network):
        tell(f"Installing system packages: {', '.join(missing)}")
        system.install(missing)


def make_pack(target: Path, environments: Sequence[str], extras: Sequence[str], tell: Tell) -> None:
    install_environments([XCB], tell)
    pack.pack(target, environments, extras, tell)
    if (primed := browser_cache.folder("local")).is_dir():
        shutil.copytree(primed, target / primed.name)
    tell(f"Packed. Copy {target} with tar or `cp -a`, and run its bin/pixelide.")


def _try_local() -> None:
    async def start_one() -> None:
        await (await find_backend("local").start(SiteSpec())).close()

    asyncio.run(start_one())


def _problem(attempt: Callable[[], object]) -> str:
    try:
        attempt()
    except SetupError as error:
        return str(error)
    return ""


def _is_ubuntu() -> bool:
    with suppress(OSError):
        return platform.freedesktop_os_release()["ID"] == "ubuntu"
    return False


def _install_local(tell: Tell) -> None:
    if missing := system.missing_packages():
        if "chromium" in missing and _is_ubuntu():  # Found out before anyone is asked for a password.
            raise SetupError("Ubuntu's Chromium is a snap, which the local backend cannot run.")
        tell(f"Installing system packages: {', '.join(missing)}")
        system.install(missing)
    _try_local()


def _install_docker(base: str | None, tell: Tell) -> None:
    engine()
    install_environments([XCB], tell)
    for role in images.ROLES:
        if base or not images.inspect(images.tag(role)):
            tell(f"Building the image {images.tag(role)} on {base or images.BASE}")
            images.build(role, base or images.BASE)


def install_backend(name: str | None, base: str | None, tell: Tell) -> str:
    """With no name: `local`, failing that Docker. Returns which. The default is left one that works."""
    chosen = _install_chosen(name, base, tell)
    try:
        asyncio.run(prime(chosen, tell))
    except (Error, OSError) as error:
        tell(f"IDEs will start more slowly, because the rehearsal failed: {error}")
    return chosen


def _install_chosen(name: str | None, base: str | None, tell: Tell) -> str:
    if name == "docker":
        _install_docker(base, tell)
        remember_default("docker" if _problem(_try_local) else "local")
        return "docker"
    # Where Docker took over before, apt is not tried again unless `local` is named.
    settled = name is None and backend_name(None) == "docker" and not _problem(engine)
    if problem := _problem(_try_local if settled else lambda: _install_local(tell)):
        if name:
            raise SetupError(problem)
        if no_docker := _problem(engine):
            raise SetupError(f"{problem}\nDocker would serve instead. {no_docker}")
        tell("The local backend cannot work here, so Docker is used.")
        _install_docker(base, tell)
    remember_default(chosen := "docker" if problem else "local")
    return chosen
