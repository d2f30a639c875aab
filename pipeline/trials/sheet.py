"""A table as people save it (CSV, TSV, xlsx or a DataFrame) to columns of tidy text."""

import csv
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PROBLEMS_SHOWN, PipelineError, refuse, some
from pipeline.text import fold, not_unicode, open_text, unescape_cell
from pipeline.trials.archive import damaged, open_archive
from pipeline.trials.corpus import Array
from pipeline.trials.spelling import merge_spellings, spell_name

SheetSource: TypeAlias = str | Path | pd.DataFrame
Row = Sequence[str]

SEPARATORS = ",\t;|"
HEADER_WITHIN_ROWS = 50
WIDEST = 4 * limits.ATTRIBUTES
CHUNK_ROWS = 500
FORMULA_ERRORS = frozenset({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})


@dataclass(frozen=True)
class Sheet:
    """Columns by name. An empty cell has the code -1; every other cell is text."""

    name: str
    rows: Array  # the row numbers that a spreadsheet shows
    columns: dict[str, pd.Categorical]
    merged_spellings: int

    def place(self, index: SupportsIndex) -> str:
        return f"{self.name}, row {self.rows[index]}"

    def texts(self, column: str) -> Array:
        values = self.columns[column]
        return np.array([*values.categories, ""], dtype=object)[values.codes]

    def blanks(self, column: str) -> list[str]:
        """A problem for each row that leaves this column empty."""
        empty = np.flatnonzero(self.columns[column].codes < 0)
        return [f"{self.place(index)}: no {column}; fill it in on every row" for index in empty]


