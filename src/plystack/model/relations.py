"""What a study may know about its columns: outputs that follow from the targets, inputs valid only together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plystack.errors import PlystackError, quoted, suggestion
from plystack.tables.names import matching_column


@dataclass(frozen=True)
class Rule:
    reads: tuple[str, ...]
    gives: tuple[str, ...]
    compute: Callable[[np.ndarray], np.ndarray]  # rows x reads -> rows x gives
    complaint: str = ""  # for joint inputs: what is wrong with a row that `compute` has to move


DERIVED_OUTPUTS: dict[str, Rule] = {}
JOINT_INPUTS: dict[str, Rule] = {}


@dataclass(frozen=True)
class DerivedOutputs:
    """Outputs computed from the predicted targets, each with its own interval and SHAP values."""

    rule: str
    positions: np.ndarray

    @classmethod
    def of(cls, rule: str, targets: Sequence[str]) -> "DerivedOutputs":
        return cls(rule, _positions(DERIVED_OUTPUTS, "derived_outputs", rule, targets))

    @property
    def names(self) -> tuple[str, ...]:
        return DERIVED_OUTPUTS[self.rule].gives

    def appended(self, values: np.ndarray) -> np.ndarray:
        return np.hstack([values, DERIVED_OUTPUTS[self.rule].compute(values[:, self.positions])])


@dataclass(frozen=True)
class JointInputs:
    """Inputs of which only some combinations exist."""

    rule: str
    positions: np.ndarray

    @classmethod
    def of(cls, rule: str, inputs: Sequence[str]) -> "JointInputs":
        return cls(rule, _positions(JOINT_INPUTS, "joint_inputs", rule, inputs))

    def nearest_valid(self, matrix: np.ndarray) -> np.ndarray:
        moved = matrix.copy()
        moved[:, self.positions] = JOINT_INPUTS[self.rule].compute(matrix[:, self.positions])
        return moved

    def violation(self, matrix: np.ndarray) -> np.ndarray:
        """How far each row is from a valid one, beyond the rounding of printed values; 0 for a valid row."""
        moved = np.abs(self.nearest_valid(matrix) - matrix)[:, self.positions].max(axis=1, initial=0)
        return np.where(moved <= 2e-3, 0, np.nan_to_num(moved, nan=1))

    def require(self, matrix: np.ndarray) -> None:
        invalid = np.flatnonzero(self.violation(matrix))
        if len(invalid):
            rule = JOINT_INPUTS[self.rule]
            raise PlystackError(f"Row {invalid[0] + 1}, columns {quoted(rule.reads)}: {rule.complaint}")


def _positions(rules: Mapping[str, Rule], setting: str, rule: str, columns: Sequence[str]) -> np.ndarray:
    if rule not in rules:
        raise PlystackError(f'model.{setting} has no rule "{rule}". {suggestion(rule, rules)}')
    found = {name: matching_column(name, columns) for name in rules[rule].reads}
    absent = [name for name, match in found.items() if match is None]
    if absent:
        raise PlystackError(f"model.{setting}={rule} needs the columns {quoted(absent)}.")
    return np.array([list(columns).index(match) for match in found.values() if match is not None])
