"""The rows of a CSV or TSV file."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, TextIO

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.text import not_text, open_text
from pipeline.trials.header import WITHIN_ROWS, Headings, Row, Rows

SEPARATORS = ",\t;| "  # R's write.table puts spaces between cells


@contextmanager
def delimited_rows(path: Path, headings: Headings) -> Iterator[Rows]:
    try:
        with open_text(path) as file:
            lines = _lines(file, path)
            top = list(islice(lines, WITHIN_ROWS))
            titles, separator = _find_header(top, headings, path)
            reader = _reader(chain(top[titles:], lines), separator, strict=True)
            header, first_rows = next(reader), list(islice(reader, WITHIN_ROWS))
            if _has_row_names(header, first_rows):
                header = ["", *header]
            unicode = file.encoding.lower().startswith(("utf", "ascii"))
            notes = {} if unicode else {f"files that are not Unicode, read as {file.encoding}": 1}
            yield Rows(titles + 1, header, chain(first_rows, reader), notes)
    except UnicodeError:
        raise not_text(path) from None
    except csv.Error as error:
        raise PipelineError(
            f"{path}, line {titles + reader.line_num}: {error}; close each quotation mark at the "
            "end of its cell, or save the file again if it was cut short"
        ) from None


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(limits.LINE_CHARACTERS + 1):
        if len(line) > limits.LINE_CHARACTERS:
            raise PipelineError(
                f"{path}: a line is over the limit of {limits.LINE_CHARACTERS:,} characters; "
                "keep one row to a line"
            )
        yield line


def _reader(lines: Any, separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_header(top: list[str], headings: Headings, path: Path) -> tuple[int, str]:
    """How many lines stand above the header, and its separator."""
    seen = []
    for separator, titles in product(SEPARATORS, range(len(top))):
        with suppress(csv.Error):  # a title may open a quotation mark and never close it
            row = next(_reader(top[titles:], separator, strict=True))
            if headings.are_in(row):
                return titles, separator
            seen.append(row)
    raise headings.not_found(path, seen)


def _has_row_names(header: Row, rows: list[Row]) -> bool:
    """write.table numbers the rows in a first column, and leaves it out of the header."""
    filled = [row for row in rows if row]
    numbers = {row[0] for row in filled if len(row) == len(header) + 1 and row[0].isdigit()}
    return len(numbers) == len(filled) and any(row[-1] for row in filled)
