"""The pinned conda-forge environments: the IDE, the toolchains and agents that need their own."""

import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

from pixelide.models.errors import SetupError
from pixelide.runtime.pins import Patch, pins
from pixelide.runtime.places import building, cache_dir, make_readable

VSCODE = "share/code-server/lib/vscode"
EXTENSION = f"{VSCODE}/extensions/pixelide"


def mount_point(name: str) -> str:
    """Where a workspace sees an environment."""
    return f"/opt/pixelide/{name}"


def folder(name: str) -> Path:
    contents = pins().environments[name].model_dump_json(exclude_defaults=True, exclude={"servers"})
    digest = sha256(contents.encode()).hexdigest()
    return cache_dir() / f"{name}-{digest[:12]}"


def installed(name: str) -> Path:
    if not folder(name).is_dir():
        flag = "--agent" if name in pins().agents else "--toolchain"
        command = "pixelide setup" + ("" if name in pins().required else f" {flag} {name}")
        raise SetupError(f"The {name} runtime is not installed in {cache_dir()}. Run `{command}`.")
    return folder(name)


async def install(name: str) -> None:
    import rattler

    environment = pins().environments[name]
    with building(folder(name)) as draft:
        try:
            records = await rattler.solve(
                ["conda-forge"],
                [f"{package} =={version}" for package, version in environment.pins.items()],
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
        if environment.pip:
            _install_from_pypi(environment.pip, draft)
        for patch in environment.patches:
            _apply(patch, draft)
        _compile_python(name, draft)
        shutil.rmtree(draft / "conda-meta")  # It names the cache, and with it the user.
        if name == "ide":
            (draft / EXTENSION).mkdir()
        make_readable(draft)


def _install_from_pypi(packages: dict[str, str], root: Path) -> None:
    """For libraries that conda-forge lacks. Their scripts would name this machine's paths, so those go."""
    before = set((root / "bin").iterdir())
    command = [str(root / "bin/python"), "-I", "-m", "pip", "install", "--no-deps", "--no-compile"]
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
