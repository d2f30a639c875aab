"""Objects as rows of numbers: a column for each common value, and waves for each quantity."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, expect, some
from pipeline.text import as_decimals, tidy, value_key
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.spelling import spell_name
from pipeline.trials.trial import make_word, name_of

CIRCULAR = ("hue", "angle", "bearing", "direction", "heading", "rotation")
MOST_VALUES = 1000
MOST_LEVELS = 12  # a number with no more values than this is a category as well
WAVES = 4
PAIRED_WAVES = 2
MOST_PAIRED = 4  # with more quantities than this, their interactions would swamp the rest


@dataclass(frozen=True)
class ObjectFeatures:
    words: list[str]  # `name:value`, the first columns
    ranges: dict[str, list[float]]  # each quantity's lowest and highest value
    periods: dict[str, float]  # of those that are circular

    @classmethod
    def of(cls, trials: Corpus, circular: Mapping[str, float] | None) -> ObjectFeatures:
        counts, ranges = dict[str, int](), {}
        for name, column in trials.alone().attributes.items():
            seen = column.value_counts()
            seen = seen[[n > 0 and trials.is_real(value) for value, n in seen.items()]]
            numbers = _as_numbers(seen.index)
            known = numbers[np.isfinite(numbers)]
            # A stray word among many numbers leaves a quantity one, and is refused when it is read.
            if len(known) == len(seen) > 2 or len(known) > max(MOST_LEVELS, 0.8 * len(seen)):
                ranges[name] = [float(known.min()), float(known.max())]
                if ambiguous := as_decimals(seen.index)[1]:
                    raise PipelineError(
                        f"{trials.name}: {name} is {ambiguous[0]!r}; write it without a comma"
                    )
            if name not in ranges or len(seen) <= MOST_LEVELS:
                counts |= {make_word(name, value): count for value, count in seen.items()}
        if circular is None:
            circular = {n: _period(*ranges[n]) for n in ranges if n.lower() in CIRCULAR}
        circular = {spell_name(name): period for name, period in circular.items()}
        if strange := circular.keys() - ranges.keys():
            raise PipelineError(
                f"{trials.name}: {some(strange)} cannot be circular; the attributes that hold "
                f"numbers are: {some(ranges) or 'none'}"
            )
        common = sorted(counts, key=lambda word: (-counts[word], word))[:MOST_VALUES]
        return cls(sorted(common), dict(sorted(ranges.items())), dict(circular))

    @property
    def categories(self) -> list[str]:
        """The attributes that the `words` are values of."""
        return sorted({name_of(word) for word in self.words})

    def width(self) -> int:
        waves = sorted((WAVES * (1 + (name in self.periods)) for name in self.ranges), reverse=True)
        paired = [first for first, _ in combinations(waves, 2)] * (len(waves) <= MOST_PAIRED)
        return len(self.words) + sum(waves) + PAIRED_WAVES * sum(paired)


class ObjectTable:
    """The features of a corpus's objects, made for a few rows at a time to save memory."""

    def __init__(self, features: ObjectFeatures, trials: Corpus) -> None:
        self._width = len(features.words)
        words = pd.Index([value_key(word) for word in features.words], dtype=object)
        nothing = np.full((trials.column("first") + trials.column("objects")).max(), -1, np.int8)
        codes = {name: column.codes for name, column in trials.attributes.items()}
        self._columns, self._waves = [], []
        for name in features.categories:
            known = words.get_indexer([value_key(make_word(name, v)) for v in trials.values(name)])
            self._columns.append(np.append(known, -1).astype(np.int16)[codes.get(name, nothing)])
        for name, (low, high) in features.ranges.items():
            numbers = _as_numbers(values := trials.values(name))
            if wrong := [v for v, n in zip(values, numbers) if np.isnan(n) and trials.is_real(v)]:
                raise PipelineError(
                    f"{trials.name}: {name} holds numbers, but here it has "
                    f"{some(map(repr, wrong), 3)}; write a number, or leave the cell empty"
                )
            waves = _waves(np.append(numbers, np.nan), low, high, features.periods.get(name))
            self._waves.append((waves, codes.get(name, nothing)))
        if (
            all(own.max() < 0 for own in self._columns)
            and not features.ranges.keys() & codes.keys()
        ):
            raise PipelineError(
                f"{trials.name}: no object has a value that the model was fitted on "
                f"({some([*features.ranges, *features.words], 6)}); fit it on trials like these"
            )

    def values(self, rows: Array) -> Array:
        """[..., category]: which of the `words` is true of each object at `rows`, or -1."""
        found = np.array([column[rows] for column in self._columns], np.int16)
        return np.moveaxis(found.reshape(len(self._columns), *rows.shape), 0, -1)

    def features(self, rows: Array, values: Array) -> Array:
        """[..., feature] for the objects that are stored at `rows`, and have these `values`."""
        flat = rows.ravel()
        marked = np.zeros((len(flat), self._width + 1), np.float32)
        np.put_along_axis(marked, values.reshape(len(flat), values.shape[-1]), 1, 1)
        waves = [own[codes[flat]] for own, codes in self._waves]
        pairs = [
            (first[:, :, None] * second[:, None, :PAIRED_WAVES]).reshape(len(flat), -1)
            for first, second in combinations(sorted(waves, key=lambda w: -w.shape[1]), 2)
            if len(waves) <= MOST_PAIRED
        ]
        return np.hstack([marked[:, :-1], *waves, *pairs]).reshape(*rows.shape, -1)


def as_entity(referent: object) -> dict[str, str]:
    """An object that was typed in Python, with its numbers as a table would hold them."""
    given = expect(referent, Mapping, "an object", "{attribute: value}")
    return {
        spell_name(str(name)): tidy(str(value)) for name, value in given.items() if pd.notna(value)
    }


def _as_numbers(values: Collection[str]) -> Array:
    """NaN for what is no number."""
    texts = pd.Series(as_decimals(values)[0], dtype=object)
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _period(low: float, high: float) -> float:
    """Turns, radians or degrees, whichever is the first to hold this range."""
    return next((period for period in (1, 2 * np.pi) if high - low <= period), 360.0)


def _waves(numbers: Array, low: float, high: float, period: float | None) -> Array:
    """[value, wave], and zeros for no value. Quicker waves are fainter, for smoothness."""
    speed = np.arange(1, WAVES + 1)
    if period is None:
        share = np.clip((numbers - low) / (high - low), 0, 1)
        waves = np.cos(np.pi * share[:, None] * speed) / np.sqrt(speed)
    else:
        turn = 2 * np.pi * numbers[:, None] / period * speed
        waves = np.hstack([np.cos(turn), np.sin(turn)]) / np.sqrt(np.tile(speed, 2))
    return np.nan_to_num(waves).astype(np.float32)
