"""A model's columns: the one place where real names become array positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from plystack.errors import PlystackError, quoted, suggestion
from plystack.settings import DerivedInput
from plystack.tables.expression import Expression
from plystack.tables.names import folded, label_text, matching_column
from plystack.task import Task

UNSEEN = -1.0  # the code of a label that training never saw


@dataclass(frozen=True)
class Input:
    """One input as training saw it. A category's values are codes: positions in `categories`."""

    name: str
    categories: tuple[str, ...] | None
    low: float
    high: float
    typical: float
    whole: bool
    has_gaps: bool

    @classmethod
    def of(cls, name: str, column: pd.Series) -> "Input":
        known = column.dropna()
        has_gaps = len(known) < len(column)
        if not pd.api.types.is_numeric_dtype(column):
            counts = known.value_counts().sort_index()
            typical = float(counts.argmax()) if len(counts) else np.nan
            return cls(name, tuple(counts.index), 0.0, len(counts) - 1.0, typical, True, has_gaps)
        values = known.to_numpy(float) if len(known) else np.zeros(1)
        low, typical, high = map(float, np.quantile(values, [0, 0.5, 1], method="nearest"))
        return cls(name, None, low, high, typical, bool((values == values.round()).all()), has_gaps)

    @cached_property
    def _codes(self) -> dict[str, float]:
        labels = list(enumerate(self.categories or ()))
        return {folded(label): float(code) for code, label in labels} | {label: float(code) for code, label in labels}

    def encode(self, value: Any, row: int) -> float:
        if isinstance(value, str):
            if not value.strip():
                return np.nan
        elif not isinstance(value, (Real, np.bool_)) and not pd.api.types.is_scalar(value):
            raise self._refusal(value, row, "a single value")
        elif pd.isna(value):
            return np.nan
        if self.categories is not None:
            text = label_text(value)
            return self._codes.get(text, self._codes.get(folded(text), UNSEEN))
        try:
            number = float(value)
        except (ValueError, TypeError, OverflowError):
            number = np.nan
        if not abs(number) < np.inf or (isinstance(value, bool) and not self._is_switch):
            raise self._refusal(value, row, "a finite number")
        return number

    def encode_column(self, column: pd.Series) -> np.ndarray:
        if self.categories is None and column.dtype.kind in "fiu":
            return column.to_numpy(float, na_value=np.nan)
        try:
            positions, distinct = pd.factorize(column, use_na_sentinel=False)
        except TypeError:  # a list or the like in a cell, which `encode` will name
            positions, distinct = np.arange(len(column)), column
        first_rows = np.unique(positions, return_index=True)[1]
        return np.array([self.encode(value, row) for value, row in zip(distinct, first_rows, strict=True)])[positions]

    def decode(self, values: np.ndarray) -> np.ndarray:
        if self.categories is None:
            return values
        return np.array([*self.categories, None], object)[np.nan_to_num(values, nan=UNSEEN).astype(int)]

    @property
    def _is_switch(self) -> bool:
        return self.whole and self.low >= 0 and self.high <= 1

    def _refusal(self, value: Any, row: int, wanted: str) -> PlystackError:
        return PlystackError(f'Row {row + 1}, column "{self.name}": {str(value)[:80]!r} is not {wanted}.')


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Input, ...]
    targets: tuple[str, ...]
    task: Task
    classes: tuple[str, ...] = ()
    derived: tuple[DerivedInput, ...] = ()
    log_target: bool = False

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @cached_property
    def numbers(self) -> list[str]:
        return [column.name for column in self.inputs if column.categories is None]

    @cached_property
    def categories(self) -> list[str]:
        return [column.name for column in self.inputs if column.categories is not None]

    @cached_property
    def formulas(self) -> list[Expression]:
        return [Expression.parse(derived.formula, self.numbers) for derived in self.derived]

    def encode(self, rows: Any) -> np.ndarray:
        """A DataFrame, mappings or an array as a float matrix, one column for each input. Gaps are NaN."""
        if isinstance(rows, pd.Series):
            rows = rows.to_dict()
        if isinstance(rows, Mapping):
            rows = pd.DataFrame(rows) if rows and all(np.ndim(value) == 1 for value in rows.values()) else [rows]
        if isinstance(rows, pd.DataFrame):
            matrix = self._from_frame(rows)
        elif isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows):
            matrix = self._from_mappings(rows)
        else:
            matrix = self._from_array(rows if isinstance(rows, np.ndarray) else np.array(rows, object))
        if np.isinf(matrix).any():
            row, position = np.argwhere(np.isinf(matrix))[0]
            self.inputs[position].encode(matrix[row, position], row)
        return np.ascontiguousarray(matrix)

    def decode(self, matrix: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({column.name: column.decode(matrix[:, at]) for at, column in enumerate(self.inputs)})

    def with_derived(self, matrix: np.ndarray) -> np.ndarray:
        """The matrix that members see: the inputs, then the derived inputs."""
        if not self.derived:
            return matrix
        values = dict(zip(self.names, matrix.T, strict=True))
        derived = [np.broadcast_to(formula.evaluate(values), len(matrix)) for formula in self.formulas]
        return np.column_stack([matrix, *derived])

    def encode_targets(self, targets: pd.DataFrame) -> np.ndarray:
        """Targets on the scale that the model is fitted and scored on; classes as one-hot columns."""
        if self.task == "classification":
            return (targets.iloc[:, 0].to_numpy(object)[:, None] == np.array(self.classes, object)).astype(float)
        values = targets[list(self.targets)].to_numpy(float)
        return np.log10(values) if self.log_target else values

    def in_units(self, values: np.ndarray) -> np.ndarray:
        return 10 ** np.minimum(values, 300) if self.log_target else values

    def _from_frame(self, frame: pd.DataFrame) -> np.ndarray:
        if frame.columns.tolist() != self.names:
            given = [str(name) for name in frame.columns]
            frame = frame.iloc[:, [given.index(name) for name in self._matched(given, "The table")]]
        if not self.categories and (matrix := frame.to_numpy()).dtype.kind in "fiu":
            return matrix.astype(float)
        return np.column_stack([column.encode_column(frame.iloc[:, at]) for at, column in enumerate(self.inputs)])

    def _from_mappings(self, rows: Sequence[Mapping[str, Any]]) -> np.ndarray:
        matrix = np.empty((len(rows), len(self.inputs)))
        for at, row in enumerate(rows):
            exact = all(name in row for name in self.names)
            row = row if exact else {str(key): value for key, value in row.items()}
            keys = self.names if exact else self._matched(list(row), f"Row {at + 1}")
            matrix[at] = [column.encode(row[key], at) for column, key in zip(self.inputs, keys, strict=True)]
        return matrix

    def _from_array(self, array: np.ndarray) -> np.ndarray:
        if array.ndim != 2 or array.shape[1] != len(self.inputs):
            raise PlystackError(
                f"Expected rows of {len(self.inputs)} inputs ({quoted(self.names)}); got the shape {array.shape}."
            )
        if array.dtype.kind in "fiu" and not self.categories:
            return array.astype(float)
        return self._from_frame(pd.DataFrame(array, columns=self.names))

    def _matched(self, given: list[str], place: str) -> list[str]:
        found = {name: matching_column(name, given) for name in self.names}
        absent = [name for name, match in found.items() if match is None]
        if absent:
            unused = [name for name in given if name not in found.values()]
            hint = suggestion(absent[0], unused)
            raise PlystackError(
                f"{place} lacks {quoted(absent)}, which the model needs."
                + (f" {hint}" if hint.startswith("Did") else "")
            )
        twice = [name for name in found.values() if name is not None and given.count(name) > 1]
        if twice:
            raise PlystackError(f"{place} has more than one column {quoted(twice)}. Keep one.")
        return [match for match in found.values() if match is not None]
