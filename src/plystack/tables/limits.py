"""How large a table may be. Each limit is far above real use, and is checked before the work that it bounds."""

from plystack.errors import PlystackError

MOST_FILE_BYTES = 1_000_000_000
MOST_UNPACKED_BYTES = 1_000_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 200_000_000
MOST_SHEET_CELLS = 30_000_000


def check_size(source: str, size: int, most: int = MOST_FILE_BYTES, state: str = "") -> None:
    if size > most:
        raise PlystackError(
            f"{source} is {size / 1e6:,.0f} MB{state}, and the limit is {most / 1e6:,.0f} MB. "
            "Save only the rows and columns that you need."
        )


def check_shape(source: str, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise PlystackError(
            f"{source} spans {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Delete those that you do not need, and any stray cell far to the right."
        )
    if rows * columns > most_cells:
        raise PlystackError(
            f"{source} spans {rows:,} rows of {columns:,} columns, and the limit is {most_cells:,} cells. "
            "Delete what you do not need, and any stray cell far from the table."
        )
