"""What the leaderboard asks of a speaker, and a base for those that learn a domain at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, Self

import pandas as pd

from pipeline.errors import PipelineError, as_list, expect, some
from pipeline.trials.corpus import Array, Corpus, as_corpus
from pipeline.trials.trial import DEFAULT_NOUN, Description

Ties = list[Description]

BATCH_OBJECTS = 25_000


class Speaker(Protocol):
    """Two methods are required.

    A speaker may also have `log_probability(trials, descriptions)`, giving for each trial the log
    probability of saying that set of words, and `adaptive = True` if it uses what the same person
    said in training.
    """

    def fit(self, trials: Corpus) -> object:
        """Learn from described trials."""

    def describe(self, trials: Corpus) -> Iterable[Any]:
        """For each trial a description (text, or a list of words), or a list of tied ones."""


class Described(list[Ties]):
    """Each trial's tied best descriptions, found by the trial's position or by its name."""

    def __init__(self, ties: Iterable[Ties], trials: Sequence[str]) -> None:
        super().__init__(ties)
        self.trials = pd.Index(trials, name="trial")

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self.trials.get_loc(key) if isinstance(key, str) else key)

    def __repr__(self) -> str:
        return repr(self.to_series())

    def to_series(self) -> pd.Series:
        return pd.Series(list(self), self.trials, object, "descriptions")


class PerDomain[Model](ABC):
    """Keeps a model for each domain. A new domain gets the one that shares most attributes."""

    def __init__(self, noun: str | None = DEFAULT_NOUN) -> None:
        self.noun = expect(noun, str | None, "noun", "an attribute's name")
        self.synthetic = False
        self.models: dict[str, Model] = {}
        self.attributes: dict[str, list[str]] = {}

    def fit(self, trials: Corpus) -> Self:
        """Learn from the corpus's described trials that have a single target."""
        usable = as_corpus(trials, "trials").usable().by_name()
        self.models, self.attributes, self.synthetic = {}, {}, trials.synthetic
        for domain, _, part in usable.domains():
            self.models[domain], self.attributes[domain] = self._fit(part), part.target_attributes()
        return self

    def describe(self, trials: Corpus) -> Described:
        """The best descriptions of the target in each of the `trials`, in their order."""
        ties = self._by_domain(trials, lambda model, part, _: self._describe(model, part))
        return Described(ties, trials.column("trial"))

    @abstractmethod
    def _fit(self, trials: Corpus) -> Model: ...

    @abstractmethod
    def _describe(self, model: Model, trials: Corpus) -> Iterable[Ties]: ...

    def _by_domain(
        self, trials: Corpus, work: Callable[[Model, Corpus, Array], Iterable[Any]]
    ) -> list[Any]:
        if (as_corpus(trials, "trials").column("targets") != 1).any():
            raise PipelineError("speakers describe one target; pass `trials.singular()`")
        results: list[Any] = [None] * len(trials)
        for domain, rows, part in trials.domains():
            model = self.models[self._nearest_domain(domain, part)]
            for batch in part.batches(BATCH_OBJECTS):
                for row, result in zip(rows[batch], work(model, part.select(batch), rows[batch])):
                    results[row] = result
        return results

    def _nearest_domain(self, domain: str, trials: Corpus) -> str:
        if not self.models:
            raise PipelineError("this speaker has not been fitted; call `fit` first")
        names = set(trials.target_attributes())
        shared = {known: len(names & set(self.attributes[known])) for known in self.models}
        nearest = domain if domain in shared else max(shared, key=shared.__getitem__)
        if names and not shared[nearest]:
            raise PipelineError(
                f"the domain {domain!r} has none of the attributes that the speaker was fitted on "
                f"({some(self.attributes[nearest])}); fit it on trials of this domain"
            )
        return nearest


class Probabilistic[Model](PerDomain[Model]):
    def log_probability(
        self, trials: Corpus, descriptions: Sequence[Description] | None = None
    ) -> pd.Series:
        """Of each trial's set of words, in whatever order, by trial.

        `descriptions` has a list of `name:value` words for each trial, and defaults to the trials'
        own. The result is NaN where it is too costly to compute.
        """
        names = pd.Index(as_corpus(trials, "trials").column("trial"), name="trial")
        said = as_list(
            trials.column("description") if descriptions is None else descriptions, "descriptions"
        )
        if len(said) != len(trials) or any(isinstance(words, str) for words in said):
            raise PipelineError("give a description for each trial, as a list of words")

        def work(model: Model, part: Corpus, rows: Array) -> Array:
            return self._log_probability(model, part, [said[row] for row in rows])

        return pd.Series(self._by_domain(trials, work), names, float, "log_probability")

    @abstractmethod
    def _log_probability(
        self, model: Model, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array: ...
