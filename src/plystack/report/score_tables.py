"""An assessment's scores, member by member."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from plystack.report.content import Listing
from plystack.report.wording import metric_name, score
from plystack.training.result import BASELINE, Assessment
from plystack.validation.metrics import Scores

_TARGETS_IN_FULL = 3
_FIRST_METRICS = ("r2", "mse", "mape")
_ON_TRAINING_ROWS = ("r2", "rmse", "mae", "mse", "accuracy", "f1", "log_loss")
_OF_RATIOS = ("mape", "within_5_percent")


def contenders(stack: Scores, members: Mapping[str, Scores]) -> list[tuple[str, Scores]]:
    """The stack, its members, and last the trivial baseline."""
    others = [(name, scores) for name, scores in members.items() if name != BASELINE]
    return [("Stack", stack), *others, ("Trivial baseline", members.get(BASELINE, {}))]


def metrics_in(scores: Iterable[Mapping[str, float]], log: bool) -> list[str]:
    """Ratios of logarithms mean nothing, so a log target goes without them."""
    return [
        metric for metric in dict.fromkeys(name for one in scores for name in one) if not (log and metric in _OF_RATIOS)
    ]


def score_tables(assessment: Assessment, log: bool, aside: bool = False) -> Iterator[Listing]:
    """A table for each target where they are few, else one for each metric."""
    held = contenders(assessment.scores, assessment.member_scores)
    training = contenders(assessment.training_scores, assessment.member_training_scores)
    scale = ", of log10 values" * log
    if len(assessment.scores) <= _TARGETS_IN_FULL:
        for target, scores in assessment.scores.items():
            metrics = metrics_in([scores], log)
            own = [metric for metric in metrics if metric in _ON_TRAINING_ROWS]
            rows = [
                [name, *_cells(of, target, metrics), *_cells(dict(training).get(name, {}), target, own)]
                for name, of in held
                if target in of
            ]
            spans = [("", 1), ("Held-out rows", len(metrics)), *[("Training rows", len(own))] * bool(own)]
            header = ["", *map(metric_name, metrics + own)]
            caption = f"{target}{scale}, by {assessment.description}."
            yield Listing(caption, header, rows, spans, first_stands_out=True, aside=aside)
        return
    metrics = metrics_in(assessment.scores.values(), log)
    for metric in [name for name in _FIRST_METRICS if name in metrics] + [
        name for name in metrics if name not in _FIRST_METRICS
    ]:
        caption = f"{metric_name(metric)}{scale} on held-out rows, by {assessment.description}."
        yield _by_target(caption, held, metric, aside or metric != metrics[0])
    for metric in (metric for metric in metrics if metric in _ON_TRAINING_ROWS):
        yield _by_target(f"{metric_name(metric)}{scale} on training rows.", training, metric, True)


def _by_target(caption: str, compared: Sequence[tuple[str, Scores]], metric: str, aside: bool) -> Listing:
    compared = [(name, of) for name, of in compared if any(metric in scores for scores in of.values())]
    targets = dict.fromkeys(target for _, of in compared for target, scores in of.items() if metric in scores)
    rows = [[target, *(_cells(of, target, [metric])[0] for _, of in compared)] for target in targets]
    return Listing(caption, ["", *(name for name, _ in compared)], rows, aside=aside)


def _cells(scores: Scores, target: str, metrics: Sequence[str]) -> list[str]:
    return [score(metric, scores.get(target, {}).get(metric)) for metric in metrics]
