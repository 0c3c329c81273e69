"""DSBench's importers, and the `predictions` grader."""

import json
import math
import tomllib
from importlib.resources import files

import pytest

from pixelide import AsyncEnv, GraderError, TaskError
from pixelide.experiments.check import check_tasks
from pixelide.grading.predictions import PredictionsGrader
from pixelide.models.files import Entry
from pixelide.tasks.catalog import find_task, find_tasks
from pixelide.tasks.family import families
from pixelide.tasks.importers.dsbench import modeling
from pixelide.tasks.importing import import_family
from tests.dsbench_samples import table, write_dsbench
from tests.e2e.test_grading import graded
from tests.support import act, bash, shared, write_task


@pytest.fixture
def imported(tmp_path, monkeypatch):
    source = write_dsbench(tmp_path / "source")
    monkeypatch.setattr(modeling, "_PIECE", 150)  # One of the two references is then written in pieces.
    monkeypatch.setattr("pixelide.tasks.archives.cache_dir", lambda: tmp_path / "cache")
    return {part: import_family(families()[f"dsbench-{part}"], source) for part in ("modeling", "analysis")}


def test_a_competition_keeps_its_answers_out_of_the_workspace(imported):
    assert imported["modeling"].skipped == {
        "dont-overfit-ii": "The source lacks data_resplit/dont-overfit-ii."
    }
    task = find_task("dsbench-modeling/bike-sharing-demand")
    assert set(task.workspace) == {"train.csv", "test.csv", "sample_submission.csv", "task.txt", "model.py"}
    assert task.spec.grade == {
        "kind": "predictions",
        "metric": "rmsle",
        "columns": ["count"],
        "baseline": 5,
        "best": 0,
    }


async def test_a_question_comes_without_the_other_questions_and_the_workbook_of_answers(imported):
    assert imported["analysis"].skipped == {"00000901-question4": "The source lacks question4.txt."}
    tasks = find_tasks("dsbench-analysis")
    assert set(tasks[0].workspace) == {"introduction.txt", "question.txt", "Stall.xlsx", "sol.txt"}
    answers = ["B) The second", "£4,200.00", '{"sales": "1,900", "Best month": 3}']
    for task, answer in zip(tasks, answers, strict=True):
        assert (await graded(task.id, {"sol.txt": answer})).score == 1
        assert (await graded(task.id)).score == 0


def test_the_index_alone_is_refused_with_where_to_get_the_data():
    for part in ("modeling", "analysis"):
        with pytest.raises(TaskError, match=f"Put data_{part}/data.zip"):
            import_family(families()[f"dsbench-{part}"], shared("dsbench"))


def test_every_competition_has_a_valid_metric():
    metrics = tomllib.loads(files(modeling.__package__).joinpath("metrics.toml").read_text())
    assert len([PredictionsGrader(**keys, baseline=0, best=1) for keys in metrics.values()]) == 74
    lines = shared("dsbench/data_modeling/data.json").read_text().splitlines()
    assert {json.loads(line)["name"] for line in lines if line.strip()} <= metrics.keys()


def predictions_task(folder, metric, true, ends=(1, 0), columns='["y"]'):
    grade = f'kind = "predictions"\nmetric = "{metric}"\ncolumns = {columns}\n'
    grade += f"baseline = {ends[0]}\nbest = {ends[1]}"
    return write_task(folder, hidden={"answers.csv": column(true)}, grade=grade, extra='toolchain = "data"')


def column(values):
    return table("id,y", enumerate(values))


async def test_a_link_to_the_answers_or_a_huge_file_is_not_scored(tmp_path):
    task = predictions_task(tmp_path, "rmse", [1, 2])
    for entry in (Entry(b"answers.csv", "link"), Entry(b"0" * 2**21)):
        grade = await graded(task, {"submission.csv": entry})
        assert (grade.score, grade.metrics["completed"]) == (0, 0)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("metric", "true", "given", "value"),
    [
        ("rmsle", [0, 0], [math.e - 1, 0], math.sqrt(0.5)),
        ("smape-percent", [0, 1], [0, 3], 50),
        ("gini", [0, 1, 0, 1], [0.1, 0.9, 0.5, 0.3], 0.5),
        ("kappa-by-value", [3, 4, 8], [3, 8, 8], 1 - 16 / 36),
        ("top-3", ["a", "b"], ["c d a", "a c d b"], 0.5),
        ("jaccard", ["so good", "NA"], ["Good", "na"], 0.75),
        ("accuracy", [True, False], [1, 1], 0.5),
    ],
)
async def test_a_metric_has_its_value_and_the_gap_is_capped(tmp_path, metric, true, given, value):
    task = predictions_task(tmp_path, metric, true, ends=(0, 0.625))
    grade = await graded(task, {"submission.csv": "\ufeff" + column(given).replace("\n", "\r\n")})
    assert grade.metrics == pytest.approx({"completed": 1, "gap": value / 0.625, metric: value})
    assert grade.score == pytest.approx(min(1, value / 0.625))


@pytest.mark.heavy
@pytest.mark.parametrize(
    "submission",
    [
        column([1, "", ""]),
        column([1, -5, -5]),
        column([1]),
        column([1, 2, 3, 4]),
        "id\n0\n1\n2\n",
        "",
        "\0\xff",
    ],
)
async def test_skipped_rows_and_malformed_tables_score_nothing(tmp_path, submission):
    changes = {
        "submission.csv": submission,
        "answers.csv": submission,
        "pandas.py": "print('{\"value\": 0}')",
    }
    grade = await graded(predictions_task(tmp_path, "rmsle", [1, 2, 3]), changes)
    assert (grade.score, grade.metrics["completed"]) == (0, 0)


@pytest.mark.heavy
async def test_answers_that_cannot_be_scored_are_an_error(tmp_path):
    with pytest.raises(GraderError, match="'z'"):
        await graded(predictions_task(tmp_path, "rmse", [1], columns='["z"]'), {"submission.csv": "z\n1\n"})


TRAIN = """python -c '
import pandas as pd, pypdf
from sklearn.tree import DecisionTreeRegressor
train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
test["count"] = DecisionTreeRegressor().fit(train[["temp"]], train["count"]).predict(test[["temp"]])
test[["datetime", "count"]].to_csv("submission.csv", index=False)'"""
ADD_UP = (
    """python -c 'import pandas; print(pandas.read_excel("Stall.xlsx", header=None)[0].sum())' > sol.txt"""
)


@pytest.mark.heavy
async def test_our_instances_pass_the_check_and_can_be_solved_with_the_toolchain(imported):
    checked = await check_tasks([*find_tasks("dsbench-modeling"), *find_tasks("dsbench-analysis")])
    assert [each.problems for each in checked] == [[]] * 5
    assert sorted(each.steps for each in checked) == [2, 2, 2, 2, 5]
    for task, command in (("modeling/bike-sharing-demand", TRAIN), ("analysis/00000901-question2", ADD_UP)):
        async with AsyncEnv(f"dsbench-{task}", mode="text") as env:
            await env.reset(seed=0)
            outcome = await env.step([bash(command, timeout=120), act("finish")])
            assert outcome.info.grade.score > 0.95
