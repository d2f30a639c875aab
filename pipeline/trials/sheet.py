"""A table as people save it (CSV, TSV, xlsx or a DataFrame) to named columns of tidy text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import SupportsIndex

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, as_path, refuse
from pipeline.text import spelling_key, tidy, unescape_cell, value_key
from pipeline.trials import cells
from pipeline.trials.corpus import LABELS, Array
from pipeline.trials.delimited import delimited_rows
from pipeline.trials.header import Headings, Row
from pipeline.trials.spelling import MERGED_NOTE, merge_spellings

type SheetSource = str | Path | pd.DataFrame

NOT_AVAILABLE = "NA"  # R's empty cell
# What a spreadsheet shows for a failed formula, in any language, or for a column too narrow.
_ERROR_VALUE = re.compile(r"#[^\da-z#][^a-z]*[!?]|#\w/\w|#NV|#GETTING_DATA|#{4,}|Err:\d{3}")
_NAMES = ("trial", "fold", "model", "listener", *LABELS)


@dataclass(frozen=True)
class Sheet:
    """Columns by name. An empty cell has the code -1; every other cell is text."""

    name: str
    rows: Array  # the row numbers that a spreadsheet shows
    columns: dict[str, pd.Categorical]
    not_available: dict[str, Array]  # the empty cells that said NA, for columns that have any
    notes: Mapping[str, int]

    def place(self, index: SupportsIndex) -> str:
        return f"{self.name}, row {self.rows[index]}"

    def texts(self, column: str) -> Array:
        values = self.columns[column]
        return np.array([*values.categories, ""], dtype=object)[values.codes]

    def filled(self, *names: str) -> Array:
        """The rows that have a value in any of these columns."""
        known = [self.columns[name].codes >= 0 for name in names if name in self.columns]
        return np.logical_or.reduce([np.zeros(len(self.rows), bool), *known])

    def blanks(self, column: str) -> list[str]:
        """A problem for each row that leaves this column empty."""
        empty = np.flatnonzero(~self.filled(column))
        return [f"{self.place(index)}: no {column}; fill it in on every row" for index in empty]

    def select(self, kept: Array) -> Sheet:
        if not kept.any():
            raise PipelineError(f"{self.name}: no rows under the header; save the table again")
        if kept.all():
            return self
        columns = {n: column[kept].remove_unused_categories() for n, column in self.columns.items()}
        gaps = {name: gap[kept] for name, gap in self.not_available.items()}
        return replace(self, rows=self.rows[kept], columns=columns, not_available=gaps)

    def with_na_as_a_value(self, name: str) -> Sheet:
        texts = np.where(self.not_available[name], NOT_AVAILABLE, self.texts(name))
        column = pd.Categorical(texts, pd.Index(sorted(set(texts) - {""}), dtype=object))
        return replace(self, columns=self.columns | {name: column})


def read_sheet(source: SheetSource, headings: Headings) -> Sheet:
    """Read the table whose header has the required columns, under any title rows."""
    if isinstance(source, pd.DataFrame):
        name, header = "the DataFrame", [str(name) for name in source.columns]
        if not headings.are_in(header):
            raise headings.not_found(name, [header])
        return _sheet(name, headings, header, *cells.from_frame(source), {})
    path = as_path(source, "a table that is no DataFrame")
    if not path.is_file():
        raise PipelineError(f"{path}: no such file; check the path")
    limits.check(path.stat().st_size, limits.TABLE_BYTES, f"{path}: bytes", "split the table")
    opener = delimited_rows
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise PipelineError(f"{path}: this format is not read; save it as .xlsx or CSV UTF-8")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from pipeline.trials.workbook import workbook_rows

        opener = workbook_rows
    with opener(path, headings) as rows:
        names = headings.kept(f"{path}, row {rows.header_row}", rows.header)
        if "target" in headings.any_of:
            trial = next(position for position, name in names.items() if name == "trial")
            rows = rows._replace(body=_no_long_runs(rows.body, trial, path))
        numbers, columns = cells.from_rows(str(path), rows)
    return _sheet(str(path), headings, rows.header, numbers, columns, rows.notes)


def _no_long_runs(rows: Iterator[Row], column: int, path: Path) -> Iterator[Row]:
    """Stop at once in a huge file that is all one trial, looking only at block boundaries."""

    def blocks() -> Iterator[list[Row]]:
        while block := list(islice(rows, limits.OBJECTS_PER_TRIAL + 1)):
            name = block[0][column : column + 1]
            if "".join(name).strip() and all(row[column : column + 1] == name for row in block):
                what, mend = f"{path}: objects in trial {name[0]!r}", "give each trial its own name"
                limits.check(len(block), limits.OBJECTS_PER_TRIAL, what, mend)
            yield block

    return chain.from_iterable(blocks())


def _sheet(
    name: str,
    headings: Headings,
    header: Row,
    rows: Array,
    encoded: list[cells.Cells],
    notes: Mapping[str, int],
) -> Sheet:
    repeats = _repeated_headers(name, headings, header, rows, encoded)
    columns, merged, problems = {}, 0, []
    gaps: dict[str, Array] = {}
    for position, title in headings.kept(name, header).items():
        raw = encoded[position]
        texts = [tidy(unescape_cell(text)) for text in raw.texts]
        problems += _failed_formulas(name, title, rows, raw)
        gap = raw.where([text == NOT_AVAILABLE for text in texts])
        key = tidy if title == "text" else spelling_key if title in _NAMES else value_key
        column, others = merge_spellings(
            texts, np.where(gap | repeats, np.int32(-1), raw.codes), key
        )
        # R and pandas write their row numbers in a first column without a name.
        row_numbers = position == 0 and all(map(str.isdigit, column.categories))
        if title:
            columns[title], merged = column, merged + others
            gaps |= {title: gap} if gap.any() else {}
        elif len(column.categories) and not row_numbers:
            problems.append(f"{name}: column {position + 1} has values but no name; name it")
    refuse(problems)
    counts = {**notes, MERGED_NOTE: merged, "repeated headers passed over": int(repeats.sum())}
    sheet = Sheet(name, rows, columns, gaps, counts)
    return sheet.select(sheet.filled(*columns))


def _repeated_headers(
    name: str, headings: Headings, header: Row, rows: Array, columns: list[cells.Cells]
) -> Array:
    """The rows where another file begins, in files that were joined."""

    def key(cell: str) -> str:
        return spelling_key(cell.strip('\ufeff" '))

    keys, names = list(map(key, header)), list(map(headings.name, header))
    trial = columns[names.index("trial") if "trial" in names else -1]
    repeats = trial.where([text.strip('\ufeff" ').lower() in keys for text in trial.texts])
    for index in np.flatnonzero(repeats):
        row = [key(c.texts[c.codes[index]]) if c.codes[index] >= 0 else "" for c in columns]
        repeats[index] = headings.are_in(row)
        if repeats[index] and row != keys:
            raise PipelineError(
                f"{name}, row {rows[index]}: a second header, with other columns than the first; "
                "put the joined files' columns in one order"
            )
    return repeats


def _failed_formulas(name: str, title: str, rows: Array, column: cells.Cells) -> list[str]:
    problems = []
    failed = [bool(_ERROR_VALUE.fullmatch(text.strip())) for text in column.texts]
    for index in np.flatnonzero(column.where(failed))[:1000]:
        text = column.texts[column.codes[index]]
        fault = f"is {text}; mend its formula"
        if text == cells.UNCALCULATED:
            fault = "is a formula with no stored value; open the workbook in Excel and save it"
        problems.append(f"{name}, row {rows[index]}: {title} {fault}")
    return problems
