"""The pinned conda-forge environments: the IDE and the toolchains."""

import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

from filelock import AsyncFileLock

from pixelide.models.errors import SetupError
from pixelide.runtime.pins import Patch, environment, pins
from pixelide.runtime.places import building, cache_dir, make_readable

VSCODE = "share/code-server/lib/vscode"
EXTENSION = f"{VSCODE}/extensions/pixelide"


def _label(name: str) -> str:
    return "task" if name.endswith(".toml") else name


def mount_point(name: str) -> str:
    """Where a workspace sees an environment."""
    return f"/opt/pixelide/{_label(name)}"


def folder(name: str) -> Path:
    contents = environment(name).model_dump_json(exclude_defaults=True, exclude={"servers"})
    digest = sha256(contents.encode()).hexdigest()
    return cache_dir() / f"{_label(name)}-{digest[:12]}"


def installed(name: str) -> Path:
    if not folder(name).is_dir():
        command = "pixelide setup" + ("" if name in pins().required else f" --toolchain {name}")
        raise SetupError(f"The {name} runtime is not installed in {cache_dir()}. Run `{command}`.")
    return folder(name)


async def provide(name: str) -> None:
    """Install a toolchain on its first use. Of several that want it at once, one does."""
    if folder(name).is_dir() or name in pins().required:
        return
    cache_dir().mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(cache_dir() / f".{folder(name).name}.lock", run_in_executor=False):
        if not folder(name).is_dir():
            print(f"Installing the toolchain {name} into {folder(name)}", file=sys.stderr)
            await install(name)


async def install(name: str) -> None:
    import rattler

    wanted = environment(name)
    with building(folder(name)) as draft:
        try:
            records = await rattler.solve(
                ["conda-forge"],
                [f"{package} =={version}" for package, version in wanted.pins.items()],
                gateway=rattler.Gateway(cache_dir=cache_dir() / "repodata"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            # With the mount point as its prefix, an environment holds no path of this machine.
            await rattler.install(
                records,
                draft,
                cache_dir=cache_dir() / "packages",
                alternative_target_prefix=mount_point(name),
            )
        except Exception as error:  # rattler's errors share no base class
            raise SetupError(
                f"Could not install the {name} runtime from conda-forge: {error}. "
                "Check the network and the free disk space, then run `pixelide setup` again."
            ) from error
        if wanted.pip:
            _install_from_pypi(wanted.pip, draft)
        for patch in wanted.patches:
            _apply(patch, draft)
        _compile_python(name, draft)
        shutil.rmtree(draft / "conda-meta")  # It names the cache, and with it the user.
        if name == "ide":
            (draft / EXTENSION).mkdir()
        make_readable(draft)


def _install_from_pypi(packages: dict[str, str], root: Path) -> None:
    """For libraries that conda-forge lacks. Their scripts would name this machine's paths, so those go."""
    before = set((root / "bin").iterdir())
    command = [str(root / "bin/python"), "-s", "-m", "pip", "install", "--no-deps", "--no-compile"]
    command.append("--only-binary=:all:")
    command += [f"{package}=={version}" for package, version in packages.items()]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise SetupError(f"pip failed: {result.stderr[-600:]} Check the network, then run `pixelide setup`.")
    for script in set((root / "bin").iterdir()) - before:
        script.unlink()


def _compile_python(name: str, root: Path) -> None:
    """The mount is read-only, so with the stale bytecode that packages bring, each start would recompile."""
    if not (root / "bin/python").exists():
        return
    command = [str(root / "bin/python"), "-I", "-m", "compileall", "-qq", "-f", "-j0", "-x", "/tests?/"]
    command += ["--invalidation-mode=unchecked-hash", "-s", str(root.resolve()), "-p", mount_point(name)]
    libraries = {str(path.resolve()) for path in root.glob("lib/python3.*")}
    # A few files are samples of bad syntax, so the status says nothing.
    subprocess.run([*command, *libraries], capture_output=True, check=False)


def _apply(patch: Patch, root: Path) -> None:
    path = root / patch.file
    source = path.read_bytes()
    if source.count(patch.old.encode()) != 1:
        raise SetupError(f"A patch does not fit {patch.file}. Update it in images/runtime.toml.")
    path.unlink()  # It is a hard link into the package cache.
    path.write_bytes(source.replace(patch.old.encode(), patch.new.encode()))
