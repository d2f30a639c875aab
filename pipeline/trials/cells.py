"""Rows of text, or a DataFrame, to columns that hold each distinct text once."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.errors import PROBLEMS_SHOWN, refuse
from pipeline.trials.corpus import Array
from pipeline.trials.header import Row, Rows
from pipeline.trials.spelling import typed_form

CHUNK_ROWS = 500
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula with no value, and reads as an error value


class Cells(NamedTuple):
    texts: list[str]
    codes: Array  # [row]: a position in `texts`, or -1

    def where(self, wanted: list[bool]) -> Array:
        """The rows whose text is wanted."""
        return np.array([*wanted, False])[self.codes]


def from_rows(name: str, rows: Rows) -> tuple[Array, list[Cells]]:
    """The rows' numbers and the columns. Only numbers are kept as the rows stream by."""
    width, first_row = len(rows.header), rows.header_row + 1
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    codes: list[list[Array]] = [[np.empty(0, np.uint8)] for _ in range(width)]
    numbers = [np.empty(0, np.int32)]
    problems: list[str] = []
    while len(problems) <= PROBLEMS_SHOWN and (chunk := list(islice(rows.body, CHUNK_ROWS))):
        numbers.append(np.arange(first_row, first_row + len(chunk), dtype=np.int32))
        if set(map(len, chunk)) != {width}:
            chunk = list(_even(chunk, rows.header, name, first_row, problems))
        first_row += len(chunk)
        for known, parts, cells in zip(seen, codes, zip(*chunk)):
            part = np.fromiter(map(known.__getitem__, cells), np.int32, len(cells))
            parts.append(part.astype(np.min_scalar_type(len(known))))
    refuse(problems)
    columns = [Cells(list(known), np.concatenate(codes.pop(0))) for known in seen]
    return np.concatenate(numbers), columns


def from_frame(frame: pd.DataFrame) -> tuple[Array, list[Cells]]:
    columns = []
    for _, column in frame.items():
        codes, values = pd.factorize(column.map(_as_text) if column.dtype == object else column)
        columns.append(Cells([str(value) for value in values], codes))
    return np.arange(1, len(frame) + 1), columns


def _as_text(cell: Any) -> Any:
    return typed_form(tuple(map(str, cell))) if pd.api.types.is_list_like(cell) else cell


def _even(
    rows: list[Row], header: Row, name: str, first_row: int, problems: list[str]
) -> Iterator[Row]:
    """Each row at the header's width."""
    width = len(header)
    for number, row in enumerate(rows, start=first_row):
        filled = [cell for cell in row if cell.strip()]
        a_sentence = len(filled) == 1 and " " in row[0].strip()  # such as an instruction
        if ["", *row] == header:  # write.table's header, where two of its files were joined
            row = header
        elif "".join(row[width:]).strip() or (len(row) < width and filled and not a_sentence):
            mend = (
                "add the missing cells, or save the file again if it was cut short (truncated)"
                if len(row) < width
                else "name every column, and quote a cell that holds the separator"
            )
            problems.append(
                f"{name}, row {number}: {len(row)} cell(s) where the header has {width}; {mend}"
            )
        yield [*row[:width], *[""] * (width - len(row))]
