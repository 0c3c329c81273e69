"""Importing, templates and splits, on small families of the tests' own."""

import json
import sys

import pytest

from pixelide import TaskError, UsageError
from pixelide.tasks import catalog
from pixelide.tasks.catalog import find_task, find_tasks
from pixelide.tasks.family import families
from pixelide.tasks.importing import import_family
from pixelide.tasks.paper_lite import import_paper_lite
from tests.support import write_task

PACKAGE = """
from pydantic import BaseModel
from pixelide.families import Draft, Family, Skipped, find_file, records

class Row(BaseModel):
    id: str
    split: str = "test"
    file: str = "workspace/a.txt"

def drafts(source):
    for row in records(find_file(source.path, "rows.json*"), Row):
        spec = {"instruction": "Do it.", "split": row.split, "grade": {"kind": "command", "command": "true"}}
        files = {row.file: row.id, "workspace/big": source.path / "big"}
        yield Skipped(row.id, "It is remote.") if row.id == "far" else Draft(row.id, spec, files)

MINE = Family(name="mine", licence="MIT", credit="The tests", origin="rows.jsonl", drafts=drafts)
"""


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Imports rows through a family that another package offers."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_family.py").write_text(PACKAGE)
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
        "[pixelide.families]\nmine = my_family:MINE\n"
    )
    (source := tmp_path / "source").mkdir()
    (source / "big").write_text("shared")
    families.cache_clear()

    def run(rows, **settings):
        text = rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows))
        (source / "Rows.jsonl").write_bytes(text.encode())
        return import_family(families()["mine"], source, settings)

    yield run
    families.cache_clear()
    del sys.modules["my_family"]


def ids(name):
    return [task.id for task in find_tasks(name)]


def test_a_users_importer_gives_ordinary_tasks_that_share_their_large_files(imported):
    with pytest.raises(TaskError, match="tasks import mine"):
        find_tasks("mine")
    result = imported([{"id": "A10"}, {"id": "A9"}, {"id": "far"}, {"id": "out", "file": "../../escaped"}])
    assert (result.tasks, list(result.skipped)) == (2, ["far", "out"])
    assert ids("mine") == ["mine/A9", "mine/A10"]
    task = find_task("MINE/a9")
    assert (task.family, task.workspace["a.txt"].content) == ("mine", b"A9")
    assert (task.folder / "workspace/big").stat().st_nlink == 2
    assert not list(task.folder.parents[2].rglob("escaped"))
    with pytest.raises(TaskError, match="It is remote"):
        find_task("mine/far")


@pytest.mark.parametrize("text", ['\ufeff{"id": "a"}\r\n\r\n{"id": "b"}\r\n', '[{"id": "a"},\n {"id": "b"}]'])
def test_records_read_alike_however_they_were_saved(imported, text):
    imported(text)
    assert ids("mine") == ["mine/a", "mine/b"]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ('{"id": "b"}\n{"id": ', "Cannot read"),
        ([{"id": "b"}, {"name": "c"}], "record 2: 'id' is missing"),
        ([{"id": "b"}, {"id": "B"}], "twice"),
        ([{"id": "../b"}], "no name for a folder"),
        ([{"id": "far"}], "gave no mine task"),
    ],
)
def test_a_failed_import_names_the_cause_and_keeps_the_earlier_one(imported, rows, said):
    imported([{"id": "a"}])
    with pytest.raises(TaskError, match=said):
        imported(rows)
    with pytest.raises(UsageError, match="no settings"):
        imported([{"id": "b"}], subset="lite")
    assert ids("mine") == ["mine/a"]


