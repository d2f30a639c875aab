"""GP and IP at the paper's settings, over attested utterances or over a grammar.

Graded speakers address a listener with graded meaning, but say only what is true of the target.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pipeline import limits
from pipeline.errors import number, unknown
from pipeline.rsa import agents, search
from pipeline.rsa.arithmetic import Array
from pipeline.rsa.grammar import GrammarGames
from pipeline.speakers import habits
from pipeline.speakers.inventory import MODELS, AttestedInventory
from pipeline.speakers.protocol import Model, Probabilistic, Ties
from pipeline.speakers.scenes import Scenes
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import DEFAULT_NOUN, Description, name_of, split_word


class Rational(Probabilistic[Model]):
    def __init__(
        self,
        model: str = "IP",
        graded: bool = False,
        alpha: float = 1.0,
        word_cost: float = 1.0,
        stop_cost: float = 0.0,
        noun: str | None = DEFAULT_NOUN,
    ) -> None:
        super().__init__(noun)
        if model not in MODELS:
            raise unknown("model", model, MODELS)
        self.model, self.graded, self.alpha = model, graded, number(alpha, "alpha", low=0)
        self.costs = number(word_cost, "word_cost"), number(stop_cost, "stop_cost")

    def _reliability(self, trials: Corpus, names: Sequence[str]) -> Array:
        """The share of an attribute's mentions that were true, by Laplace's rule; at least 1/2."""
        if not self.graded:
            return np.ones(len(names))
        said: Counter[str] = Counter()
        true: Counter[str] = Counter()
        for trial in trials:
            for name, value, negated in map(split_word, set(trial.description)):
                if value not in trials.placeholders:
                    said[name] += 1
                    true[name] += (trial.target.get(name) == value) != negated
        return np.array([max(0.5, (true[name] + 1) / (said[name] + 2)) for name in names])


class Attested(NamedTuple):
    inventory: AttestedInventory
    reliability: Array  # [word]


class AttestedSpeaker(Rational[Attested]):
    """Chooses among the training descriptions, in their spoken order."""

    def _fit(self, trials: Corpus) -> Attested:
        inventory = AttestedInventory(trials.column("description"))
        return Attested(inventory, self._reliability(trials, list(map(name_of, inventory.words))))

    def _batches(self, model: Attested, trials: Corpus) -> Iterable[Array]:
        return model.inventory.batches(trials)

    def _describe(self, model: Attested, trials: Corpus) -> Iterator[Ties]:
        for best in agents.optimal(np.exp(self._log_speaker(model, trials))).T:
            yield [model.inventory.utterances[row] for row in np.flatnonzero(best)]

    def _log_probability(
        self, model: Attested, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array:
        orders: dict[frozenset[str], list[int]] = {}
        for row, words in enumerate(model.inventory.utterances):
            orders.setdefault(frozenset(words), []).append(row)
        columns = zip(self._log_speaker(model, trials).T, map(frozenset, descriptions))
        return np.array([np.logaddexp.reduce(c[orders.get(said, [])]) for c, said in columns])

    def _log_speaker(self, model: Attested, trials: Corpus) -> Array:
        inventory = model.inventory
        truth = trials.truth(inventory.words)
        meaning = truth
        if self.graded:
            present = np.arange(truth.shape[1])[:, None] < trials.column("objects")
            meaning = agents.graded_meaning(truth, model.reliability[:, None, None]) * present
        speaker = inventory.speaker(self.model, *self.costs, self.alpha)
        sayable = inventory.numbered.meaning(truth[:, :1])
        return speaker.log_probabilities(meaning, agents.FIRST_REFERENT, sayable)[:, 0]


class Syntax(NamedTuple):
    names: list[str]
    noun: str | None
    reliability: Array  # [attribute]


class GrammarSpeaker(Rational[Syntax]):
    """Says any of the attributes mentioned in training, in the order that they usually take.

    The noun is required if most training descriptions have it.
    """

    def _fit(self, trials: Corpus) -> Syntax:
        names = habits.spoken_order(trials)
        noun = habits.usual_noun(trials, self.noun)
        return Syntax(names, noun if noun in names else None, self._reliability(trials, names))

    def _describe(self, model: Syntax, trials: Corpus) -> Iterator[Ties]:
        scenes = Scenes.of(trials, model.names)
        find = search.best_global if self.model == "GP" else search.best_incremental
        found = _in_parts(len(trials), lambda part: find(self._games(model, scenes, part), 0, True))
        for trial, optima in enumerate(found):
            yield [scenes.description(trial, attributes) for attributes in optima]

    def _log_probability(
        self, model: Syntax, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array:
        scenes = Scenes.of(trials, model.names)
        said, whole = scenes.mentioned(descriptions)
        utterances = [np.flatnonzero(column).tolist() for column in said.T]

        def score(part: slice) -> Array:
            games = self._games(model, scenes, part)
            if self.model == "GP":
                return games.global_log_probability(utterances[part], 0)
            return games.incremental_log_probability(utterances[part], 0)

        if self.model == "GP" and len(model.names) > limits.NORMALISED_ATTRIBUTES:
            return np.full(len(trials), np.nan)
        return np.where(whole, _in_parts(len(trials), score), -np.inf)

    def _games(self, model: Syntax, scenes: Scenes, part: slice) -> GrammarGames:
        scenes = Scenes(*(array[..., part] for array in scenes))
        reliability = model.reliability[:, None, None]
        ordered = np.sort(scenes.codes, axis=1)
        values = (np.diff(ordered, axis=1, prepend=-1) > 0).sum(1, keepdims=True)
        has_value = scenes.codes >= 0
        return GrammarGames(
            attribute=np.arange(len(model.names)),
            meaning=agents.graded_meaning(~scenes.differs, reliability) * scenes.true[:, None],
            coverage=has_value * reliability + (values - has_value) * (1 - reliability),
            prior=scenes.present.astype(float),
            cost=np.append(np.full(len(model.names), self.costs[0]), self.costs[1]),
            alpha=self.alpha,
            noun=None if model.noun is None else model.names.index(model.noun),
        )


def _in_parts(count: int, work: Callable[[slice], Iterable[Any]]) -> list[Any]:
    """Do as many games at once as fit within the limit on an exact search."""
    results: list[Any] = []
    size = count
    while len(results) < count:
        try:
            results.extend(work(slice(len(results), len(results) + size)))
        except limits.OverLimitError:
            if size == 1:
                raise
            size = max(1, size // 4)
    return results
