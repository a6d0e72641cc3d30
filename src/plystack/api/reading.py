"""`plystack.read_table`."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from plystack.settings import ReadSettings
from plystack.tables.read import read


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    missing: str | float | Sequence[str | float] = (),
) -> pd.DataFrame:
    """Read a CSV, workbook or Parquet file as every command does.

    Numbers are float64, labels are str, and gaps are NaN. `attrs["decisions"]` says how the file was read.
    A column of numbers with a bad cell, such as "17O" or ">50", raises a warning that names the cell, and comes
    back with the object dtype: its numbers as floats, its bad cells as their text.
    """
    gaps = [missing] if isinstance(missing, str | int | float) else missing
    table = read(path, ReadSettings(sheet, header_row, encoding, decimal, tuple(map(str, gaps))))
    for fault in table.faults.values():
        warnings.warn(fault, stacklevel=2)
    frame = table.frame.copy()
    frame.attrs["decisions"] = table.decisions
    return frame
