"""Building our two images, and fetching a task's."""

import sys
import tarfile
from hashlib import sha256
from io import BytesIO
from typing import Any, Literal

from pixelide.models.errors import SetupError, TaskError
from pixelide.runtime.pins import pins
from pixelide.runtime.places import asset
from pixelide.sandbox.docker.engine import asking

Role = Literal["workspace", "desk"]
ROLES: tuple[Role, ...] = ("workspace", "desk")
BASE = "debian:bookworm-slim"
_NOT_FOR_THE_DESK = ("bubblewrap", "util-linux", "mount", "git")


def _context(role: Role) -> dict[str, bytes]:
    root = asset("images")
    folders = ["etc", "desk-etc"] if role == "desk" else ["etc"]
    paths = sorted(path for folder in folders for path in (root / folder).rglob("*") if path.is_file())
    files = {str(path.relative_to(root)): path.read_bytes() for path in paths}
    return files | {"Dockerfile": (root / f"{role}.Dockerfile").read_bytes()}


def _arguments(role: Role) -> dict[str, str]:
    packages = [package for package in pins().system if package not in _NOT_FOR_THE_DESK]
    return {"PACKAGES": " ".join(packages)} if role == "desk" else {}


def tag(role: Role) -> str:
    """It changes with whatever goes into the image, other than the base."""
    return f"pixelide-{role}:{sha256(ascii([_context(role), _arguments(role)]).encode()).hexdigest()[:12]}"


def inspect(name: str) -> Any:
    """What the engine knows of an image, or None if it does not have it."""
    from docker.errors import APIError, NotFound

    with asking(f"look up the image {name}") as api:
        try:
            return api.inspect_image(name)
        except APIError as error:
            # The pull then says what is wrong with such a name.
            if isinstance(error, NotFound) or "invalid reference" in str(error.explanation):
                return None
            raise


def installed(role: Role) -> str:
    if inspect(name := tag(role)) is None:
        raise SetupError(f"The image {name} is not built. Run `pixelide setup --backend docker`.")
    return name


def build(role: Role, base: str = BASE) -> None:
    context = BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, content in _context(role).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, BytesIO(content))
    context.seek(0)
    remedy = f"Check the network, and that the base ({base}) is an image of Debian 12 or later."
    with asking(f"build the {role} image", remedy, SetupError) as api:
        # The host's network reaches its package mirror even where the engine has no bridge.
        events = api.build(
            fileobj=context,
            custom_context=True,
            tag=tag(role),
            buildargs={"BASE": base, **_arguments(role)},
            network_mode="host",
            forcerm=True,
            decode=True,
        )
        _follow(events)


def provide(name: str) -> Any:
    """Fetch a task's image on its first use."""
    if found := inspect(name):
        return found
    print(f"Pulling the image {name}", file=sys.stderr)
    remedy = "Check its name and the network, or bring it with `docker load`."
    with asking(f"pull the image {name}", remedy, TaskError) as api:
        _follow(api.pull(name, stream=True, decode=True))
        return api.inspect_image(name)


def _follow(events: Any) -> None:
    """The engine reports a failure as the last event of a stream."""
    from docker.errors import DockerException

    output = ""
    for event in events:
        output = (output + event.get("stream", ""))[-600:]
        if "error" in event:
            raise DockerException(output + event["error"])
