"""Relations that the inputs of all tested rows obey: a total, a column that is a ratio of others, no fibre no dose.

The model has never seen one broken, and a recipe that breaks one is mostly no material at all.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from plystack.design.conditions import Condition
from plystack.design.quantities import Quantity, Values, by_label, named
from plystack.tables.schema import Schema

# What a relation may leave unexplained, as a share of a column's spread. Printed digits cause the first.
_ROUNDED, _LOOSE = 0.05, 0.15
_RATIO_TERMS = 4
_RATIO_COLUMNS = 40  # the search for ratios grows with the cube of this
_SPARE_ROWS = 8  # with fewer rows beyond its terms, a relation could be chance
_CHANCE = 1e-4

Terms = dict[int, float]  # an input's position -> its coefficient


def find_ties(schema: Schema, tested: np.ndarray) -> list[Condition]:
    numbers = [at for at, column in enumerate(schema.inputs) if column.categories is None and column.low < column.high]
    filled = [at for at in numbers if np.isnan(tested[:, at]).mean() < 0.2]
    rows = np.unique(np.nan_to_num(tested[~np.isnan(tested[:, filled]).any(axis=1)]), axis=0)
    varying = [at for at in filled if len(rows) and np.ptp(rows[:, at]) > 0]
    finder = _Finder(schema.names, rows)
    sums = list(finder.sums(varying, _ROUNDED / 2))
    ratios = list(finder.ratios(varying)) if len(varying) <= _RATIO_COLUMNS else []
    explained = {at for at, _ in sums + ratios}
    loose = list(finder.sums([at for at in varying if at not in explained], _LOOSE))
    return [tie for _, tie in sums + ratios + loose] + list(_by_labels(schema, tested, numbers))


class _Finder:
    """Its searches give each tie with the column that it explains."""

    def __init__(self, names: Sequence[str], rows: np.ndarray) -> None:
        self.names, self.rows = names, rows

    def sums(self, columns: list[int], share: float) -> Iterator[tuple[int, Condition]]:
        columns = list(columns)
        while len(columns) > 1:
            centred = self.rows[:, columns] - self.rows[:, columns].mean(axis=0)
            unit = centred / np.linalg.norm(centred, axis=0)
            unexplained = 1 / np.diag(np.linalg.inv(unit.T @ unit + 1e-12 * np.eye(len(columns))))
            own = int(unexplained.round(9).argmin())
            if unexplained[own] > share**2:
                return
            position, target, others = columns.pop(own), centred[:, own], np.delete(centred, own, axis=1)
            chosen, left = _fewest(
                others.T @ others, others.T @ target, target @ target, len(columns), unexplained[own]
            )
            distinct = len(np.unique(others[:, chosen], axis=0))
            if distinct < 2 * len(chosen) + _SPARE_ROWS or left * distinct / (distinct - len(chosen) - 1) > share**2:
                continue
            slopes = _rounded(others[:, chosen], target)
            terms = {position: 1.0} | {columns[at]: -slope for at, slope in zip(chosen, slopes, strict=True)}
            yield position, self._tie(self._sum(terms))

    def ratios(self, columns: list[int]) -> Iterator[tuple[int, Condition]]:
        if len(self.rows) < 2 * _RATIO_TERMS + _SPARE_ROWS:
            return
        found = [(*ratio, own) for own in columns for ratio in self._ratios_for(own, columns)]
        covered: set[int] = set()
        explained: set[int] = set()
        for _, quantity, own in sorted(found, key=lambda one: (len(one[1].inputs), one[0])):
            if not quantity.inputs <= covered and own not in explained:
                explained.add(own)
                covered |= quantity.inputs
                yield own, self._tie(quantity)

    def _ratios_for(self, own: int, columns: list[int]) -> Iterator[tuple[float, Quantity]]:
        """One column over a sum, or a sum over one column. Multiplied out, either is linear in its coefficients."""
        ratio = self.rows[:, own]
        others = [at for at in columns if at != own]
        plain, times = self.rows[:, others], self.rows[:, columns] * ratio[:, None]
        for features, among, targets, of, below in (
            (times, columns, plain, others, True),
            (plain, others, times, columns, False),
        ):
            gram, moments = features.T @ features, features.T @ targets
            for single, target, moment in zip(of, targets.T, moments.T, strict=True):
                chosen, left = _fewest(gram, moment, target @ target, _RATIO_TERMS)
                if not chosen or left > _ROUNDED**2:
                    continue
                terms = dict(zip([among[at] for at in chosen], _rounded(features[:, chosen], target), strict=True))
                quantity = self._ratio(own, *(({single: 1.0}, terms) if below else (terms, {single: 1.0})))
                error = np.sqrt(np.mean(quantity(named(self.names, self.rows)) ** 2)) / ratio.std()
                distinct = len(np.unique(self.rows[:, sorted(quantity.inputs)], axis=0))
                if error < _ROUNDED / len(chosen) ** 0.5 and distinct >= 2 * len(chosen) + _SPARE_ROWS:
                    yield float(error), quantity

    def _sum(self, terms: Terms) -> Quantity:
        parts = sorted(terms.items(), key=lambda term: (term[1] < 0, term[0]))
        signed = [
            ("- " if slope < 0 else "+ ") + (f"{abs(slope):.4g} * " if abs(slope) != 1 else "") + self.names[at]
            for at, slope in parts
        ]
        return Quantity(
            " ".join(signed).removeprefix("+ "),
            lambda values: np.sum([slope * values[self.names[at]] for at, slope in parts], axis=0),
            frozenset(terms),
        )

    def _ratio(self, own: int, above: Terms, below: Terms) -> Quantity:
        top, bottom = self._sum(above), self._sum(below)

        def compute(values: Values) -> np.ndarray:
            divisor = bottom.compute(values)
            return values[self.names[own]] - top.compute(values) / np.where(divisor == 0, np.nan, divisor)

        over, under = (part.name if part.name in self.names else f"({part.name})" for part in (top, bottom))
        return Quantity(f"{self.names[own]} - {over} / {under}", compute, top.inputs | bottom.inputs | {own})

    def _tie(self, quantity: Quantity) -> Condition:
        """It may stray as far as the tested rows do, either side of the roundest value that they allow."""
        values = quantity(named(self.names, self.rows))
        low, high = float(values.min()), float(values.max())
        noise = 1e-12 * float(np.abs(self.rows[:, sorted(quantity.inputs)]).max())
        middle = (low + high) / 2
        roundest = (round(middle, digits) + 0.0 for digits in range(-6, 20))
        centre = next((one for one in roundest if abs(one - middle) <= (high - low) / 4 + noise), middle)
        slack = max(high - centre, centre - low)
        text = f"{quantity.name} = {centre:.6g}" + (f" ± {slack:.2g}" if slack > noise else "")
        return Condition(text, quantity, centre - slack, centre + slack)


def _fewest(
    gram: np.ndarray, moments: np.ndarray, total: float, most: int, attainable: float | None = None
) -> tuple[list[int], float]:
    """Few features that explain a target, by forward selection and pruning, and the share of its square left over."""
    if total == 0:
        return [], 1.0
    norms = np.sqrt(np.maximum(np.diag(gram), 1e-300))
    gram, moments = gram / np.outer(norms, norms), moments / norms / np.sqrt(total)

    def left_by(features: list[int]) -> float:
        own = gram[np.ix_(features, features)] + 1e-14 * np.eye(len(features))
        return max(0.0, 1 - float(moments[features] @ np.linalg.solve(own, moments[features])))

    chosen: list[int] = []
    rest, gains, left = gram, moments, 1.0
    # A feature taken early may turn out needless, so a few more are taken than can be kept.
    while len(chosen) < most + 2 and left > 1.2 * (attainable or 0) + 1e-10:
        sizes = np.diag(rest)
        worth = np.where(sizes > 1e-9, gains**2 / np.maximum(sizes, 1e-9), 0)
        if worth[best := int(worth.argmax())] <= 0:
            break
        chosen.append(best)
        left -= worth[best]
        swept = rest[best] / sizes[best]
        rest, gains = rest - np.outer(swept, rest[best]), gains - swept * gains[best]
    if left > _LOOSE**2:
        return [], left
    while len(chosen) > 1:
        without, needless = min((left_by([at for at in chosen if at != one]), one) for one in chosen)
        if without > 1.5 * max(left, 0) + 1e-10:
            break
        chosen.remove(needless)
    return (chosen, left_by(chosen)) if len(chosen) <= most else ([], 1.0)


def _rounded(features: np.ndarray, target: np.ndarray) -> list[float]:
    """Least-squares coefficients, to as few digits as fit about as well."""
    slopes = np.linalg.lstsq(features, target)[0]
    allowed = 1.3 * np.linalg.norm(target - features @ slopes) + 1e-9 * np.linalg.norm(target)
    shorter = ([float(f"{slope:.{digits}g}") for slope in slopes] for digits in range(1, 12))
    return next((one for one in shorter if np.linalg.norm(target - features @ one) <= allowed), slopes.tolist())


def _by_labels(schema: Schema, tested: np.ndarray, numbers: list[int]) -> Iterator[Condition]:
    """A number that some labels of a category always come with."""
    categories = [at for at, column in enumerate(schema.inputs) if column.categories]
    if not categories:
        return
    rows = tested[np.unique(np.nan_to_num(tested), axis=0, return_index=True)[1]]
    for category, number in product(categories, numbers):
        labels = schema.inputs[category].categories or ()
        table = np.full(len(labels), np.nan)
        for code in range(len(labels)):
            amounts = rows[rows[:, category] == code, number]
            always = len(amounts) >= _SPARE_ROWS and (amounts == amounts[0]).all()
            # Any other value may just be what one laboratory chose, unless every label has its own.
            if always and np.mean(rows[:, number] == amounts[0]) ** len(amounts) < _CHANCE:
                table[code] = amounts[0]
        if np.isnan(table).any():
            table[table != 0] = np.nan
        if not np.isnan(table).all():
            yield _label_tie(schema, category, number, table)


def _label_tie(schema: Schema, category: int, number: int, table: np.ndarray) -> Condition:
    column, name = schema.inputs[category], schema.names[number]
    pairs = [(label, value) for label, value in zip(column.categories or (), table, strict=True) if not np.isnan(value)]
    text = f"{name} is " + ", ".join(f"{value:g} where {column.name} is {label}" for label, value in pairs[:3])

    def compute(values: Values) -> np.ndarray:
        return np.nan_to_num(values[name] - by_label(table, values[column.name]))

    quantity = Quantity(f"the excess of {name} for its {column.name}", compute, frozenset([category, number]))
    return Condition(text + (", ..." if len(pairs) > 3 else ""), quantity, 0, 0)
