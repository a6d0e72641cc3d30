"""Which rows of a grid are its header, and what the columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from plystack.errors import PlystackError, quoted
from plystack.tables.cells import Grid
from plystack.tables.names import label_key
from plystack.tables.notation import is_gap, is_number_like, is_unit, is_word, quantity

_SAMPLE_CELLS = 10_000
_RULE = re.compile(r":?[-=_]{3,}:?")


@dataclass(frozen=True)
class Header:
    row: int | None  # the row of names, from 0
    first_data_row: int
    names: dict[int, str]  # by the column's place; "" where the header is empty
    numeric: frozenset[int]  # the columns whose first rows are mostly numbers
    aliases: dict[int, tuple[str, ...]] = field(default_factory=dict)  # with its heading, without, and with its unit
    decisions: tuple[str, ...] = ()


class _Top:
    """The first rows that are not empty, and what is usual in them."""

    def __init__(self, grid: Grid, start: int) -> None:
        count = min(300, max(40, _SAMPLE_CELLS // len(grid.columns)))
        self.places = [int(row) for row in grid.used_rows[grid.used_rows >= start][:count]]
        self.rows = grid.rows(self.places)
        self.width = len(grid.columns)
        filled = [sum(map(bool, row)) for row in self.rows]
        wide = [row for row, count in zip(self.rows, filled, strict=True) if 2 * count > max(filled)]
        with_numbers = [row for row in wide if any(map(is_number_like, row))]
        self.body = with_numbers[len(with_numbers) // 4 :] or wide[1:] or wide
        self.usual = median(sum(map(bool, row)) for row in self.body) if self.body else 0
        self.numeric = frozenset(
            place
            for place, cells in enumerate(zip(*self.body, strict=True))
            if sum(map(is_number_like, cells)) >= max(1, sum(map(is_word, cells)))
        )

    def numbers(self, row: Sequence[str]) -> int:
        return sum(is_number_like(row[place]) for place in self.numeric)

    def words(self, row: Sequence[str]) -> list[str]:
        """The text that stands where the table has numbers."""
        return [row[place] for place in sorted(self.numeric) if is_word(row[place])]

    def is_wide(self, row: Sequence[str], share: float = 0.7) -> bool:
        return sum(map(bool, row)) >= share * self.usual


def find_header(grid: Grid, header_row: int | None, wanted: Sequence[str]) -> Header:
    if header_row is not None and header_row != 0 and header_row - 1 not in grid.used_rows:
        raise PlystackError(
            f"{grid.source} has nothing in row {header_row}, so it cannot be the header. "
            f"Its cells are in rows {grid.used_rows[0] + 1} to {grid.used_rows[-1] + 1}."
        )
    top = _Top(grid, header_row - 1 if header_row else 0)
    if header_row is None:
        at = _row_holding(top, wanted)
        at = _likeliest_row(top, wanted) if at is None else at
    else:
        at = 0 if header_row else None
    if at is not None:
        return _named(grid, top, at)
    first = next((at for at, row in enumerate(top.rows) if top.numbers(row) or top.is_wide(row)), 0)
    decisions = ["No header: the columns are named 1, 2, ... If the first row is one, give --header-row."]
    decisions = ["No header: the columns are named 1, 2, ..."] if header_row == 0 else decisions
    names = {place: str(place + 1) for place in range(top.width)}
    return Header(None, top.places[first], names, top.numeric, decisions=(*decisions, *_above(top, first)))


def _row_holding(top: _Top, wanted: Sequence[str]) -> int | None:
    keys = {label_key(name) for name in wanted}
    if not keys:
        return None
    # Names such as 1 and 2 also turn up among the data.
    only_numbers = all(map(is_number_like, wanted))
    rows = top.rows[: int(len(keys) >= 3)] if only_numbers else top.rows
    holding = [
        at
        for at, row in enumerate(rows)
        if keys <= set(map(label_key, row)) and top.is_wide(row, 0.5) and (not at or top.words(row))
    ]
    return holding[0] if len(holding) == 1 and (len(keys) > 1 or top.is_wide(top.rows[holding[0]], 1)) else None


def _likeliest_row(top: _Top, wanted: Sequence[str]) -> int | None:
    """Of the rows above the data, the one with the most names."""
    if not top.numeric:
        return next((at for at, row in enumerate(top.rows) if top.is_wide(row)), 0)
    is_data = (top.is_wide(row) and top.numbers(row) > len(top.words(row)) for row in top.rows)
    first = next((at for at, found in enumerate(is_data) if found), len(top.rows) - 1)
    # A block of settings, two cells wide, can look like the data of a narrow table.
    for at in range(first + 1, min(first + 30, len(top.rows) // 2)):
        if top.usual <= 3 and top.places[at] > top.places[at - 1] + 1 and _names_every_column(top, top.rows[at]):
            if top.rows[at] not in top.rows[:at] and all(is_word(row[0]) for row in top.rows[:at]):
                return at
            break

    def merit(at: int) -> tuple[int, int, int]:
        row = top.rows[at]
        names = {cell for cell in row if _is_name(cell)}
        units = sum(map(is_unit, names))
        blank_rows_above = top.places[at] - at
        return len(names) - (units if 2 * units > len(names) and at else 0), blank_rows_above, -at

    candidates = [
        at
        for at, row in enumerate(top.rows[:first])
        if (top.words(row) or not top.numbers(row))
        and (sum(map(_is_name, row)) >= min(top.usual, max(2, 0.4 * top.usual)) or _is_indexed(row, top))
    ]
    if candidates:
        return max(candidates, key=merit)
    return first if _is_header_of_numbers(top, first, wanted) else None


def _is_indexed(row: Sequence[str], top: _Top) -> bool:
    """One name beside an empty corner, as a series is saved with its index."""
    return top.width == 2 and not row[0] and bool(row[1])


def _names_every_column(top: _Top, row: Sequence[str]) -> bool:
    return top.is_wide(row, 1) and len(top.words(row)) == len(top.numeric)


def _is_name(cell: str) -> bool:
    return bool(cell) and not cell.startswith("Unnamed: ") and not _RULE.fullmatch(cell)


def _is_header_of_numbers(top: _Top, at: int, wanted: Sequence[str]) -> bool:
    """Whether a row of mostly numbers names the columns, as "Mix, 7, 28, 90" does."""
    row, below = top.rows[at], top.rows[at + 1 :]
    cells = [cell for cell in row if cell]
    if not below or len(set(cells)) < len(cells):
        return False
    if len(cells) > 2 and cells in ([str(start + step) for step in range(len(cells))] for start in (0, 1)):
        return True
    if any(not re.search(r"\d", word) or len(word) > 6 for word in top.words(row)):
        return True
    if wanted and all(name.isdecimal() for name in wanted) and not set(wanted) <= set(cells):
        return False

    def shape(label: str) -> str:
        return re.sub(r"\d+", "0", label_key(label))

    labels = [place for place, cell in enumerate(row) if is_word(cell) and place not in top.numeric]
    if not labels or any(shape(row[place]) in {shape(other[place]) for other in below} for place in labels):
        return False
    numbers = [number.with_point or number.with_comma or 0 for cell in cells if (number := quantity(cell))]
    return numbers in (sorted(numbers), sorted(numbers, reverse=True)) and all(value % 0.5 == 0 for value in numbers)


def _named(grid: Grid, top: _Top, at: int) -> Header:
    first = at - 1 if _heads_the_next(grid, top, at - 1) else at
    last = at + 1 if first == at and _is_subheader(top, at) else at
    lower = [cell if _is_name(cell) else "" for cell in top.rows[last]]
    upper = _spread(grid, top, first, lower) if last > first else [""] * top.width
    decisions = [f"The header is row {top.places[at] + 1}."]
    if last > first:
        decisions = [f"The header is rows {top.places[first] + 1} and {top.places[last] + 1}."]
    units = [""] * top.width
    while last + 1 < len(top.rows) and (role := _role_under_header(top, top.rows[last + 1])):
        last += 1
        units = top.rows[last] if role == "units" else units
        shown = quoted(dict.fromkeys(filter(None, top.rows[last])), 4)
        decisions.append(f"Row {top.places[last] + 1} holds {role} ({shown}), not data.")
    repeated = {name for name, count in Counter(lower).items() if count > 1}
    names, aliases = {}, {}
    for place, (heading, name, unit) in enumerate(zip(upper, lower, units, strict=True)):
        unit = "" if is_gap(unit) else unit.strip("()[]")
        whole = f"{heading} {name}".strip() if heading != name else name
        needs_heading = not name or name in repeated or not is_word(name) or is_unit(name)
        names[place] = whole if needs_heading else name
        with_unit = (form.format(names[place], unit) for form in ("{} ({})", "{} [{}]", "{} {}") if unit)
        aliases[place] = (whole, name, *with_unit)
    twice = {name for name, count in Counter(names.values()).items() if name and count > 1}
    names |= {place: aliases[place][2] for place, name in names.items() if name in twice and aliases[place][2:]}
    decisions += _above(top, first)
    return Header(top.places[at], top.places[last] + 1, names, top.numeric, aliases, tuple(decisions))


def _heads_the_next(grid: Grid, top: _Top, at: int) -> bool:
    """Whether this row holds headings without which the next row's names are not enough."""
    if at < 0 or top.places[at] + 1 != top.places[at + 1]:
        return False
    upper, lower = [cell if _is_name(cell) else "" for cell in top.rows[at]], top.rows[at + 1]
    if sum(map(bool, upper)) < 2 and (upper[0] or not any(upper)):
        return False
    names = [cell for cell in lower if cell]
    fills_a_gap = any(above and not below for above, below in zip(upper, lower, strict=True))
    return fills_a_gap or len(set(names)) < len(names) or any(not is_word(name) for name in names)


