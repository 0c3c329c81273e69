"""The environment variables that programs in a sandbox start with."""

from pixelide.runtime import conda
from pixelide.runtime.pins import environment
from pixelide.runtime.system import SYSTEM_PATH
from pixelide.sandbox.base import HOME, OWN_PYTHON, SiteSpec

BASIC = {
    "HOME": HOME,
    "USER": "agent",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PATH": SYSTEM_PATH,
}


def of_workspace(spec: SiteSpec) -> dict[str, str]:
    """A toolchain's own PATH goes before the usual one."""
    root = conda.mount_point(spec.toolchain)
    # Some packages' launchers find their files through it.
    own = {"CONDA_PREFIX": root} | environment(spec.toolchain).env
    path = [own["PATH"]] if own.get("PATH") else []
    path.append(f"{root}/bin")
    if spec.grading:
        path.append(f"{conda.mount_point('devtools')}/bin")
    return BASIC | own | {"PATH": ":".join([*path, SYSTEM_PATH]), "PIXELIDE_PYTHON": OWN_PYTHON}
