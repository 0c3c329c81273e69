"""Score predictions.csv against answers.csv, by the settings given as JSON.

It prints the metric's value, or the fault of the predictions. A fault of the answers is a crash.
"""

import importlib
import json
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

warnings.simplefilter("ignore")
np: Any = importlib.import_module("numpy")
pd: Any = importlib.import_module("pandas")
stats: Any = importlib.import_module("scipy.stats")
metrics: Any = importlib.import_module("sklearn.metrics")

Metric = Callable[[Any, Any], Any]


def smape(true: Any, given: Any) -> Any:
    size = np.abs(true) + np.abs(given)
    return np.mean(2 * np.abs(true - given) / np.where(size == 0, 1, size))


def rmsle(true: Any, given: Any) -> Any:
    return metrics.root_mean_squared_error(np.log1p(true), np.log1p(given))


def gini(true: Any, given: Any) -> Any:
    def area(ranking: Any) -> Any:
        return true[np.argsort(-ranking, kind="stable")].cumsum().sum() / true.sum() - (len(true) + 1) / 2

    return area(given) / area(true)


def kappa_by_value(true: Any, given: Any) -> Any:
    """Ratings are as far apart as their values, and not as their places among those that occur."""
    if (given % 1).any():
        raise ValueError("Ratings must be whole numbers.")
    return 1 - np.mean((true - given) ** 2) / (true.var() + given.var() + (true.mean() - given.mean()) ** 2)


def jaccard(true: str, given: str) -> float:
    one, other = set(true.lower().split()), set(given.lower().split())
    return len(one & other) / len(one | other) if one | other else 1


OF_NUMBERS: dict[str, Metric] = {
    "roc-auc": metrics.roc_auc_score,
    "gini": gini,
    "rmse": metrics.root_mean_squared_error,
    "rmsle": rmsle,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "median-ae": metrics.median_absolute_error,
    "r2": metrics.r2_score,
    "smape": smape,
    "smape-percent": lambda true, given: 100 * smape(true, given),
    "pearson": lambda true, given: stats.pearsonr(true, given)[0],
    "spearman": lambda true, given: stats.spearmanr(true, given)[0],
    "kappa": lambda true, given: metrics.cohen_kappa_score(true, given, weights="quadratic"),
    "kappa-by-value": kappa_by_value,
    "log-loss": metrics.log_loss,
}
OF_LABELS: dict[str, Metric] = {
    "accuracy": metrics.accuracy_score,
    "f1": metrics.f1_score,
    "f1-macro": lambda true, given: metrics.f1_score(true, given, average="macro"),
    "f1-micro": lambda true, given: metrics.f1_score(true, given, average="micro"),
}
OF_TEXTS: dict[str, Metric] = {
    "top-3": lambda true, given: np.mean([t in g.split()[:3] for t, g in zip(true, given, strict=True)]),
    "jaccard": lambda true, given: np.mean(list(map(jaccard, true, given))),
}


def read(path: str, settings: dict[str, Any], rows: int | None = None) -> Any:
    as_text = {"dtype": str, "keep_default_na": False} if settings["metric"] in OF_TEXTS else {}
    table = pd.read_csv(path, nrows=rows, low_memory=False, **as_text)
    return table.rename(columns={old: new for old, new in settings["aliases"].items() if new not in table})


def measure(answers: Any, given: Any, settings: dict[str, Any]) -> float:
    name, columns = settings["metric"], settings["columns"] or list(answers.columns[1:])
    if len(given) != len(answers):
        raise ValueError(f"It must have {len(answers)} rows.")
    if not settings["columns"] and not set(columns) <= set(given) and given.shape == answers.shape:
        given = given.set_axis(answers.columns, axis=1)
    if missing := [column for column in (*columns, *settings["order_by"]) if column not in given]:
        raise ValueError(f"It has no column {missing[0]!r}.")
    true, guessed = (table.sort_values(settings["order_by"])[columns] for table in (answers, given))
    # pandas would leave the empty cells out of a mean, and so reward skipping the hard rows.
    if guessed.isna().any(axis=None):
        raise ValueError("It has empty cells.")
    if name in OF_NUMBERS:
        true, guessed = true.astype(float), guessed.astype(float)
        if not np.isfinite(guessed).all(axis=None):
            raise ValueError("It has infinite values.")
    metric = (OF_NUMBERS | OF_LABELS | OF_TEXTS)[name]
    if name == "log-loss" and len(columns) > 1:
        value = metric(true.to_numpy(), guessed.to_numpy())
    else:
        value = np.mean([metric(true[column].to_numpy(), guessed[column].to_numpy()) for column in columns])
    if not math.isfinite(value):
        raise ValueError(f"Its {name} is not a number.")
    return float(value)


def main() -> None:
    settings = json.loads(sys.argv[1])
    answers = read("answers.csv", settings)
    print("started", flush=True)
    try:
        report: Any = {
            "value": measure(answers, read("predictions.csv", settings, len(answers) + 1), settings)
        }
    except Exception as error:
        measure(answers, answers, settings)
        report = {"fault": str(error)[:500] or type(error).__name__}
    print(json.dumps(report))


main()
