"""DataFrames as CSV that is safe in a spreadsheet, and as Markdown or LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError
from pipeline.text import escape_cell, unescape_cell

TEXT_COLUMNS = (
    *("domain", "condition", "trial", "model", "baseline", "source", "utterance", "description"),
    *("attribute", "attributes", "parameter", "note", "fold", "feature"),
    *("group", "response", "verdict", "text", "word", "annotated", "least_confidence"),
)
_LATEX = {
    "†": r"\dag{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def write_csv(table: pd.DataFrame, path: Path) -> None:
    safe = table.copy(deep=False)
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            codes, values = pd.factorize(column)
            escaped = [escape_cell(str(value)) for value in values.tolist()]
            safe[name] = pd.Series(np.array([*escaped, ""], object)[codes], table.index, object)
    header = [escape_cell(str(name)) for name in table]
    # Excel needs the byte-order mark to show anything but ASCII.
    plain = all(map(str.isascii, header)) and all(
        "".join(column.tolist()).isascii() for _, column in safe.items() if column.dtype == object
    )
    safe.to_csv(
        path,
        header=header,
        index=False,
        float_format="%.12g",
        lineterminator="\n",
        encoding="utf-8" if plain else "utf-8-sig",
    )


def read_csv(path: str | Path) -> pd.DataFrame:
    """A table of results as it was before `write_csv`."""
    try:
        table = pd.read_csv(
            path,
            converters=dict.fromkeys(TEXT_COLUMNS, unescape_cell),
            keep_default_na=False,
            na_values=[""],
        )
    except (OSError, ValueError) as error:
        raise PipelineError(f"{path}: unreadable ({error}); run its command again") from None
    return table.fillna({name: "" for name in TEXT_COLUMNS if name in table})


def rounded(value: float, digits: int = 3) -> str:
    """Nothing for no value, and never "-0.000"."""
    return "" if pd.isna(value) else f"{value:z.{digits}f}"


def with_interval(value: float, low: float, high: float, digits: int = 3) -> str:
    ends = f" [{rounded(low, digits)}, {rounded(high, digits)}]" * pd.notna(low)
    return rounded(value, digits) + ends


def with_intervals(table: pd.DataFrame, columns: Sequence[str], count: int) -> pd.DataFrame:
    """These columns as text, where the table has them; the first `count` scores with intervals."""
    shown = table.filter(columns).astype(object)
    for index, name in enumerate(table.filter(columns).select_dtypes(float)):
        ends = [
            table[f"{name}_{end}"] if index < count else table[name] * np.nan
            for end in ("low", "high")
        ]
        shown[name] = list(map(with_interval, table[name], *ends))
    return shown


def markdown(table: pd.DataFrame, notes: Sequence[str] = ()) -> str:
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\|*_`<$~]|\](?=\()", r"\\\g<0>", cell) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    header, *rows = _cells(table)
    lines = [line(header), line(["---"] * len(header)), *map(line, rows)]
    return "\n\n".join(["\n".join(lines), *notes]) + "\n"


def latex(table: pd.DataFrame, notes: Sequence[str] = ()) -> str:
    """A `tabular` for the booktabs package, with the notes as paragraphs under it."""

    def escape(text: str) -> str:
        return re.sub(r"[\\~^†&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), text)

    header, *rows = (" & ".join(map(escape, cells)) + r" \\" for cells in _cells(table))
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    lines = [rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}", *body, r"\end{tabular}"]
    return "\n\n".join(["\n".join(lines), *map(escape, notes)]) + "\n"


def _cells(table: pd.DataFrame) -> list[list[str]]:
    return [list(map(str, table.columns)), *table.astype(str).to_numpy().tolist()]
