"""Whether this machine can run environments, found out by running one."""

import time
from collections.abc import Awaitable, Callable

from pydantic import BaseModel

from pixelide.env.core import AsyncEnv
from pixelide.models.errors import Error
from pixelide.runtime import conda, system
from pixelide.runtime.pins import pins
from pixelide.runtime.places import cache_dir
from pixelide.sandbox.backends import find_backend
from pixelide.sandbox.base import SiteSpec


class Check(BaseModel, frozen=True):
    name: str
    ok: bool
    detail: str


class Checkup(BaseModel, frozen=True):
    ok: bool
    checks: list[Check]


async def _packages() -> str:
    system.require_packages()
    return ", ".join(pins().system)


async def _runtime() -> str:
    for name in pins().required:
        conda.installed(name)
    present = [name for name in pins().environments if conda.folder(name).is_dir()]
    return f"{', '.join(present)} in {cache_dir()}"


async def _sandbox() -> str:
    await (await find_backend(None).start(SiteSpec())).close()
    return "bubblewrap works"


async def _ide() -> str:
    started = time.monotonic()
    async with AsyncEnv("humaneval/0") as env:
        await env.reset()
        return f"started in {time.monotonic() - started:.1f} s"


async def _check(name: str, attempt: Callable[[], Awaitable[str]]) -> Check:
    try:
        return Check(name=name, ok=True, detail=await attempt())
    except Error as error:
        return Check(name=name, ok=False, detail=" ".join(str(error).split()))


async def check_machine() -> Checkup:
    checks = [await _check("system packages", _packages), await _check("runtime", _runtime)]
    for name, attempt in (("sandbox", _sandbox), ("IDE", _ide)):
        if all(check.ok for check in checks):
            checks.append(await _check(name, attempt))
    return Checkup(ok=all(check.ok for check in checks), checks=checks)
