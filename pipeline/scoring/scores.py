"""How a description compares with a person's, and how well it picks out the target."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from pipeline.trials.distinguishing import shortest_descriptions
from pipeline.trials.trial import Description, Trial, name_of, split_word

AGREEMENT = ("dice", "masi", "accuracy")
QUALITIES = (
    "uniqueness",
    "minimality",
    "length",
    "over_specification",
    "over_specification_without_noun",
    "minimality_without_noun",
)
SCORES = AGREEMENT + QUALITIES


def agreement(system: Collection[str], human: Collection[str]) -> tuple[float, float, float]:
    """Dice, MASI and accuracy of one set of words against another."""
    ours, theirs = set(system), set(human)
    return agreement_of_sizes(len(ours & theirs), len(ours), len(theirs))


def agreement_of_sizes(shared: Any, ours: Any, theirs: Any) -> tuple[Any, Any, Any]:
    """The same from the numbers of words, or from arrays of them."""
    monotonicity = (1 + (shared == ours) + (shared == theirs)) / 3
    jaccard = shared / (ours + theirs - shared)
    return 2 * shared / (ours + theirs), jaccard * monotonicity, 1.0 * (jaccard == 1)


def _names(words: Collection[str]) -> list[str]:
    """Attribute names, numbered so that a repeat counts again, as in van Deemter et al."""
    counts = Counter(map(name_of, words))
    return [f"{name}:{index}" for name, count in counts.items() for index in range(count)]


class Judge:
    """Scores descriptions of one described trial, remembering those that it has seen."""

    def __init__(self, trial: Trial, noun: str | None, names_only: bool = False) -> None:
        self._trial, self._noun, self._names_only = trial, noun, names_only
        self._everyone = (1 << len(trial.distractors)) - 1
        self._shortest: dict[frozenset[str], int] = {}
        self._excludes: dict[str, int] = {}
        self._seen: dict[frozenset[str], tuple[float, ...]] = {}

    def score(self, ties: Sequence[Description]) -> Sequence[float]:
        """The mean of `SCORES` over tied descriptions. Silence is the empty description."""
        rows = [self._score(frozenset(words)) for words in ties or [()]]
        return rows[0] if len(rows) == 1 else np.mean(rows, axis=0).tolist()

    def _score(self, words: frozenset[str]) -> tuple[float, ...]:
        if words not in self._seen:
            pair = words, self._trial.description
            compared = map(_names, pair) if self._names_only else pair
            # A placeholder, such as `type:other` for "the one", claims nothing.
            real = frozenset(
                w for w in words if split_word(w)[1].lower() not in self._trial.placeholders
            )
            true = all(self._trial.is_true(word, self._trial.target) for word in real)
            unique = true and self._singles_out(real)
            spare = {name_of(w) for w in real if unique and self._singles_out(real - {w})}
            noun = frozenset(word for word in real if name_of(word) == self._noun)
            minimal = [unique and self._is_shortest(real, free) for free in (frozenset(), noun)]
            qualities = (
                unique,
                minimal[0],
                len(words),
                bool(spare),
                bool(spare - {self._noun}),
                minimal[1],
            )
            self._seen[words] = (*agreement(*compared), *qualities)
        return self._seen[words]

    def _is_shortest(self, words: frozenset[str], free: frozenset[str]) -> bool:
        if free not in self._shortest:
            self._shortest[free] = len(shortest_descriptions(self._trial, free)[0])
        return len(words - free) <= self._shortest[free]

    def _singles_out(self, words: frozenset[str]) -> bool:
        for word in words - self._excludes.keys():
            self._excludes[word] = self._trial.ruled_out(word)
        return reduce(or_, map(self._excludes.__getitem__, words), 0) == self._everyone
