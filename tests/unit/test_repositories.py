"""The importers of repository benchmarks, and the parts of their graders that need no sandbox."""

import gzip
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

import pixelide
from pixelide.grading.repository.protected import sift
from pixelide.models.files import Entry
from pixelide.tasks.catalog import find_task, find_tasks
from pixelide.tasks.repositories import pictures
from pixelide.tasks.repositories.history import tree_at
from pixelide.tasks.repositories.patches import patched, touched
from pixelide.tasks.repositories.scripts import test_command as command_of
from tests.repositories import imports, repository, swe_record, write_lines, write_res_q
from tests.support import shared


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return swe_record(tmp_path_factory.mktemp("record"))


def ids(family):
    return [task.folder.name for task in find_tasks(family)]


def test_a_task_names_its_image_hides_its_tests_and_is_refused_before_anything_starts(record, tmp_path):
    imports("swe-bench", write_lines(tmp_path / "any.jsonl", [record]))
    task = find_task("swe-bench/our__sums-1")
    assert (task.spec.image, task.spec.work_root, task.workspace) == ("example/sums:latest", "/testbed", {})
    assert "double(4) is 4." in task.spec.instruction
    assert "MARK_71" not in task.spec.instruction
    assert task.hidden["eval.sh"].content.decode() == record["eval_script"]
    with pytest.raises(pixelide.Error, match="example/sums:latest"):
        pixelide.Env(task.id, mode="text")


def test_sets_and_splits_are_told_by_their_paths_and_overlap_once(record, tmp_path):
    def named(name, **changes):
        return {**record, "instance_id": name, **changes}

    (tmp_path / "data/SWE-bench_Verified").mkdir(parents=True)
    table = pyarrow.Table.from_pylist([named("both", image_assets=None)])
    parquet.write_table(table, tmp_path / "data/SWE-bench_Verified/test-00000-of-00001.parquet")
    write_lines(
        tmp_path / "data/SWE-bench/test.jsonl",
        [
            named("both", eval_script=record["eval_script"].replace("\n: ", "\necho ")),
            named("old", eval_script=None),
        ],
    )
    write_lines(
        tmp_path / "data/SWE-bench/train.jsonl", [named("untested", FAIL_TO_PASS="[]"), named("trained")]
    )
    write_lines(tmp_path / "data/SWE-bench_Multilingual/test.jsonl", [named("java")])
    (tmp_path / "data/Lite.Dev.jsonl.gz").write_bytes(
        gzip.compress(f"\ufeff{json.dumps(named('dev'))}\r\n\r\n".encode())
    )

    skipped = imports("swe-bench", tmp_path).skipped
    assert {task.folder.name: task.spec.split for task in find_tasks("swe-bench")} == {
        "both": "test",
        "dev": "dev",
        "trained": "train",
    }
    assert "swebench 5" in skipped["old"]
    assert "no test" in skipped["untested"]
    imports("swe-bench", tmp_path, subset="Verified")
    imports("swe-bench-multilingual", tmp_path)
    assert (ids("swe-bench"), ids("swe-bench-multilingual")) == (["both"], ["java"])
    with pytest.raises(pixelide.Error, match="lite set's test split"):
        imports("swe-bench", tmp_path, subset="lite", split="test")


def test_a_task_repository_is_read_with_its_assets_and_without_deprecated_tasks(record, tmp_path):
    parts = {"gold.patch": "patch", "test.patch": "test_patch", "eval.sh": "eval_script"}
    files = {
        name: record[key] for name, key in {**parts, "problem_statement.md": "problem_statement"}.items()
    }
    files |= {"tests.json": '{"FAIL_TO_PASS": ["a"]}', "test_assets/a.png": "picture"}
    about = {key: record[key] for key in ("repo", "image", "log_parser", "eval_type")}
    about |= {"datasets": ["SWE-bench/SWE-bench_Multimodal"], "image_assets": {"patch": [{"path": "a.png"}]}}
    for split in ("dev", "deprecated"):
        (tmp_path / "tasks" / split / "test_assets").mkdir(parents=True)
        for name, text in {
            **files,
            "task.yaml": json.dumps({**about, "instance_id": split, "split": split}),
        }.items():
            (tmp_path / "tasks" / split / name).write_text(text)
    imports("swe-bench-multimodal", tmp_path, images="cached")
    (task,) = find_tasks("swe-bench-multimodal")
    assert (task.spec.split, task.hidden["assets/a.png"].content) == ("dev", b"picture")


