"""What `plystack train` says at the end."""

import shlex
import sys
from collections.abc import Iterator

import numpy as np

from plystack.cli.outcome import Outcome, aligned
from plystack.errors import StoreUnreachable
from plystack.training.result import BASELINE, Result
from plystack.workflows.job import Finished

_METRICS = {
    "regression": {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "coverage": "in 90% interval"},
    "classification": {"accuracy": "accuracy", "f1": "F1", "g_mean": "G-mean", "log_loss": "log loss"},
}
_TARGETS_IN_FULL = 3


def summary(finished: Finished) -> Outcome:
    result, published, path = finished.result, finished.published, finished.folder.path
    dataset = result.dataset
    data = {
        "name": result.name,
        "version": None,
        "run_id": None,
        "out": path.resolve(),
        "task": dataset.task,
        "rows": len(dataset.inputs),
        "groups": dataset.grouping.count,
        "inputs": list(dataset.inputs.columns),
        "assessment": result.assessment.description,
        "scores": result.assessment.scores,
        "random_split_scores": result.random_split and result.random_split.scores,
        "member_scores": result.assessment.member_scores,
        "unconstrained_scores": result.unconstrained,
        "left_out": {member.name: member.failure for member in result.members if member.failure},
        "drivers": finished.drivers,
        "findings": dataset.findings,
        "synthetic": result.settings.data.synthetic,
        "cut_short": result.cut_short,
    }
    lines = [*_scores(result), *_remarks(finished), f"Report: {finished.folder.report / 'report.html'}"]
    lines.append(f"Result: {path} (the model holds rows of your table: share it as you would the table)")
    if isinstance(published, StoreUnreachable):
        message = f"{published} The result is safe; finish with: plystack publish {shlex.quote(str(path))}"
        print(message, file=sys.stderr)
        return Outcome(data | {"error": message}, "\n".join(lines), published.exit_status)
    name = shlex.quote(result.name)
    lines += [f'Registered as "{result.name}", version {published.version}.', f"Next: plystack promote {name}"]
    return Outcome(data | {"version": published.version, "run_id": published.run_id}, "\n".join(lines))


def _scores(result: Result) -> Iterator[str]:
    dataset, held = result.dataset, result.assessment
    kind = "synthetic rows" if result.settings.data.synthetic else "rows"
    yield f"\n{len(dataset.inputs)} {kind} in {dataset.grouping.count} groups. Held-out scores, by {held.description}."
    metrics = _METRICS[dataset.task]
    scale = " (log10)" if result.settings.data.log_target else ""
    compared = {"stack": held.scores} | {f"  {name}": of for name, of in held.member_scores.items() if name != BASELINE}
    compared["trivial baseline"] = held.member_scores[BASELINE]
    if result.unconstrained is not None:
        compared["stack without the constraints"] = result.unconstrained
    if result.random_split is not None:
        compared["stack on a random split, as papers score"] = result.random_split.scores
    if len(held.scores) <= _TARGETS_IN_FULL:
        for target in held.scores:
            rows = [[name, *map(of[target].get, metrics)] for name, of in compared.items() if target in of]
            yield f"\n{target}{scale}\n" + aligned([["", *metrics.values()], *rows])
    else:
        rows = [[target + scale, *map(of.get, metrics)] for target, of in held.scores.items()]
        yield "\n" + aligned([["", *metrics.values()], *rows])
        means = [[name, np.mean([one["r2"] for one in of.values()])] for name, of in compared.items() if of]
        yield "\n" + aligned([["", "mean R²"], *means])
    yield ""


def _remarks(finished: Finished) -> Iterator[str]:
    result = finished.result
    for name, failure in {member.name: member.failure for member in result.members if member.failure}.items():
        yield f"Left out {name}: {failure}"
    if result.cut_short:
        yield "The time limit cut this run short, so another run may differ."
    for output, effects in list(finished.drivers.items())[:_TARGETS_IN_FULL]:
        largest = ", ".join(f"{name} (±{effect:.3g})" for name, effect in list(effects.items())[:3])
        yield f"What drives {output}: {largest}"
