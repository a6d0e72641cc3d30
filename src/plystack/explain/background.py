"""A few tested rows that stand for all of them."""

import numpy as np

from plystack.model.predictor import Predictor

_CANDIDATES = 1000
_PASSES = 4
_MEAN_WEIGHT = 4.0  # of matching the mean prediction, against matching the spread of the inputs


def summary(predictor: Predictor, count: int) -> np.ndarray:
    """Kernel herding (Chen, Welling and Smola 2010), then exchanges: rows that match the table's inputs and mean."""
    tested = predictor.domain.tested
    if len(tested) <= count:
        return tested
    # Sorted, so that the order of the table's rows does not matter.
    tested = tested[np.lexsort(tested.T)]
    predicted = _standardised(predictor.evaluate(tested))
    kept = np.linspace(0, len(tested) - 1, min(len(tested), max(_CANDIDATES, count))).astype(int)
    inputs, predicted = _standardised(predictor.domain.features(tested))[kept], predicted[kept]
    products = inputs @ inputs.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
    likeness = np.exp(-squared) + products
    wanted = likeness.mean(axis=1)
    likeness += _MEAN_WEIGHT * predicted @ predicted.T

    chosen = np.empty(count, int)
    total = np.zeros(len(kept))
    taken = np.zeros(len(kept), bool)
    for step in range(_PASSES * count):
        place = step % count
        if step >= count:
            total -= likeness[chosen[place]]
            taken[chosen[place]] = False
        cost = likeness.diagonal() / 2 + total - min(step + 1, count) * wanted
        chosen[place] = np.where(taken, np.inf, cost.round(9)).argmin()
        total += likeness[chosen[place]]
        taken[chosen[place]] = True
    return tested[kept[np.sort(chosen)]]


def _standardised(matrix: np.ndarray) -> np.ndarray:
    """Centred, with columns of equal spread and rows of mean squared length 1."""
    finite = np.ma.masked_invalid(matrix)
    return ((finite - finite.mean(axis=0)) / finite.std(axis=0)).filled(0) / np.sqrt(matrix.shape[1])
