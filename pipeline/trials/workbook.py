"""The rows of an xlsx workbook, with the values that its sheet shows."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
from lxml import etree
from openpyxl.utils import range_boundaries

from pipeline import limits
from pipeline.errors import PipelineError, some
from pipeline.trials.archive import damaged, open_archive
from pipeline.trials.cells import UNCALCULATED
from pipeline.trials.header import WITHIN_ROWS, Headings, Row, Rows

Merges = dict[int, list[tuple[slice, int]]]  # by first row: the columns, and the last row


@contextmanager
def workbook_rows(path: Path, headings: Headings) -> Iterator[Rows]:
    with open_archive(path, limits.WORKBOOK_UNPACKED_BYTES) as archive, path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter
                pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            tops = {page: list(islice(_stored(page), WITHIN_ROWS)) for page in pages}
            found = [page for page, top in tops.items() if any(map(headings.are_in, top))]
            if not found:
                raise headings.not_found(path, chain.from_iterable(tops.values()))
            if len(found) > 1:
                titles = some(page.title for page in found)
                raise PipelineError(f"{path}: the sheets {titles} each hold a table; keep one")
            [page] = found
            above = list(map(headings.are_in, tops[page])).index(True)
            header = tops[page][above]
            shown = _shown(page, len(header), *_merges_and_formulas(archive, page))
            body = islice(shown, above + 1, None)
            # A heading that is merged downwards stands again in the next row: a repeated header.
            yield Rows(above + 1, header, body)
        except PipelineError, MemoryError:
            raise
        except Exception as error:  # openpyxl has no error type of its own for damage
            raise damaged(path, error) from None


def _stored(page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # some programs state the sheet's size wrongly
    for cells in page.iter_rows():
        yield [_cell_text(cell) for cell in cells]


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # the sheet shows 007
    return "" if cell.value is None else str(cell.value)


def _shown(
    page: Any, width: int, merges: Merges, uncalculated: dict[int, list[int]]
) -> Iterator[Row]:
    running: list[tuple[slice, int, str]] = []
    for number, row in enumerate(_stored(page), start=1):
        row += [""] * (width - len(row))
        for column in uncalculated.get(number, []):
            row[column] = UNCALCULATED
        running = [merge for merge in running if merge[1] >= number]
        running += [(at, last, "".join(row[at][:1])) for at, last in merges.get(number, [])]
        for columns, _, value in running:
            row[columns] = [value] * len(row[columns])
        yield row


def _merges_and_formulas(archive: ZipFile, page: Any) -> tuple[Merges, dict[int, list[int]]]:
    """The merged cells, and the formulas with no value. openpyxl's streaming mode shows neither."""
    merges: Merges = defaultdict(list)
    uncalculated = defaultdict(list)
    # XlsxWriter stores 0 for every formula, and asks the next program to calculate them.
    postponed = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    tags = ("{*}row", "{*}mergeCell")
    with archive.open(page._worksheet_path) as source:
        for _, element in etree.iterparse(source, tag=tags, resolve_entities=False):
            if area := element.get("ref"):
                left, top, right, bottom = range_boundaries(area)
                merges[top].append((slice(left - 1, right), bottom))
            for formula in element.iter("{*}f"):
                cell = formula.getparent()
                value = cell.findtext("{*}v")
                empty_text = value == "" and cell.get("t") == "str"
                if not (value or empty_text) or (postponed and value == "0"):
                    column, row, _, _ = range_boundaries(cell.get("r"))
                    uncalculated[row].append(column - 1)
            element.clear()
    return merges, uncalculated
