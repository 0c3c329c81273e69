"""What a local sandbox sees of the host, as bubblewrap arguments."""

import site
from pathlib import Path

from pixelide.runtime import conda, extension
from pixelide.runtime.places import asset
from pixelide.sandbox.base import HOME, SiteSpec

# /usr/local and /usr/src are left out: people keep their own things there.
_SYSTEM = [f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib64", "libexec", "include", "share")]
_SYSTEM += ["/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
_SYSTEM += ["/etc/fonts", "/var/cache/fontconfig"]


def system() -> list[str]:
    """The operating system's programs, read-only."""
    arguments = []
    for path in map(Path, _SYSTEM):
        if path.is_symlink():
            arguments += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            arguments += ["--ro-bind", str(path), str(path)]
    return arguments


def hide_own_packages() -> list[str]:
    """Packages installed beside pixelide hold solutions (human-eval does), so no workspace may see them."""
    folders = (Path(folder).resolve() for folder in site.getsitepackages())
    exposed = {folder for folder in folders if folder.is_dir() and any(map(folder.is_relative_to, _SYSTEM))}
    return [argument for folder in sorted(exposed) for argument in ("--tmpfs", str(folder))]


def runtime(spec: SiteSpec) -> list[str]:
    """The toolchain and, if asked for, the IDE with the extension built in."""
    arguments = ["--ro-bind", str(conda.installed(spec.toolchain)), conda.mount_point(spec.toolchain)]
    if spec.ide:
        arguments += ["--ro-bind", str(conda.installed("ide")), conda.mount_point("ide")]
        arguments += ["--ro-bind", str(extension.built()), f"{conda.mount_point('ide')}/{conda.EXTENSION}"]
    return arguments


def scratch() -> list[str]:
    """What every sandbox has to itself. It lives in memory, so nothing is left when the owner dies."""
    return ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp", "--tmpfs", HOME]


def etc_files(*folders: str) -> dict[str, bytes]:
    """Our own /etc, from folders under images/."""
    roots = [asset(f"images/{folder}") for folder in folders]
    return {
        f"/etc/{path.relative_to(root)}": path.read_bytes()
        for root in roots
        for path in root.rglob("*")
        if path.is_file()
    }
