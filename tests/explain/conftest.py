from math import comb

import numpy as np
import pytest


@pytest.fixture(scope="session")
def by_definition():
    """Shapley's sum over every coalition, on nothing but `evaluate`."""

    def values(predictor, rows, background):
        matrix, others = predictor.encode(rows), predictor.encode(background)
        count = matrix.shape[1]
        coalitions = np.arange(2**count)[:, None] >> np.arange(count) & 1
        result = np.zeros((*matrix.shape, len(predictor.outputs)))
        for row, found in zip(matrix, result, strict=True):
            mixtures = np.where(coalitions[:, None], row, others).reshape(-1, count)
            if predictor.joint_inputs is not None:
                mixtures = predictor.joint_inputs.nearest_valid(mixtures)
            worth = predictor.evaluate(mixtures).reshape(2**count, len(others), -1).mean(axis=1)
            for coalition, joining in np.argwhere(coalitions == 0):
                gain = worth[coalition + 2**joining] - worth[coalition]
                found[joining] += gain / (count * comb(count - 1, coalitions[coalition].sum()))
        return result

    return values
