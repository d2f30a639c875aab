"""GP and IP on a corpus, with their numbers given or fitted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, choice, flag, number
from pipeline.fitting.likelihood import Free, Likelihood, Responses, Values, marking
from pipeline.fitting.optimiser import maximise
from pipeline.fitting.priors import Prior
from pipeline.rsa import agents, model
from pipeline.rsa.arithmetic import Arithmetic, Array
from pipeline.rsa.model import Parameters
from pipeline.speakers import mentions
from pipeline.speakers.protocol import Probabilistic, Ties
from pipeline.speakers.templates import DECODINGS, check_templates
from pipeline.speakers.utterances import Attested, Filled, Grammar, Utterances
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import DEFAULT_NOUN, Description, distinct, name_of, split_word

MODELS = ("GP", "IP")
UTTERANCES = ("attested", "templates", "attribute sets", "grammar")
RANGES = {"alpha": (0, 1e9), "cost": (-1e9, 1e9), "reliability": (0.5, 1)}
# The likelihood can have several peaks. Each start is an alpha and a reliability.
STARTS = ((1.5, 0.7), (10, 0.95), (50, 0.51), (10, 0.7), (1.5, 0.95), (30, 0.6))


@dataclass(frozen=True)
class Estimates:
    """One domain's speaker. `cost` lists the attributes in spoken order."""

    alpha: float
    cost: dict[str, float]
    reliability: dict[str, float]  # empty for Boolean meaning
    alternatives: list[list[str]]  # utterances or templates; for a grammar, any required noun
    stop_cost: float = 0.0

    def check(self) -> None:
        for parameter, name, value in self.rows():
            number(value, f"{parameter} {name}", *RANGES[parameter])
        if self.alternatives and not all(":" in word for u in self.alternatives for word in u):
            check_templates(self.alternatives, list(self.cost))
        self.parameters()

    def parameters(self) -> Parameters:
        graded = (
            np.array([self.reliability[name] for name in self.cost]) if self.reliability else None
        )
        return Parameters(self.alpha, np.array([*self.cost.values()]), self.stop_cost, graded)

    def rows(self) -> list[tuple[str, str, float]]:
        """Parameter, attribute and value."""
        tables = {"cost": self.cost, "reliability": self.reliability}
        rest = [(kind, name, value) for kind, own in tables.items() for name, value in own.items()]
        return [("alpha", "", self.alpha), *rest]


