"""Describes the region that the tests cover."""

from dataclasses import replace

import numpy as np

from plystack.learners.encoding import fit_features
from plystack.model.domain import Domain
from plystack.settings import Encoding
from plystack.tables.schema import Schema
from plystack.tuning.split import Split

_KEPT_ROWS = 2000
_MARGIN = 0.2


def fit_domain(split: Split, schema: Schema, row_numbers: np.ndarray) -> tuple[Domain, np.ndarray]:
    """The domain, and each training row's distance to the tests outside its own fold."""
    count = len(schema.inputs)
    rows = replace(split.rows, inputs=np.ascontiguousarray(split.rows.inputs[:, :count]))
    rows = replace(rows, columns=rows.columns[:count])
    kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:_KEPT_ROWS])
    low, high = np.array([_limits(column.low, column.high, column.categories is None) for column in schema.inputs]).T
    domain = Domain(
        tested=rows.inputs[kept],
        measured=schema.in_units(rows.targets[kept]),
        row_numbers=row_numbers[kept],
        features=fit_features(rows, Encoding(log_inputs=True)),
        low=low,
        high=high,
        gaps_seen=np.array([column.has_gaps for column in schema.inputs]),
        reach=np.inf,
    )
    distance = np.empty(len(rows))
    for fold in split.numbers:
        others = domain.tested[split.folds[kept] != fold]
        held = split.folds == fold
        distance[held] = replace(domain, tested=others if len(others) else domain.tested).distance(rows.inputs[held])
    return replace(domain, reach=1.2 * float(np.quantile(distance, 0.97))), distance


def _limits(low: float, high: float, is_number: bool) -> tuple[float, float]:
    if not is_number:
        return low, high
    margin = _MARGIN * (high - low)
    return (max(low - margin, low / 2) if low >= 0 else low - margin), high + margin
