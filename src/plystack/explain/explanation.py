"""Interventional Shapley values of a Predictor's outputs in its raw inputs."""

from typing import Any

import numpy as np

from plystack.explain.attribution import Attribution
from plystack.explain.background import summary
from plystack.model.predictor import Predictor
from plystack.settings import ExplainSettings

__all__ = ["Attribution", "explain"]


def explain(predictor: Predictor, rows: Any, background: Any = None, workers: int = 1) -> Attribution:
    """`background` is rows, or how many tested rows should stand for the table."""
    matrix = predictor.encode(rows)
    background = ExplainSettings().background if background is None else background
    others = summary(predictor, background) if isinstance(background, int) else predictor.encode(background)
    count = matrix.shape[1]
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(count), (len(others), 2, 1)), axis=2)
    ranks = np.stack([orders, count - 1 - orders], axis=2)
    masks = ranks[..., None, :] < np.arange(count + 1)[:, None]
    values = np.empty((len(matrix), count, len(predictor.outputs)))
    errors = np.empty_like(values)
    for at, row in enumerate(matrix):
        mixed = np.where(masks, row, others[:, None, None, None]).reshape(-1, count)
        if predictor.joint_inputs is not None:
            mixed = predictor.joint_inputs.nearest_valid(mixed)
        steps = np.diff(predictor.evaluate(mixed).reshape(*masks.shape[:-1], -1), axis=3)
        gains = np.take_along_axis(steps, ranks[..., None], axis=3).mean(axis=2)
        values[at] = gains.mean(axis=(0, 1))
        errors[at] = np.sqrt(gains.var(axis=1, ddof=1).mean(axis=0) / (2 * len(others)))
    base = predictor.evaluate(others).mean(axis=0)
    data = predictor.schema.decode(matrix)
    return Attribution(values, base, predictor.evaluate(matrix), data, tuple(data), predictor.outputs, errors)
