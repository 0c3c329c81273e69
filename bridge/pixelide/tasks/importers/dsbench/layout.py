"""Where DSBench keeps things. Its indexes are in git, and its data is in archives on Hugging Face."""

from collections.abc import Mapping
from pathlib import Path

from pixelide.models.errors import TaskError
from pixelide.tasks.archives import unpacked
from pixelide.tasks.sources import find_file, from_git, from_hub

_COMMIT = "ba786096137a5108af11c016ad3f09cdb97beefd"
_REVISION = "1196d6553ec200e1262841efc89cda5954ffe89f"
ORIGIN = f"LiqiangJing/DSBench at {_COMMIT[:12]}, with data.zip of liqiang888/DSBench at {_REVISION[:12]}"


def fetch(part: str, settings: Mapping[str, str]) -> Path:
    patterns = [f"/{part}/data.json", f"/{part}/save_performance.zip"]
    root = from_git("https://github.com/LiqiangJing/DSBench", _COMMIT, patterns)
    download = from_hub("liqiang888/DSBench", _REVISION, [f"{part}/data.zip"])
    link = root / part / "data.zip"
    link.unlink(missing_ok=True)
    link.symlink_to(download / part / "data.zip")
    return root


def find_index(source: Path, part: str) -> Path:
    """`source` is the repository, the part's folder or the index itself."""
    return find_file(source / part if (source / part).is_dir() else source, "data.json")


def find_folder(root: Path, name: str, archive: str) -> Path | None:
    """The folder `name`, at most two folders below `root` or in an archive that lies there."""
    places = (path for depth in ("", "*/", "*/*/") for path in sorted(root.glob(f"{depth}{name}")))
    found = next((path for path in places if path.is_dir() and "__MACOSX" not in path.parts), None)
    if found is None and (root / archive).is_file():
        return find_folder(unpacked(root / archive), name, archive)
    return found


def no_data(index: Path, part: str) -> TaskError:
    return TaskError(
        f"{index.parent} has DSBench's index but not its data. Put {part}/data.zip of the Hugging Face data "
        "set liqiang888/DSBench there, or leave --from out."
    )


def data_files(folder: Path) -> dict[str, Path]:
    """Without links, and what file managers and open workbooks leave behind."""
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
    return {
        name.as_posix(): path
        for name, path in found.items()
        if path.is_file() and not path.is_symlink()
        if not any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    }


def read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").strip()
