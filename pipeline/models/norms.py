"""Side tables: norms, costs and rates, looked up by utterance, object, trial or latent value."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_path
from pipeline.models.formulas import formula_name
from pipeline.rsa.arithmetic import Array
from pipeline.text import as_decimals, value_key
from pipeline.trials.header import Headings
from pipeline.trials.sheet import read_sheet
from pipeline.trials.table import DISTRACTOR_MARKS, TARGET_MARKS

UTTERANCE = "utterance"
SHORTEST_MISTYPED = 5  # one letter from a shorter word is often another word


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

    def refuse_near_misses(self, absent: Mapping[str, Array], used: Mapping[str, Array]) -> None:
        """A row that misses by a slip in one key would give way to the model's `missing` value.

        `absent` has the keys for which there is no row, and `used` all of the trials' values.
        """
        own = {name: as_keys(self.cells[name].to_numpy()) for name in absent}
        lacking = set(zip(*map(as_keys, absent.values())))
        for place, (name, texts) in enumerate(own.items()):
            strange = sorted({*texts} - {*as_keys(used[name])})
            # A table that is mostly about other things has many honest neighbours.
            one_letter = 2 * len(strange) <= len({*texts})
            meant = _near(strange, sorted({keys[place] for keys in lacking}), one_letter)
            for row, *keys in zip(self.cells.index, *own.values()):
                for text in meant.get(keys[place], ()):
                    if (*keys[:place], text, *keys[place + 1 :]) in lacking:
                        raise PipelineError(
                            f"{self.name}, row {row}: {name} is {keys[place]!r}, and the trials "
                            f"have {text!r}; spell them alike, or give each a row"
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


def _near(typed: list[str], wanted: list[str], one_letter: bool) -> dict[str, list[str]]:
    """The `wanted` texts that each differs from by stray marks, or by `one_letter` as well."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    near, plain = defaultdict(list), [*map(_letters, typed)]
    for text, letters in zip(wanted, map(_letters, wanted)):
        slips = one_letter and letters.isalpha() and len(letters) >= SHORTEST_MISTYPED
        found = extract(letters, plain, scorer=OSA.distance, score_cutoff=int(slips), limit=None)
        for _, _, index in () if letters.isdigit() else found:
            near[typed[index]].append(text)
    return near


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))) or text


def as_keys(texts: Array) -> Array:
    codes, values = pd.factorize(texts)
    return np.array([value_key(str(value)) for value in values], dtype=object)[codes]


def as_numbers(texts: Array, name: str, places: Sequence[str]) -> Array:
    """Numbers with a decimal point or comma, or yes and no; NaN for an empty cell."""
    codes, values = pd.factorize(texts)
    words = dict.fromkeys(TARGET_MARKS, "1") | dict.fromkeys(DISTRACTOR_MARKS - {"-"}, "0")
    spelled, ambiguous = as_decimals([words.get(text.lower(), text) for text in values])
    numbers = pd.to_numeric(pd.Series(spelled, dtype=object), errors="coerce").to_numpy(float)
    for code, text in enumerate(values):
        if text in ambiguous or (text and not np.isfinite(numbers[code])):
            mend = "write it without a comma" if text in ambiguous else "a formula needs a number"
            raise PipelineError(
                f"{places[int(np.argmax(codes == code))]}: {name} is {text!r}; {mend}"
            )
    return numbers[codes]
