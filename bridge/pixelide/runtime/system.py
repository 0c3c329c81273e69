"""The packages that come from the operating system."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pixelide.models.errors import SetupError
from pixelide.runtime.pins import pins

# Sandboxes see only these of the host's program folders.
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def program(name: str) -> str | None:
    return shutil.which(name, path=SYSTEM_PATH)


def missing_packages() -> list[str]:
    return [
        package
        for package, proof in pins().system.items()
        if not (any(Path("/").glob(proof[1:])) if proof.startswith("/") else program(proof))
    ]


def remedy(packages: list[str]) -> str:
    advice = f"Run `pixelide setup`, or `sudo apt-get install {' '.join(packages)}`."
    if "chromium" in packages and Path("/snap").is_dir():
        advice += (
            " Ubuntu ships Chromium as a snap, which cannot run inside a sandbox:"
            " install a .deb build that provides /usr/bin/chromium, or use Debian."
        )
    return advice


def require_linux() -> None:
    if sys.platform != "linux":
        raise SetupError("Environments run only on Linux. Use a Debian machine or virtual machine.")


def require_packages() -> None:
    require_linux()
    if missing := missing_packages():
        raise SetupError(f"These system packages are missing: {', '.join(missing)}. {remedy(missing)}")


def install(packages: list[str]) -> None:
    """Install through apt, which shows its own progress. An ordinary user goes through sudo."""
    by_hand = f"These system packages are missing: {', '.join(packages)}."
    if not program("apt-get"):
        raise SetupError(f"{by_hand} There is no apt-get here, so install your distribution's equivalents.")
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    by_hand += f" Have an administrator run `apt-get install {' '.join(packages)}`, then run setup again."
    if as_root and not program("sudo"):
        raise SetupError(by_hand)
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    # A dead third-party source fails the update and does not stop the install.
    subprocess.run([*apt, "update"], stdout=sys.stderr, check=False)
    if subprocess.run(
        [*apt, "install", "-y", "--no-install-recommends", *packages], stdout=sys.stderr
    ).returncode:
        raise SetupError(f"apt-get failed. {by_hand}")
    require_packages()