def _is_subheader(top: _Top, at: int) -> bool:
    """Whether the next row tells apart columns that this row leaves empty or names alike."""
    if at + 2 >= len(top.rows):
        return False
    upper, lower = top.rows[at], top.rows[at + 1]
    open_places = [
        place
        for place in range(1, top.width)
        if lower[place] and any(upper[:place]) and upper[place] in ("", upper[place - 1])
    ]
    if not open_places or _role_under_header(top, lower) == "units":
        return False
    if not any(quantity(lower[place]) and not re.search("[a-zA-Z]", lower[place]) for place in top.numeric):
        return any(place in top.numeric and not is_gap(lower[place]) for place in open_places)
    spanned = {*open_places, *(place - 1 for place in open_places)}
    others = [place for place in range(top.width) if place not in spanned and upper[place]]
    return bool(others) and all(lower[place] in ("", upper[place]) for place in others)


def _spread(grid: Grid, top: _Top, at: int, lower: Sequence[str]) -> list[str]:
    """Each heading, over all the columns that it spans."""
    upper = [cell if _is_name(cell) else "" for cell in top.rows[at]]
    merges = [merge for merge in grid.merges if merge.top == top.places[at] and merge.left < merge.right]
    for place in range(1, top.width):
        spanned = any(merge.left < place <= merge.right for merge in merges) if merges else lower[place - 1]
        if not upper[place] and lower[place] and spanned:
            upper[place] = upper[place - 1]
    return upper


def _role_under_header(top: _Top, row: Sequence[str]) -> str | None:
    cells = [cell for cell in row if cell]
    if all(_RULE.fullmatch(cell) for cell in cells):
        return "a rule"
    if len(cells) > 1 and all(cell.strip("[]()") in ("-", "–", "—") for cell in cells):
        return "units"
    words = top.words(row)
    if not words or 4 * top.numbers(row) > len(words):
        return None
    if 2 * sum(map(is_unit, words)) >= len(words):
        return "units"
    return "more names" if len(set(words)) > 1 and len(words) >= max(3, 0.8 * len(top.numeric)) else None


def _above(top: _Top, first: int) -> list[str]:
    if not first:
        return []
    title = next(cell for cell in top.rows[0] if cell)
    rows = f"rows {top.places[0] + 1} to {top.places[first - 1] + 1}" if first > 1 else f"row {top.places[0] + 1}"
    return [f'Left out {rows}, above the table ("{title[:40]}").']
