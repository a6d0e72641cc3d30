"""Rows that a study adds to every training fold, and never to a held-out one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from plystack.errors import PlystackError, suggestion
from plystack.learners.rows import Rows

AUGMENTERS: dict[str, Callable[..., Rows]] = {}


@dataclass(frozen=True)
class Augmentation:
    name: str
    options: dict[str, Any]

    def __post_init__(self) -> None:
        if self.name not in AUGMENTERS:
            raise PlystackError(f'model.augment has no method "{self.name}". {suggestion(self.name, AUGMENTERS)}')

    def __call__(self, rows: Rows) -> Rows:
        return AUGMENTERS[self.name](rows, **self.options)
