"""Side tables: norms, costs and rates, looked up by utterance, object, trial or latent value."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_path
from pipeline.models.formulas import formula_name
from pipeline.rsa.arithmetic import Array
from pipeline.text import value_key
from pipeline.trials.header import Headings
from pipeline.trials.sheet import read_sheet
from pipeline.trials.table import DISTRACTOR_MARKS, TARGET_MARKS

UTTERANCE = "utterance"
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class SideTable:
    """Its columns that the trials have too, and `utterance`, are keys. The others are numbers."""

    def __init__(self, name: str, source: Any, wanted: Collection[str]) -> None:
        self.name = name
        sheet = read_sheet(source, Headings((), any_of=(UTTERANCE, *sorted(wanted))))
        columns = {formula_name(heading): sheet.texts(heading) for heading in sheet.columns}
        self.cells = pd.DataFrame(columns, sheet.rows, dtype=object)

    def keys(self, known: Collection[str]) -> list[str]:
        return [name for name in self.cells if name in known or name == UTTERANCE]

    def rows_for(self, wanted: Mapping[str, Array]) -> Array:
        """The position of the row with each of these keys, or -1. The arrays have one shape."""
        own = pd.MultiIndex.from_arrays([as_keys(self.cells[name].to_numpy()) for name in wanted])
        if own.has_duplicates:
            row = self.cells.index[own.duplicated().argmax()]
            raise PipelineError(
                f"{self.name}, row {row}: an earlier row has the same {' and '.join(wanted)}; "
                "keep one row for each"
            )
        keys = [as_keys(values.ravel()) for values in wanted.values()]
        shape = next(iter(wanted.values())).shape
        return own.get_indexer(pd.MultiIndex.from_arrays(keys)).reshape(shape)

    def refuse_near_misses(self, key: str, wanted: Array) -> None:
        """A row that misses by a stray mark would give way to the model's `missing` value."""
        own, asked = as_keys(self.cells[key].to_numpy()), set(as_keys(wanted))
        absent = {_letters(text): text for text in sorted(asked - set(own))}
        for row, text in zip(self.cells.index, own):
            letters = _letters(text)
            if text not in asked and letters in absent and not letters.isdigit():
                raise PipelineError(
                    f"{self.name}, row {row}: {key} is {text!r}, and the trials have "
                    f"{absent[letters]!r}; spell them alike, or give each a row"
                )

    def numbers(self, name: str) -> Array:
        places = [f"{self.name}, row {row}" for row in self.cells.index]
        return as_numbers(self.cells[name].to_numpy(), name, places)


def find(name: str, given: Any, folders: Sequence[Path]) -> Any:
    """The file of that name in the first folder that has it, or else the table that was given."""
    if given is not None and not isinstance(given, Mapping):
        return given
    for path in (folder / as_path(name, "a table") for folder in folders):
        if path.is_file():
            return path
    if given is None:
        raise PipelineError(f"{name}: no such table; put it beside the trial table")
    return pd.DataFrame(given)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))) or text


def as_keys(texts: Array) -> Array:
    codes, values = pd.factorize(texts)
    return np.array([value_key(str(value)) for value in values], dtype=object)[codes]


def as_numbers(texts: Array, name: str, places: Sequence[str]) -> Array:
    """Numbers with a decimal point or comma, or yes and no; NaN for an empty cell."""
    codes, values = pd.factorize(texts)
    commas = [text for text in values if "," in text]
    ambiguous = commas if all(map(_THOUSANDS.fullmatch, commas)) else []
    words = dict.fromkeys(TARGET_MARKS, "1") | dict.fromkeys(DISTRACTOR_MARKS - {"-"}, "0")
    spelled = (
        words.get(text.lower(), text).replace(",", ".").replace("\u2212", "-") for text in values
    )
    numbers = pd.to_numeric(pd.Series(list(spelled), dtype=object), errors="coerce").to_numpy(float)
    for code, text in enumerate(values):
        if text in ambiguous or (text and not np.isfinite(numbers[code])):
            mend = "write it without a comma" if text in ambiguous else "a formula needs a number"
            raise PipelineError(
                f"{places[int(np.argmax(codes == code))]}: {name} is {text!r}; {mend}"
            )
    return numbers[codes]
