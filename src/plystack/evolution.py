"""What DEAP needs, without the global state that it assumes."""

import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from deap import base

_TURN = threading.RLock()


class Loss(base.Fitness):
    weights = (-1.0,)


class Genome(list[float]):
    """Genes from 0 to 1."""

    def __init__(self, genes: Iterable[float]) -> None:
        super().__init__(genes)
        self.fitness = Loss()


@contextmanager
def drawing_from(generator: random.Random) -> Iterator[None]:
    """DEAP draws from the global `random`. Inside this block that is `generator`, and the caller's is kept safe."""
    with _TURN:
        callers = random.getstate()
        random.setstate(generator.getstate())
        try:
            yield
        finally:
            generator.setstate(random.getstate())
            random.setstate(callers)