def read_sheet(
    source: SheetSource, required: Sequence[str], rows_per_trial: int | None = None
) -> Sheet:
    """Read the table whose header has the `required` columns, under any title rows."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, required)
    path = Path(source)
    if not path.is_file():
        raise PipelineError(f"{path}: no such file; check the path")
    limits.check(path.stat().st_size, limits.TABLE_BYTES, f"{path}: bytes", "split the table")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise PipelineError(f"{path}: this format is not read; save it as .xlsx or CSV UTF-8")
    opener = _workbook_rows if path.suffix.lower() in (".xlsx", ".xlsm") else _text_rows
    with opener(path, required) as (header_row, rows):
        header = next(rows)
        _check_header(f"{path}, row {header_row}", header)
        if rows_per_trial:
            rows = _no_long_runs(rows, list(map(fold, header)).index("trial"), rows_per_trial, path)
        numbers, columns = _encode(str(path), header_row + 1, len(header), rows)
    return _finish(str(path), header, numbers, columns)


def _has(cells: Iterable[str], required: Sequence[str]) -> bool:
    return {spell_name(cell) for cell in cells}.issuperset(required)


def _no_header(name: object, required: Sequence[str], rows: Iterable[Row]) -> PipelineError:
    nearest = max(rows, key=lambda row: sum(fold(c) in required for c in row), default=[])
    seen = f" (the nearest has {some(cell[:30] for cell in nearest)})" if any(nearest) else ""
    return PipelineError(
        f"{name}: no header row with the columns {some(required)}{seen}; name the columns so"
    )


@contextmanager
def _text_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[int, Iterator[Row]]]:
    def lines() -> Iterator[str]:
        while line := file.readline(limits.LINE_CHARACTERS + 1):
            if len(line) > limits.LINE_CHARACTERS:
                raise PipelineError(
                    f"{path}: a line is over the limit of {limits.LINE_CHARACTERS:,} characters; "
                    "keep one row to a line"
                )
            yield line

    reader: Any = None
    number, seen = 0, []
    try:
        with open_text(path) as file:
            for number, line in enumerate(islice(lines(), HEADER_WITHIN_ROWS), start=1):
                for separator in SEPARATORS:
                    style: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
                    seen.append(next(csv.reader([line], **style), []))
                    if _has(seen[-1], required):
                        reader = csv.reader(chain([line], lines()), strict=True, **style)
                        yield number, reader
                        return
            raise _no_header(path, required, seen)
    except UnicodeDecodeError:
        raise not_unicode(path) from None
    except csv.Error as error:
        line_number = number + (reader.line_num - 1 if reader else 0)
        raise PipelineError(
            f"{path}, line {line_number}: {error}; close each quotation mark at the end of its "
            "cell, or save the file again if it was cut short"
        ) from None


@contextmanager
def _workbook_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[int, Iterator[Row]]]:
    import openpyxl

    def rows(page: Any) -> Iterator[Row]:
        page.reset_dimensions()  # some programs state the sheet's size wrongly
        for cells in page.iter_rows():
            yield [_cell_text(cell) for cell in cells]

    with open_archive(path, limits.WORKBOOK_UNPACKED_BYTES), path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter
                pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            tops = {page: list(islice(rows(page), HEADER_WITHIN_ROWS)) for page in pages}
            found = {
                page: next(n for n, row in enumerate(top) if _has(row, required))
                for page, top in tops.items()
                if any(_has(row, required) for row in top)
            }
            if not found:
                raise _no_header(path, required, chain.from_iterable(tops.values()))
            if len(found) > 1:
                titles = some(page.title for page in found)
                raise PipelineError(f"{path}: the sheets {titles} each hold a table; keep one")
            [(page, above)] = found.items()
            blank = [""] * len(tops[page][above])
            yield above + 1, ([*r, *blank[len(r) :]] for r in islice(rows(page), above, None))
        except (PipelineError, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error type of its own for damage
            raise damaged(path, error) from None


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # the sheet shows 007
    return "" if cell.value is None else str(cell.value)


def _from_frame(frame: pd.DataFrame, required: Sequence[str]) -> Sheet:
    header = [str(name) for name in frame.columns]
    if not _has(header, required):
        raise _no_header("the DataFrame", required, [header])
    _check_header("the DataFrame", header)
    factorized = (pd.factorize(column) for _, column in frame.items())
    columns = [([str(value) for value in values], codes) for codes, values in factorized]
    return _finish("the DataFrame", header, np.arange(1, len(frame) + 1), columns)


def _check_header(place: str, header: Row) -> None:
    names = [fold(name) for name in header if fold(name)]
    limits.check(len(names), WIDEST, f"{place}: columns", "keep those that people mention")
    repeated = sorted({name for name in names if names.count(name) > 1})
    refuse([f"{place}: the column {name!r} is repeated; rename or remove one" for name in repeated])


def _no_long_runs(rows: Iterator[Row], column: int, most: int, path: Path) -> Iterator[Row]:
    """Stop at once in a huge file that is all one trial, looking only at block boundaries."""

    def blocks() -> Iterator[list[Row]]:
        while block := list(islice(rows, most + 1)):
            name = block[0][column : column + 1]
            if "".join(name).strip() and all(row[column : column + 1] == name for row in block):
                what = f"{path}: objects in trial {name[0]!r}"
                limits.check(len(block), most, what, "give each trial its own name")
            yield block

    return chain.from_iterable(blocks())


def _encode(
    name: str, first_row: int, width: int, rows: Iterator[Row]
) -> tuple[Array, list[tuple[list[str], Array]]]:
    """Number each column's distinct texts as the rows stream by, and keep only the numbers."""
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    codes: list[list[Array]] = [[np.empty(0, np.uint8)] for _ in range(width)]
    numbers = [np.empty(0, np.int32)]
    problems: list[str] = []
    while len(problems) <= PROBLEMS_SHOWN and (chunk := list(islice(rows, CHUNK_ROWS))):
        chunk_numbers = np.arange(first_row, first_row + len(chunk), dtype=np.int32)
        first_row += len(chunk)
        if set(map(len, chunk)) != {width}:
            fitting = [len(row) >= width and not "".join(row[width:]).strip() for row in chunk]
            problems += [
                _ragged(f"{name}, row {number}", len(row), width)
                for row, number, fit in zip(chunk, chunk_numbers, fitting)
                if not fit and "".join(row).strip()
            ]
            chunk = [row[:width] for row, fit in zip(chunk, fitting) if fit]
            chunk_numbers = chunk_numbers[fitting]
        numbers.append(chunk_numbers)
        for known, parts, cells in zip(seen, codes, zip(*chunk)):
            part = np.fromiter(map(known.__getitem__, cells), np.int32, len(cells))
            parts.append(part.astype(np.min_scalar_type(len(known))))
    refuse(problems)
    return np.concatenate(numbers), [(list(known), np.concatenate(codes.pop(0))) for known in seen]


def _ragged(place: str, cells: int, width: int) -> str:
    mend = (
        "add the missing cells, or save the file again if it was cut short (truncated)"
        if cells < width
        else "name every column, and quote a cell that holds the separator"
    )
    return f"{place}: {cells} cell(s) where the header has {width}; {mend}"


def _finish(name: str, header: Row, rows: Array, encoded: list[tuple[list[str], Array]]) -> Sheet:
    columns, merged, problems = {}, 0, []
    for position, (title, (texts, codes)) in enumerate(zip(header, encoded)):
        column, others = merge_spellings([unescape_cell(text) for text in texts], codes)
        problems += [
            f"{name}, row {rows[np.argmax(codes == code)]}: {title} is {text}; mend its formula"
            for code, text in enumerate(texts)
            if text in FORMULA_ERRORS
        ]
        filled = int((column.codes >= 0).sum())
        # R and pandas write their row numbers in a first column without a name.
        row_numbers = position == 0 and filled == len(column.categories)
        if fold(title):
            columns[spell_name(unescape_cell(title))] = column
            merged += others
        elif filled and not (row_numbers and all(map(str.isdigit, column.categories))):
            problems.append(f"{name}: column {position + 1} has values but no name; name it")
    refuse(problems)
    used = np.logical_or.reduce([column.codes >= 0 for column in columns.values()])
    if not used.any():
        raise PipelineError(f"{name}: no rows under the header; save the table again")
    return Sheet(name, rows[used], {k: column[used] for k, column in columns.items()}, merged)
