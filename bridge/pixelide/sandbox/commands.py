"""Running a program to its end in any sandbox."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pixelide.sandbox.base import Sandbox


@dataclass(frozen=True)
class Completed:
    """`exit_code` is None where the program was killed for its time or its output."""

    exit_code: int | None
    stdout: bytes
    stderr: str


async def run(
    sandbox: Sandbox,
    argv: Sequence[str],
    *,
    timeout: float,
    cwd: str = "/",
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    max_stdout: int = 2**24,
) -> Completed:
    process = await sandbox.spawn(argv, cwd=cwd, env=env)
    process.stdin.write(stdin)
    process.stdin.write_eof()
    stdout = bytearray()

    async def collect() -> None:
        while chunk := await process.stdout.read(2**20):
            stdout.extend(chunk)
            if len(stdout) > max_stdout:
                await process.kill()
                return

    collecting = asyncio.create_task(collect())
    exit_code = None
    try:
        exit_code = await asyncio.wait_for(process.wait(), timeout)
        # A background child may hold the pipe open for ever, but the program's own output is in it by now.
        await asyncio.wait([collecting], timeout=1)
    except TimeoutError:
        pass
    finally:
        await process.kill()
        await collecting
    return Completed(exit_code if len(stdout) <= max_stdout else None, bytes(stdout), process.stderr)


async def run_script(
    sandbox: Sandbox, script: str, *, timeout: float, cwd: str, env: Mapping[str, str] | None = None
) -> Completed:
    """Run Bash text. All its output goes to `stderr`, of which only the end is kept."""
    return await run(sandbox, ["bash", "-c", f"exec >&2\n{script}"], timeout=timeout, cwd=cwd, env=env)
