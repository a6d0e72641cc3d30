"""The epoxy paper: its classifiers by its own protocol, and at a temperature that they never saw."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

from papers_runs import Runs, Section, markdown

from plystack.report.skill import ClassSkill
from plystack.training.result import Result
from plystack.validation.metrics import ClassCounts, confusion_matrix
from plystack.workflows.progress import say

# The lowest recall of any class in the paper's Tables 2 to 13.
PAPER = {
    "gaussian_nb": 0.5037,
    "multinomial_nb": 0.5347,
    "logistic": 0.8369,
    "sgd": 0.6821,
    "ridge": 0.6100,
    "svm": 0.9189,
    "knn": 0.8792,
    "xgboost": 0.9751,
    "catboost": 0.9801,
    "extra_trees": 0.9718,
    "hist_gradient_boosting": 0.9760,
    "mlp": 0.9917,
}
PAPERS_ROWS = "study=epoxy-interpolated"


def classifiers(runs: Runs) -> Iterator[Section]:
    honest = runs.train("epoxy-new-temperature", "epoxy", "study=epoxy")
    grid = runs.train("epoxy-grid", "epoxy-interpolated", PAPERS_ROWS, "tuner=grid", "tuner.budget=null")
    tested = grid.assessment.member_scores | {"stack": grid.assessment.scores}
    rows = [
        [name, f"{PAPER[name]:.4f}" if name in PAPER else "", *_scores(tested[name]), _accuracy(honest, name)]
        for name in (*PAPER, "stack")
    ]
    header = ["Model", "Lowest recall, paper", "Lowest recall", "Accuracy", "Accuracy at a new temperature (90% CI)"]
    yield Section("epoxy", markdown(header, rows))

    words = PAPERS_ROWS, "model=epoxy-mlp", "tuner=hyperband", "tuner.budget=12"
    network = runs.train("epoxy-hyperband", "epoxy-interpolated", *words)
    yield Section("epoxy-hyperband", _per_class(network))
    if find_spec("torch") is None:
        say("PyTorch is not installed, so the table of the paper's own network stays as it is.")
    else:
        network = runs.train("epoxy-network", "epoxy-interpolated", PAPERS_ROWS, "model=epoxy-network", "model.folds=2")
        yield Section("epoxy-network", _per_class(network))


def _scores(scores: dict[str, dict[str, float]]) -> list[str]:
    return [f"{scores['Filler'][key]:.4f}" for key in ("lowest_recall", "accuracy")]


def _accuracy(result: Result, name: str) -> str:
    held = result.assessment.held_out
    own = replace(held, predicted=held.members.get(name, held.predicted))
    accuracy = ClassSkill.of(own, result.dataset.grouping.codes).accuracy
    return f"{accuracy.value:.2f} ({accuracy.low:.2f} to {accuracy.high:.2f})"


def _per_class(result: Result) -> str:
    """As the paper's Table 13."""
    held = result.assessment.held_out
    counts = ClassCounts.of(confusion_matrix(held.truth, held.predicted))
    rates = counts.rates().values()
    rows = [
        [name, counts.tp[at], counts.tn[at], counts.fp[at], counts.fn[at], *(f"{rate[at]:.4f}" for rate in rates)]
        for at, name in enumerate(sorted(result.dataset.targets["Filler"].unique()))
    ]
    return markdown(
        ["Class", "TP", "TN", "FP", "FN", "Accuracy", "Recall", "Specificity", "Precision", "F1", "G-mean"], rows
    )
