"""The order of attributes under which the Incremental Algorithm comes closest to people."""

from itertools import permutations

import numpy as np

from pipeline.resampling import at_most
from pipeline.speakers.scenes import Scenes, said_attributes, target_words
from pipeline.trials.corpus import Array, Corpus

MOST_MOVED = 12  # attributes that are mentioned less than these keep their places at the end
MOST_TRIALS = 2_000


def best_order(trials: Corpus, names: list[str], noun: str | None) -> list[str]:
    """Start from `names`, and move one attribute at a time while that raises the mean Dice."""
    trials = trials.select(at_most(MOST_TRIALS, len(trials)))
    scenes, descriptions = Scenes.of(trials, names), trials.column("description")
    excludes = np.packbits(scenes.differs, axis=1)  # [attribute, objects, trial]
    said, _ = said_attributes(target_words(trials, names), descriptions)
    mentioned = np.array([[attribute in own for own in said] for attribute in range(len(names))])
    always = scenes.true & np.array([name == noun for name in names])[:, None]
    lengths = np.array([len(set(words)) for words in descriptions])

    def dice(order: list[int]) -> float:
        chosen = chosen_in_order(excludes, order) | always
        return (2 * (chosen & mentioned).sum(0) / (chosen.sum(0) + lengths)).mean()

    best = list(range(len(names)))
    moves = list(permutations(range(min(len(names), MOST_MOVED)), 2))
    while (better := max([best, *(_moved(best, *move) for move in moves)], key=dice)) != best:
        best = better
    return [names[attribute] for attribute in best]


def chosen_in_order(excludes: Array, order: list[int]) -> Array:
    """[attribute, trial]: it rules out an object that no attribute before it does."""
    so_far = np.bitwise_or.accumulate(excludes[order])
    newly = np.diff(so_far, axis=0, prepend=np.zeros_like(so_far[:1]))
    return np.take(newly.any(1), np.argsort(order), 0)


def _moved(order: list[int], source: int, destination: int) -> list[int]:
    rest = order[:source] + order[source + 1 :]
    return [*rest[:destination], order[source], *rest[destination:]]
