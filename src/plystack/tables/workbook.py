"""xlsx, xlsb, xls and ods workbooks, as a grid of cells for each sheet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from python_calamine import CellError as SpreadsheetError

from plystack.errors import PlystackError, suggestion
from plystack.tables.cells import Grid, Merge, columns_of
from plystack.tables.limits import MOST_SHEET_CELLS, MOST_UNPACKED_BYTES, check_shape, check_size
from plystack.tables.names import matching_column

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)><[^/]')


class Workbook:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._has_merges = True
        with self._readable():
            if data.startswith(b"PK"):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    _check_archive(archive, name)
                    self._has_merges = "content.xml" not in archive.namelist()  # calamine has none for ods
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def find(self, sheet: str) -> str:
        """The sheet of that name, or else at that place, from 1."""
        found = matching_column(sheet, self.sheets)
        if found is None and sheet.isdecimal() and 1 <= int(sheet) <= len(self.sheets):
            return self.sheets[int(sheet) - 1]
        if found is None:
            raise PlystackError(f'{self.name} has no sheet "{sheet}". {suggestion(sheet, self.sheets)}')
        return found

    def grid(self, name: str) -> Grid:
        source = f'{self.name}, sheet "{name}"'
        with self._readable():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=self._has_merges)
            last_row, last_column = sheet.end or (0, 0)
            check_shape(source, last_row + 1, last_column + 1, MOST_SHEET_CELLS)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            ranges = (sheet.merged_cell_ranges or []) if self._has_merges else []
        cells = [[cell.value if isinstance(cell, SpreadsheetError) else cell for cell in row] for row in rows]
        return Grid(columns_of(cells, source), source, merges=tuple(Merge(*start, *end) for start, end in ranges))

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise PlystackError(
                f"{self.name} cannot be opened as a workbook ({error}). If it is damaged or has a password, "
                "save it again as xlsx or CSV."
            ) from None


def _check_archive(archive: zipfile.ZipFile, name: str) -> None:
    check_size(name, sum(entry.file_size for entry in archive.infolist()), MOST_UNPACKED_BYTES, " unpacked")
    # calamine sets aside memory for the whole rectangle around the filled cells, so one stray cell can exhaust it.
    for entry in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", entry):
            letters, last_row = {b"A"}, 1
            for cell in _FILLED_CELL.finditer(archive.read(entry)):
                letters.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            last = max(letters, key=lambda column: (len(column), column))
            columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))
            check_shape(f"A sheet of {name}", last_row, columns, MOST_SHEET_CELLS)