def test_lite_is_a_fixed_draw_of_test_tasks_and_train_holds_none_of_them(imported):
    rows = [{"id": str(n), "split": "test" if n < 50 else "train"} for n in range(60)]
    imported(rows)
    lite = ids("lite/mine")
    imported(rows[::-1])
    assert ids("lite/mine") == lite
    assert len(lite) == 20
    assert set(lite) < set(ids("all/mine"))
    assert ids("train/mine") == [f"mine/{n}" for n in range(50, 60)]
    assert ids("lite/humaneval")[:3] == ["humaneval/26", "humaneval/40", "humaneval/48"]
    with pytest.raises(TaskError, match="has a task in train"):
        find_tasks("train/humaneval")


def test_paper_lite_is_the_authors_list_and_says_what_it_lacks(imported, tmp_path, caplog):
    with pytest.raises(TaskError, match="tasks import paper-lite"):
        find_tasks("paper-lite")
    listed = {
        "humaneval": [{"task_id": f"HumanEval/{n}"} for n in (7, 3, 999)],
        "resq": [{"id": "a1"}],
        "vscode": [{"id": 1}],
    }
    (tmp_path / "pwp_lite.json").write_text(json.dumps(listed))
    assert import_paper_lite(tmp_path).not_covered == ["vscode"]
    assert ids("paper-lite") == ["humaneval/3", "humaneval/7"]
    assert "1 of the 3 humaneval tasks" in caplog.text
    assert "res-q" in caplog.text


@pytest.fixture
def template(tmp_path):
    files = {"{{ name }}.py.jinja": "N = {{ n }}\n", "plain.txt": "{{ kept }}"}
    extra = 'generator = "vary.jinja"\nhint = "See {{ name }}."'
    folder = write_task(tmp_path / "own/varied", files, open=["{{ name }}.py"], extra=extra)
    (folder / "vary.jinja").write_text("{% set name = pick(['a', 'b', 'c']) %}{% set n = number(1, 10**9) %}")
    return folder


def test_a_template_gives_one_instance_for_each_seed(template):
    task = find_task(template)
    instances = [task.at(seed) for seed in range(20)]
    contents = [each.workspace[each.spec.open[0]].content for each in instances]
    assert len(set(contents)) == 20
    assert {each.instruction(hint=True) for each in instances} == {f"Do it.\n\nSee {name}." for name in "abc"}
    assert {each.workspace["plain.txt"].content for each in instances} == {b"{{ kept }}"}
    assert {each.hash for each in instances} == {task.hash}
    assert find_task(f"{template}@7").at(0).workspace == instances[7].workspace


def test_a_generator_saved_another_way_gives_the_same_instances(template):
    generator = template / "vary.jinja"
    text = generator.read_text().replace("%}", "%}\n")
    generator.write_text(text)
    clean = find_task(template).at(5).workspace
    generator.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    assert find_task(template).at(5).workspace == clean


@pytest.mark.parametrize(
    ("generator", "said"),
    [
        ("{% set n = 1 %}", "'name' is undefined"),
        ("{% set name = %}", "line 1"),
        ("{% set name = pick.__globals__ %}", "unsafe"),
        ("{% set name = '../../x' %}{% set n = 1 %}", "not inside the workspace"),
    ],
)
def test_a_broken_template_is_named(template, generator, said):
    (template / "vary.jinja").write_text(generator)
    with pytest.raises(TaskError, match=said):
        find_task(template)


def test_train_uses_seeds_of_our_templates_that_lite_does_not(template, monkeypatch):
    monkeypatch.setattr(catalog, "own_families", lambda: {"own": template.parent})
    assert ids("lite/own") == ["own/varied@0"]
    assert len(set(ids("train/own")) - {"own/varied@0"}) == 20


def test_train_leaves_out_seeds_that_draw_the_instance_of_lite(template, monkeypatch):
    monkeypatch.setattr(catalog, "own_families", lambda: {"own": template.parent})
    (template / "vary.jinja").write_text("{% set name = 'a' %}{% set n = number(1, 2) %}")
    [lite], train = find_tasks("lite/own"), find_tasks("train/own")
    assert 0 < len(train) < 20
    assert all(each.workspace != lite.workspace for each in train)