def test_the_samples_import_and_swt_scripts_run_whichever_tests_they_are_given():
    counts = {"swe-bench": 34, "swe-bench-multilingual": 43, "swt-bench": 30}
    assert {name: imports(name, shared(name), stand_ins="no").tasks for name in counts} == counts
    assert (
        imports("swe-bench-multimodal", shared("swe-bench-multimodal"), stand_ins="no", images="cached").tasks
        >= 13
    )
    for task in find_tasks("swt-bench"):
        script = task.hidden["eval.sh"].content.decode()
        assert "git apply" not in script
        assert command_of(script).endswith(('-rA "$@"', '--verbose "$@"', '--parallel 1 "$@"', '-- "$@"'))


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "cache_dir", lambda: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Image.new("RGB", (8, 8), "red").save(tmp_path / "shot", "PNG")
    (tmp_path / "page").write_text("<html>")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_issue_images_are_fetched_from_public_addresses_or_else_there_is_a_caveat(
    record, served, tmp_path, monkeypatch
):
    assert pictures.Downloader(online=True).get(f"{served}/shot") is None
    assert pictures.Downloader(online=True).get((tmp_path / "shot").as_uri()) is None
    monkeypatch.setattr(pictures, "_is_public", lambda host: True)
    shot, page, gone = (f"{served}/{name}" for name in ("shot", "page", "gone"))
    assets = {
        "whole": {"problem_statement": [shot], "test_patch": [{"path": "tests/a.png", "url": shot}]},
        "partial": json.dumps({"problem_statement": [page, gone, shot]}),
        "ungradable": {"test_patch": [{"path": "tests/a.png", "url": gone}]},
    }
    rows = [{**record, "instance_id": name, "image_assets": images} for name, images in assets.items()]
    assert list(imports("swe-bench-multimodal", write_lines(tmp_path / "test.jsonl", rows)).skipped) == [
        "ungradable"
    ]
    part, whole = find_tasks("swe-bench-multimodal")
    assert (whole.spec.reference_image, whole.spec.caveats) == ("issue-images/1.png", [])
    assert whole.hidden["assets/tests/a.png"].content == (tmp_path / "shot").read_bytes()
    assert (part.spec.reference_image, len(part.spec.caveats)) == ("issue-images/3.png", 1)


def test_res_q_records_that_make_no_sound_task_are_skipped_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setattr("pixelide.tasks.sources.cache_dir", lambda: tmp_path / "cache")
    good, *_ = json.loads((write_res_q(tmp_path) / "dataset.json").read_text())
    faults = {
        "successful exit": {"test_script": "pass"},
        "requirements": {"requirements_txt": "-e ."},
        "does not apply": {"solution_patch": good["solution_patch"].replace("return n", "return m")},
        "Could not get": {"repo_url": "gone"},
        "no Python": {"testbed_environment": "node18"},
    }
    rows = [good, *({**good, "id": reason, **fault} for reason, fault in faults.items())]
    result = imports("res-q", write_lines(tmp_path / "dataset.json", rows))
    assert result.tasks == 1
    assert [reason for reason in faults if reason in result.skipped[reason]] == list(faults)


def test_patches_name_odd_files_and_never_write_through_a_link(tmp_path):
    names = ["a b/c d.py", "é.py", 'q"uote.py']
    _, _, patch = repository(tmp_path / "one", {"x": "x"}, dict.fromkeys(names, "new\n"))
    assert sorted(touched(patch)) == sorted(names)
    (tmp_path / "two").mkdir()
    (tmp_path / "two/a b").symlink_to(tmp_path / "one")
    tree = tree_at(tmp_path / "two")
    assert tree == {"a b": Entry(bytes(tmp_path / "one"), "link")}
    with pytest.raises(pixelide.Error, match="link"):
        patched(tree, patch)


def test_only_what_the_tests_rest_on_is_left_out():
    start = dict.fromkeys(["src", "lib", "lib/types.py", "tests/old.py"], Entry())
    counted = [
        "django/test/client.py",
        "lib/types.py",
        "src/json.js",
        "src/io/a.go",
        "src/app/json.py",
        "setup.cfg",
    ]
    aside = [
        "tests/new.py",
        "a/tests/b.py",
        "src/pytest/__init__.py",
        "json.py",
        "json",
        "bin/test",
        "tox.ini",
    ]
    aside += ["node_modules", ".mocharc.yml", "src/sitecustomize.py", "a/b.spec.js", "a", "tox.ini/x"]
    changes = dict.fromkeys(counted + aside, Entry())
    assert (
        list(sift(changes, start, needed=["setup.cfg", "a/b.spec.js"], tests=["a/b.spec.js"])[0]) == counted
    )
    tests = dict.fromkeys(["tests/old.py", "tests/new.py"], Entry())
    assert list(sift(tests, start, needed=[], new_tests=True)[0]) == ["tests/new.py"]