class RationalSpeaker(Probabilistic[Estimates]):
    """The global or incremental speaker on a corpus, at given settings.

    Args:
        model: "GP" or "IP".
        graded: whether an attribute is as reliable as its training mentions were true.
        utterances: "attested" for the training descriptions, "templates" for their sequences of
            attributes, "attribute sets" for those in one usual order, or "grammar" for any of
            the attributes in that order.
        alpha: rationality.
        word_cost: the cost of each word.
        stop_cost: the cost of STOP.
        noun: the attribute that a grammar requires, if most training descriptions have it.
    """

    decoding = "probable"

    def __init__(
        self,
        model: str = "IP",
        graded: bool = False,
        utterances: str = "attested",
        alpha: float = 1.0,
        word_cost: float = 1.0,
        stop_cost: float = 0.0,
        noun: str | None = DEFAULT_NOUN,
    ) -> None:
        super().__init__(noun)
        self.model, self.graded = choice(model, MODELS, "model"), flag(graded, "graded")
        self.utterances = choice(utterances, UTTERANCES, "kind of utterances")
        self.alpha = number(alpha, "alpha", low=0)
        self.word_cost, self.stop_cost = (
            number(word_cost, "word_cost"),
            number(stop_cost, "stop_cost"),
        )
        self._latest: tuple[Any, Any] = None, None

    def weights(self) -> pd.DataFrame:
        """A row per domain, parameter and attribute."""
        rows = [(domain, *row) for domain, model in self.models.items() for row in model.rows()]
        return pd.DataFrame(rows, columns=["domain", "parameter", "attribute", "estimate"])

    def utterances_of(self, model: Estimates) -> Utterances:
        if self._latest[0] is not model.alternatives:  # each batch of trials asks again
            kind = {"attested": Attested, "grammar": Grammar}.get(self.utterances, Filled)
            made = kind(model.alternatives, list(model.cost), self.model == "IP")
            self._latest = model.alternatives, made
        return self._latest[1]

    def _fit(self, trials: Corpus) -> Estimates:
        names = mentions.spoken_order(trials)
        if self.utterances == "attested":
            said = sorted(set(map(distinct, trials.column("description"))))
            names += sorted({name_of(word) for words in said for word in words} - set(names))
        elif self.utterances == "grammar":
            noun = mentions.usual_noun(trials, self.noun)
            said = [(noun,)] if noun is not None and noun in names else []
        else:
            said = sorted(mentions.said_names(mentions.truthful(trials)))
            if self.utterances == "attribute sets":
                said = sorted({tuple(sorted(template, key=names.index)) for template in said})
        reliability = _share_true(trials, names) if self.graded else {}
        cost = dict.fromkeys(names, self.word_cost)
        return Estimates(self.alpha, cost, reliability, list(map(list, said)), self.stop_cost)

    def _describe(self, model: Estimates, trials: Corpus) -> Iterable[Ties]:
        return self.utterances_of(model).describe(trials, model.parameters(), self.decoding)

    def _log_probability(
        self, model: Estimates, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array:
        return self.utterances_of(model).log_probability(trials, model.parameters(), descriptions)


class FittedSpeaker(RationalSpeaker):
    """A `RationalSpeaker` with alpha, and each attribute's cost and reliability, fitted by maximum
    likelihood to the descriptions that are true of their target.

    Args:
        model: "GP" or "IP".
        graded: whether reliabilities are fitted; if not, meaning is Boolean.
        decoding: "probable", or "dice" for the best expected Dice.
        utterances: what can be said, as for `RationalSpeaker`.
        noun: the attribute that a grammar requires, if most training descriptions have it.
    """

    def __init__(
        self,
        model: str = "IP",
        graded: bool = True,
        decoding: str = "probable",
        utterances: str = "attribute sets",
        noun: str | None = DEFAULT_NOUN,
    ) -> None:
        super().__init__(model, graded, utterances, noun=noun)
        self.decoding = choice(decoding, DECODINGS, "decoding")
        if decoding == "dice" and utterances in ("attested", "grammar"):
            raise PipelineError('decoding for Dice needs "templates" or "attribute sets"')

    def problem(self, trials: Corpus) -> Problem:
        """What there is to fit in one domain's trials."""
        usable = mentions.truthful(trials).require("description that is true of its target")
        unfitted = super()._fit(trials if self.utterances in ("attested", "grammar") else usable)
        if self.utterances in ("attribute sets", "grammar"):  # they model the words, not the order
            usable = mentions.in_order(usable, list(unfitted.cost))
        return Problem(unfitted, self.utterances_of(unfitted), usable)

    def _fit(self, trials: Corpus) -> Estimates:
        problem = self.problem(trials)
        optimum = maximise(problem.likelihood)
        if not optimum.converged:
            raise PipelineError(
                f"{trials.name}: the fit did not converge; `fit` shows where it ends"
            )
        return problem.estimates(problem.report(optimum.point))


class Problem:
    """The optimiser sees log alpha and alpha times each cost, which trade off far less."""

    def __init__(self, unfitted: Estimates, utterances: Utterances, trials: Corpus) -> None:
        self.unfitted, self.utterances, self.trials = unfitted, utterances, trials
        each = (len(unfitted.cost),)
        free = {
            "log alpha": Free((), np.log(0.01), np.log(100), vague=1.5),
            "scaled cost": Free(each, -50, 50, vague=5, prior=Prior("normal", (0, 5))),
        }
        if unfitted.reliability:
            free["reliability"] = Free(each, 0.5, 1 - 1e-6, vague=0.5)
        starts = [{"log alpha": np.log(a), "scaled cost": 0, "reliability": v} for a, v in STARTS]
        self.likelihood = Likelihood(_log_steps, free, starts, *utterances.observe(trials))

    def labels(self) -> dict[str, list[str]]:
        parameters, attributes, _ = zip(*self.unfitted.rows())
        return {"parameter": list(parameters), "attribute": list(attributes)}

    def report(self, point: Array) -> Array:
        alpha, cost, _, reliability = _parameters(self.likelihood.values(point), np)
        return np.concatenate([[alpha], cost, [] if reliability is None else reliability])

    def estimates(self, reported: Array) -> Estimates:
        alpha, *rest = reported.tolist()
        names = list(self.unfitted.cost)
        cost, reliability = dict(zip(names, rest)), dict(zip(names, rest[len(names) :]))
        return replace(self.unfitted, alpha=alpha, cost=cost, reliability=reliability)

    @cached_property
    def responses(self) -> Responses:
        """Over templates: each one in each game."""
        filled = cast(Filled, self.utterances)
        game, said = filled.observed(self.trials)
        labels = np.array([" ".join(names) for names in self.unfitted.alternatives], dtype=object)
        case = np.arange((game.max() + 1) * len(labels)) // len(labels)
        observed = marking((game * len(labels) + said)[:, None], len(case))
        return Responses(np.resize(labels, len(case)), case, game, observed)

    def probabilities(self, point: Array) -> Array:
        parameters = _parameters(self.likelihood.values(point), np)
        return np.exp(cast(Filled, self.utterances).speak(self.trials, parameters)[0]).T.ravel()


def _parameters(values: Values, xp: Any) -> Parameters:
    alpha = xp.exp(values["log alpha"])
    return Parameters(alpha, values["scaled cost"] / alpha, reliability=values.get("reliability"))


def _log_steps(values: Values, games: model.TargetGames, log: Arithmetic) -> Array:
    weights = model.target_weights(games, _parameters(values, log.xp), log)
    return agents.normalise(weights, games.rivals, log)


def _share_true(trials: Corpus, names: Sequence[str]) -> dict[str, float]:
    """The share of each attribute's mentions that were true, by Laplace's rule; at least 1/2."""
    said: Counter[str] = Counter()
    true: Counter[str] = Counter()
    for word, is_true in mentions.with_truth(trials):
        name, value, _ = split_word(word)
        said[name] += trials.is_real(value)
        true[name] += is_true
    return {name: max(0.5, (true[name] + 1) / (said[name] + 2)) for name in names}
