"""Values that are written once for a block of rows: merged cells, or a label on the block's first row alone."""

import numpy as np

from plystack.errors import quoted
from plystack.tables.cells import Cells, Grid
from plystack.tables.header import Header
from plystack.tables.roles import names_a_note, names_a_source, names_an_id

_FEWEST_ROWS = 6


def filled_down(
    grid: Grid, header: Header, rows: np.ndarray, names: dict[int, str]
) -> tuple[dict[str, Cells], list[str]]:
    """The named columns' cells in these rows, with each block's value on all of its rows."""
    whole = len(rows) == rows[-1] - rows[0] + 1
    origins: dict[int, np.ndarray] = {}
    for merge in grid.merges:
        if merge.left in names and merge.bottom > merge.top >= header.first_data_row:
            origin = origins.setdefault(merge.left, rows.copy())
            origin[np.searchsorted(rows, merge.top) : np.searchsorted(rows, merge.bottom, "right")] = merge.top
    decisions = [f"Merged cells in {quoted(names[place] for place in origins)} count for each row."] if origins else []
    kept = slice(int(rows[0]), int(rows[-1]) + 1) if whole else rows
    cells = {place: grid.columns[place].take(origins.get(place, kept)) for place in names}
    starts = _block_starts(cells, names, header)
    for place, start in starts.items():
        cells[place] = cells[place].take(np.maximum.accumulate(np.where(start, np.arange(len(rows)), 0)))
    if starts:
        shown = quoted(names[place] for place in sorted(starts))
        decisions.append(f"Filled down {shown}, written only on the first row of each block.")
    return {names[place]: column for place, column in cells.items()}, decisions


def _block_starts(cells: dict[int, Cells], names: dict[int, str], header: Header) -> dict[int, np.ndarray]:
    """For each column to fill down, the rows that start its blocks."""
    sparse = {
        place: filled
        for place, column in cells.items()
        if len(column) >= _FEWEST_ROWS and column.text.null_count and not names_a_note(names[place])
        if (filled := column.filled()).any() and filled.mean() <= 0.6
    }
    starts: dict[int, np.ndarray] = {}
    for order, place in enumerate(cells):
        named = names_an_id(names[place]) or names_a_source(names[place])
        leads = (
            place not in header.numeric
            and all(left in starts or names_an_id(names[left]) for left in list(cells)[:order])
            if place in sparse
            else False
        )
        if place in sparse and (named or leads) and _labels_blocks(cells[place], sparse[place]):
            starts[place] = sparse[place]
    # What a mix is made of is often written once too, beside its name.
    for start in list(starts.values()):
        starts |= {
            place: start
            for place, filled in sparse.items()
            if place not in starts and not (filled & ~start).any() and filled.sum() >= 0.8 * start.sum()
        }
    return starts


def _labels_blocks(column: Cells, filled: np.ndarray) -> bool:
    """A column of labels with true gaps repeats a label on the next row; one that heads blocks has no need to."""
    places = np.flatnonzero(filled)
    labels = column.take(places).strings().to_numpy()
    blocks = np.count_nonzero(np.diff(places, append=len(filled)) > 1)
    return bool(filled[0] and blocks >= max(2, len(places) / 2) and np.mean(labels[1:] == labels[:-1]) <= 0.1)
