"""Whether this machine can run environments, found out by running one."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from pydantic import BaseModel

from pixelide.env.core import AsyncEnv
from pixelide.models.errors import Error
from pixelide.models.limits import Limits
from pixelide.runtime import conda, system
from pixelide.runtime.pins import pins
from pixelide.runtime.places import cache_dir, pack_dir
from pixelide.sandbox.backends import backend_name, find_backend
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.docker import images
from pixelide.sandbox.docker.engine import engine


class Check(BaseModel, frozen=True):
    name: str
    ok: bool
    detail: str


class Checkup(BaseModel, frozen=True):
    ok: bool
    backend: str
    checks: list[Check]


async def _packages() -> str:
    system.require_packages()
    return ", ".join(pins().system)


async def _runtime() -> str:
    for name in pins().required:
        conda.installed(name)
    present = [name for name in pins().environments if conda.folder(name).is_dir()]
    return f"{', '.join(present)} in {pack_dir() or cache_dir()}"


async def _docker() -> str:
    version = (await asyncio.to_thread(engine)).version
    built = [await asyncio.to_thread(images.installed, role) for role in images.ROLES]
    return f"engine {version}, with {' and '.join(built)}"


async def _sandbox(backend: str) -> str:
    await (await find_backend(backend).start(SiteSpec())).close()
    works = "containers work" if backend == "docker" else "bubblewrap works"
    return works if backend == backend_name(None) else f"{works}; ask for it with --backend {backend}"


async def _limits(backend: str) -> str:
    """One that the host cannot enforce is no failure, since episodes run without it."""
    # Fewer processors than any machine has.
    site = await find_backend(backend).start(SiteSpec(limits=Limits(cpus=0.5)))
    await site.close()
    held = ", ".join(name for name in Limits.model_fields if name not in site.unenforced)
    lacking = f"; NOT enforced on this host: {', '.join(site.unenforced)} (see docs/limits.md)"
    return f"{held or 'none'} enforced{lacking if site.unenforced else ''}"


async def _ide(backend: str) -> str:
    started = time.monotonic()
    async with AsyncEnv("humaneval/0", backend=backend) as env:
        await env.reset()
        return f"started in {time.monotonic() - started:.1f} s"


async def _check(name: str, attempt: Callable[[], Awaitable[str]]) -> Check:
    try:
        return Check(name=name, ok=True, detail=await attempt())
    except Error as error:
        return Check(name=name, ok=False, detail=" ".join(str(error).split()))


async def check_machine(backend: str | None = None) -> Checkup:
    backend = backend_name(backend)
    host = ("Docker", _docker) if backend == "docker" else ("system packages", _packages)
    checks = [await _check(*host), await _check("runtime", _runtime)]
    for name, attempt in (("sandbox", _sandbox), ("limits", _limits), ("IDE", _ide)):
        if all(check.ok for check in checks):
            checks.append(await _check(name, partial(attempt, backend)))
    return Checkup(ok=all(check.ok for check in checks), backend=backend, checks=checks)
