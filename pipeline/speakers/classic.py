"""The classic algorithms for referring expressions, and a floor.

Each of the three algorithms adds the noun at the end if most training descriptions have it.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pipeline.speakers import mentions
from pipeline.speakers.preference_order import best_order
from pipeline.speakers.protocol import PerDomain, Ties
from pipeline.trials.corpus import Corpus
from pipeline.trials.distinguishing import shortest_descriptions
from pipeline.trials.trial import DEFAULT_NOUN, Description, Trial, distinct, name_of

Preference = Sequence[str] | Mapping[str, Sequence[str]]


class Preferences(NamedTuple):
    rank: dict[str, int]
    noun: str | None

    def arrange(self, trial: Trial) -> list[str]:
        """The target's true words, the most preferred first."""
        return sorted(trial.true_words(), key=lambda w: self.rank.get(name_of(w), len(self.rank)))


class Algorithm(PerDomain[Preferences]):
    """Attributes in `preference` come first, then the rest by how often people mention them.

    `preference` is a list, or has one for each of some domains.
    """

    def __init__(self, noun: str | None = DEFAULT_NOUN, preference: Preference = ()) -> None:
        super().__init__(noun)
        self.preference = preference

    @abstractmethod
    def choose(self, trial: Trial, preferred: list[str], noun: list[str]) -> Ties: ...

    def _fit(self, trials: Corpus) -> Preferences:
        counts = mentions.counts(trials)
        usual = sorted({*counts, *trials.target_attributes()}, key=lambda n: (-counts[n], n))
        given, noun = self.preference, mentions.usual_noun(trials, self.noun)
        if isinstance(given, Mapping):
            given = given.get(trials.column("domain")[0], ())
        order = distinct([*given, *usual]) if given else self._order(trials, usual, noun)
        return Preferences({name: rank for rank, name in enumerate(order)}, noun)

    def _order(self, trials: Corpus, usual: list[str], noun: str | None) -> Sequence[str]:
        return usual

    def _describe(self, model: Preferences, trials: Corpus) -> Iterator[Ties]:
        for trial in trials:
            preferred = model.arrange(trial)
            noun = [word for word in preferred if name_of(word) == model.noun]
            yield [distinct([*words, *noun]) for words in self.choose(trial, preferred, noun)]


class FullBrevity(Algorithm):
    """Every smallest set of attributes that singles out the target, once the noun is said."""

    def choose(self, trial: Trial, preferred: list[str], noun: list[str]) -> Ties:
        return shortest_descriptions(trial, noun)


class Greedy(Algorithm):
    """Keep adding the attribute that rules out most distractors, the preferred one in a tie."""

    def choose(self, trial: Trial, preferred: list[str], noun: list[str]) -> Ties:
        excludes = {word: trial.ruled_out(word) for word in preferred}
        said: Description = ()
        while any(excludes.values()):
            best = max(excludes, key=lambda word: excludes[word].bit_count())
            said += (best,)
            excludes = {word: left & ~excludes[best] for word, left in excludes.items()}
        return [said]


class UntunedIncrementalAlgorithm(Algorithm):
    """Dale and Reiter: in order of preference, add each attribute that rules something out."""

    def choose(self, trial: Trial, preferred: list[str], noun: list[str]) -> Ties:
        said: Description = ()
        excluded = 0
        for word in preferred:
            if newly := trial.ruled_out(word) & ~excluded:
                said, excluded = (*said, word), excluded | newly
        return [said]


class IncrementalAlgorithm(UntunedIncrementalAlgorithm):
    """Unless an order is given, it takes the one that does best on the training trials."""

    def _order(self, trials: Corpus, usual: list[str], noun: str | None) -> Sequence[str]:
        return best_order(trials, usual, noun)


class MostFrequent(PerDomain[frozenset[str]]):
    """The commonest set of attributes in training, whatever the distractors are."""

    def _fit(self, trials: Corpus) -> frozenset[str]:
        sets: Counter[frozenset[str]] = Counter()
        for names, count in mentions.said_names(trials).items():
            sets[frozenset(names)] += count
        return min(sets, key=lambda names: (-sets[names], sorted(names)))

    def _describe(self, model: frozenset[str], trials: Corpus) -> Iterator[Ties]:
        for trial in trials:
            yield [tuple(word for word in trial.true_words() if name_of(word) in model)]
