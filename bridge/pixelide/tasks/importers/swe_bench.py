"""SWE-bench, and its Multilingual and Multimodal sets."""

from collections.abc import Iterator
from functools import partial

from pixelide.models.errors import TaskError
from pixelide.tasks.family import CODE, MULTIMODAL, Draft, Family, Setting, Skipped, Source
from pixelide.tasks.repositories.drafts import NEEDS, STAND_INS, Groundwork, drafts_of
from pixelide.tasks.repositories.history import ISSUE_FOLDER
from pixelide.tasks.repositories.patches import solution, touched
from pixelide.tasks.repositories.pictures import Downloader
from pixelide.tasks.repositories.records import COMMIT, REPOSITORY, SPLIT, SUBSET, Asset, download, instances

_REQUEST = (
    "Change its code to resolve the issue below. Hidden tests decide, so changes to tests do not count."
)
_IMAGES = Setting(
    "fetch", "`cached` downloads nothing, and uses what an earlier import fetched.", ("fetch", "cached")
)
_MAX_IMAGES = 50


def _add_issue_images(work: Groundwork, downloader: Downloader) -> str:
    """Returns what the instruction says of them."""
    urls = list(dict.fromkeys(work.instance.image_assets.problem_statement))
    saved = {}
    for number, url in enumerate(urls[:_MAX_IMAGES], 1):
        if picture := downloader.picture(url):
            saved[url] = f"{ISSUE_FOLDER}/{number}.{picture[0]}"
            work.files[f"workspace/{saved[url]}"] = picture[1]
    if len(saved) < len(urls):
        work.spec.setdefault("caveats", []).append("It lacks some or all of the issue's images.")
    if not saved:
        return ""
    first, *others = saved.values()
    work.spec |= {"reference_image": first, "open": [*work.spec.get("open", []), *others]}
    return "\n\nThe issue's images are in the workspace:" + "".join(
        f"\n{path} is {url}" for url, path in saved.items()
    )


def _add_test_assets(work: Groundwork, downloader: Downloader) -> None:
    """Binary files, which the patches cannot carry."""
    images = work.instance.image_assets
    for asset in (*images.test_patch, *images.patch):
        if isinstance(asset, Asset) and asset.path:
            local = (work.table.path / "test_assets" / asset.path).resolve()
            is_local = local.is_relative_to(work.table.path) and local.is_file()
            if (content := local if is_local else downloader.get(asset.url)) is None:
                raise TaskError("A file that its tests compare with could not be downloaded.")
            work.files[f"hidden/assets/{asset.path}"] = content


def _finish(downloader: Downloader, work: Groundwork) -> Draft:
    instance = work.instance
    _add_test_assets(work, downloader)
    images = _add_issue_images(work, downloader)
    work.files |= solution(work.tree, work.patch)
    work.files["hidden/tests.json"] = instance.model_dump_json(
        include={"FAIL_TO_PASS", "PASS_TO_PASS"}, indent=1
    )
    grade = {
        "kind": "test-log",
        "fail_only": instance.eval_type == "fail_only",
        "test_files": touched(instance.test_patch),
    }
    return work.draft(_REQUEST + images, grade)


def _drafts(subset: str | None, source: Source) -> Iterator[Draft | Skipped]:
    settings = source.settings
    found = instances(source.path, subset or settings["subset"], settings["split"])
    return drafts_of(found, settings, partial(_finish, Downloader(online=settings.get("images") == "fetch")))


def _family(subset: str | None, category: str, credit: str, /, **settings: Setting) -> Family:
    return Family(
        name=f"swe-bench-{subset}" if subset else "swe-bench",
        category=category,
        licence="MIT; each patch and repository keeps its project's licence",
        credit=credit,
        origin=f"{REPOSITORY} at {COMMIT[:12]}",
        fetch=lambda chosen: download(subset or chosen["subset"], chosen),
        drafts=partial(_drafts, subset),
        settings={**settings, "split": SPLIT, "stand_ins": STAND_INS},
        needs=NEEDS,
    )


FAMILIES = [
    _family(None, CODE, "Jimenez, Yang et al., SWE-bench, 2024; Verified with OpenAI", subset=SUBSET),
    _family("multilingual", CODE, "Khandpur and the SWE-bench team, SWE-bench Multilingual, 2025"),
    _family("multimodal", MULTIMODAL, "Yang, Jimenez et al., SWE-bench Multimodal, 2025", images=_IMAGES),
]
