"""The smallest sets of words that single out a trial's target."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from pipeline import limits
from pipeline.trials.trial import Description, Trial


def shortest_descriptions(trial: Trial, besides: Iterable[str] = ()) -> list[Description]:
    """Every smallest set of true words that rules out all distractors that can be ruled out.

    Words that will be said `besides`, such as the noun, do their part for nothing.
    """
    excludes = {word: trial.ruled_out(word) for word in trial.true_words()}
    goal = reduce(or_, excludes.values(), 0) & ~reduce(or_, map(trial.ruled_out, besides), 0)
    level: dict[frozenset[str], int] = {frozenset(): goal}
    while all(level.values()):
        # Some word has to rule out the first distractor left, so only those words are tried.
        what = f"trial {trial.id!r}: sets of attributes to search"
        limits.check(len(level), limits.MINIMAL_SETS, what, "use fewer attributes")
        level = {
            words | {word}: left & ~excluded
            for words, left in level.items()
            for word, excluded in excludes.items()
            if excluded & left & -left
        }
    return sorted(tuple(sorted(words)) for words, left in level.items() if not left)
