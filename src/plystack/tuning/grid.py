"""Grid search."""

import math
import random

from plystack.settings import TunerSettings
from plystack.tuning.space import Params, Proposals, Space, grid_values


def propose(space: Space, tuner: TunerSettings, seed: int) -> Proposals:
    """Every point once, shuffled: a budget then samples the whole grid, and a good rival turns up early."""
    axes = {name: grid_values(dimension, tuner.grid_points) for name, dimension in space.items()}
    size = math.prod(map(len, axes.values()))
    numbers = random.Random(seed).sample(range(size), min(size, tuner.budget or size))
    yield [_point(axes, number) for number in numbers]


def _point(axes: dict[str, list[object]], number: int) -> Params:
    point = {}
    for name, values in axes.items():
        number, position = divmod(number, len(values))
        point[name] = values[position]
    return point
