"""Parallel work: through joblib, one level deep, one thread a worker."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """`work(item)` for each item, in order. -1 workers means one for each core."""
    from joblib import Parallel, delayed

    if workers == 1 or len(items) < 2:
        return map(work, items)
    return Parallel(workers, return_as="generator", batch_size=1)(delayed(work)(item) for item in items)
