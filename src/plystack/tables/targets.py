"""What is to be predicted, and whether that is a number or a class."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plystack.errors import PlystackError, quoted
from plystack.settings import DataSettings
from plystack.tables.dataset import Finding
from plystack.tables.table import Table
from plystack.task import Task

_MOST_CODES = 10


@dataclass(frozen=True)
class Targets:
    frame: pd.DataFrame
    task: Task
    findings: tuple[Finding, ...] = ()


def read_targets(table: Table, names: list[str], data: DataSettings) -> Targets:
    """The targets of a table in which every row has one."""
    as_labels = data.task == "classification" or any(name in map(table.find, data.categories) for name in names)
    if len(names) == 1 and data.task != "regression" and (as_labels or table.columns[names[0]].kind == "category"):
        return _classes(table, names[0], table.labels(names[0]), data)
    table.require(names)
    frame = table.typed(names, [])
    if len(names) > 1 and data.task != "regression" and _is_one_hot(frame.to_numpy()):
        name, classes = _class_names(names, table)
        labels = pd.Series(np.array(classes)[frame.fillna(0).to_numpy().argmax(axis=1)], dtype="str")
        message = f'{quoted(names)} are one class stored as columns of 0 and 1. It is predicted as "{name}".'
        return _classes(table, name, labels, data, Finding("task", message, tuple(names)))
    if as_labels:
        raise PlystackError(f"A classifier has one target, and {quoted(names)} are not one class stored as 0 and 1.")
    findings = []
    for name, values in frame.items():
        levels = np.unique(values.dropna())
        _check_varies(table, str(name), len(levels))
        if data.task is None and len(levels) <= min(_MOST_CODES, values.count() / 3) and (levels % 1 == 0).all():
            shown = f'"{name}" holds only {", ".join(f"{level:g}" for level in levels)}'
            if len(names) == 1 and not data.log_target and _are_codes(levels):
                message = f"{shown}, taken as classes. If they are amounts, give --task regression."
                return _classes(table, str(name), table.labels(str(name)), data, Finding("task", message, (str(name),)))
            message = f"{shown}, taken as amounts. If they are classes, give it alone with --task classification."
            findings.append(Finding("task", message, (str(name),)))
        if data.log_target and levels[0] <= 0:
            row = table.row_numbers[np.argmax(values <= 0)]
            raise PlystackError(
                f'{table.source}, row {row}, column "{name}": {values[values <= 0].iloc[0]:g} has no logarithm. '
                f"Keep the positive rows (--where '`{name}` > 0'), or do without --log-target."
            )
    return Targets(frame, "regression", tuple(findings))


def one_hot_siblings(table: Table, target: str) -> list[str]:
    """The columns beside a target of 0 and 1 that hold the other classes, and so give it away."""
    names = list(table.cells)

    def is_flag(name: str) -> bool:
        column = table.columns[name]
        return column.kind == "number" and bool(column.values.fillna(0).isin((0, 1)).all() and column.values.any())

    if not is_flag(target):
        return []
    start = end = place = names.index(target)
    while start > 0 and is_flag(names[start - 1]):
        start -= 1
    while end + 1 < len(names) and is_flag(names[end + 1]):
        end += 1
    flags = np.nan_to_num(table.frame[names[start : end + 1]].to_numpy(dtype=float))
    for first in range(place - start, -1, -1):
        total = np.zeros(len(flags))
        for last in range(first, flags.shape[1]):
            total += flags[:, last]
            if total.max() > 1:
                break
            if last >= place - start and total.min() == 1:
                return [name for name in names[start + first : start + last + 1] if name != target]
    return []


def _classes(table: Table, name: str, labels: pd.Series, data: DataSettings, *findings: Finding) -> Targets:
    if data.log_target:
        raise PlystackError(f'"{name}" holds classes, which have no logarithm. Do without --log-target.')
    counts = labels.value_counts()
    _check_varies(table, name, len(counts))
    if len(counts) > max(_MOST_CODES, len(labels) / 2):
        raise PlystackError(
            f'{table.source}: "{name}" has {len(counts):,} different values in {len(labels):,} rows '
            f"({quoted(counts.index, 3)}), too many for classes. A target is a column of numbers, or of a few labels."
        )
    return Targets(pd.DataFrame({name: labels}), "classification", findings)


def _check_varies(table: Table, name: str, levels: int) -> None:
    if levels < 2:
        state = "is constant: it has the same value in every row" if levels else "is empty"
        raise PlystackError(f'{table.source}: the target "{name}" {state}, so there is nothing to learn.')


def _are_codes(levels: np.ndarray) -> bool:
    """Small whole numbers that count up from about 0."""
    return bool(-1 <= levels[0] <= 2 and levels[-1] - levels[0] < 1.5 * len(levels) + 1)


def _is_one_hot(values: np.ndarray) -> bool:
    values = np.nan_to_num(values)
    return bool(np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())


def _class_names(names: list[str], table: Table) -> tuple[str, list[str]]:
    """The word that the columns' names share, if any, names the class; each column's own name is its label."""
    words = [name.replace("_", " ").split() for name in names]
    shared = os.path.commonprefix(words) or os.path.commonprefix([name[::-1] for name in words])[::-1]
    name = " ".join(shared) or "class"
    while table.match(name):
        name += " label"
    return name, names
