"""A rename across a real package, through the IDE. Run with `-m dataset -s` to see the figures."""

import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from pixelide.runtime import conda
from pixelide.sandbox.transfer import get_files
from tests.packages import NAME, VERSION, files_of, large_project
from tests.support import write_task

OLD, NEW = "pairwise", "consecutive_pairs"
# Spelled the same, but other things: a nested function, and a variable that holds the renamed one.
UNRELATED = {
    "networkx/algorithms/tests/test_cycles.py": "def pairwise(iterable):",
    "networkx/algorithms/approximation/tests/test_traveling_salesman.py": f"pairwise = nx.utils.{NEW}",
}


def outcomes(folder):
    """Each test's outcome, on the interpreter that tasks get."""
    command = [conda.installed("python") / "bin/python", "-m", "pytest", "--junitxml=report.xml", NAME]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return {
        (case.get("classname"), case.get("name")): next((child.tag for child in case), "passed")
        for case in ElementTree.parse(folder / "report.xml").iter("testcase")
    }


@pytest.mark.dataset
def test_a_rename_leaves_a_large_package_as_green_as_before(ide, tmp_path):
    files = files_of(large_project())
    lines = sum(content.count(b"\n") for name, content in files.items() if name.endswith(".py"))
    assert lines > 50_000
    driver = ide(files, open=[], mode="assisted")

    started = time.monotonic()
    driver.do({"type": "rename", "path": "networkx/utils/misc.py", "symbol": OLD, "new_name": NEW})
    seconds = time.monotonic() - started

    saved = driver.run(get_files(driver.episode.workspace, "/workspace"))
    assert {name for name, entry in saved.items() if entry.kind != "folder"} == files.keys()
    changed = {name: saved[name].content for name in files if saved[name].content != files[name]}
    assert len(changed) >= 10
    for name, content in changed.items():
        assert content.replace(NEW.encode(), OLD.encode()) == files[name]
    for name, text in UNRELATED.items():
        assert text.encode() in saved[name].content

    versions = {"before": files, "after": files | changed}
    folders = [write_task(tmp_path / name, tree) / "workspace" for name, tree in versions.items()]
    with ThreadPoolExecutor() as pool:
        before, after = pool.map(outcomes, folders)
    assert Counter(before.values())["passed"] > 4000
    assert after == before
    places = sum(content.count(NEW.encode()) for content in changed.values())
    print(f"\n{NAME} {VERSION}, {lines} lines: {places} places in {len(changed)} files, {seconds:.1f} s")
    print(f"before: {Counter(before.values())}\nafter: {Counter(after.values())}")
