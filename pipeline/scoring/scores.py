"""How a description compares with a person's, and how well it picks out the target."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_

import numpy as np

from pipeline.trials.distinguishing import shortest_descriptions
from pipeline.trials.trial import Description, Trial, name_of

AGREEMENT = ("dice", "masi", "accuracy")
QUALITIES = (
    "uniqueness",
    "minimality",
    "length",
    "over_specification",
    "over_specification_without_noun",
)
SCORES = AGREEMENT + QUALITIES


def agreement(system: Collection[str], human: Collection[str]) -> tuple[float, float, float]:
    """Dice, MASI and accuracy of one set of words against another."""
    ours, theirs = set(system), set(human)
    shared = len(ours & theirs)
    monotonicity = 1 if ours == theirs else 2 / 3 if ours < theirs or ours > theirs else 1 / 3
    dice = 2 * shared / (len(ours) + len(theirs))
    return dice, shared / len(ours | theirs) * monotonicity, float(ours == theirs)


def _names(words: Collection[str]) -> list[str]:
    """Attribute names, numbered so that a repeat counts again, as in van Deemter et al."""
    counts = Counter(map(name_of, words))
    return [f"{name}:{index}" for name, count in counts.items() for index in range(count)]


class Judge:
    """Scores descriptions of one described trial, remembering those that it has seen."""

    def __init__(self, trial: Trial, noun: str | None, names_only: bool = False) -> None:
        self._trial, self._noun, self._names_only = trial, noun, names_only
        self._everyone = (1 << len(trial.distractors)) - 1
        self._shortest = len(shortest_descriptions(trial)[0])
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
            true = all(self._trial.is_true(word, self._trial.target) for word in words)
            unique = true and self._singles_out(words)
            spare = {name_of(w) for w in words if unique and self._singles_out(words - {w})}
            minimal = unique and len(words) <= self._shortest
            qualities = unique, minimal, len(words), bool(spare), bool(spare - {self._noun})
            self._seen[words] = (*agreement(*compared), *qualities)
        return self._seen[words]

    def _singles_out(self, words: frozenset[str]) -> bool:
        for word in words - self._excludes.keys():
            self._excludes[word] = self._trial.ruled_out(word)
        return reduce(or_, map(self._excludes.__getitem__, words), 0) == self._everyone
