"""GP or IP with alpha, costs and reliabilities estimated by maximum likelihood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, number, unknown
from pipeline.speakers import habits
from pipeline.speakers.attribute_sets import DECODINGS, AttributeSets, check_alternatives
from pipeline.speakers.inventory import MODELS
from pipeline.speakers.likelihood import Likelihood, parameters, point_of
from pipeline.speakers.protocol import Probabilistic, Ties
from pipeline.speakers.scenes import Scenes
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import Description

RANGES = {"alpha": (1e-9, 1e9), "cost": (-1e9, 1e9), "reliability": (0.5, 1)}


@dataclass(frozen=True)
class Estimates:
    """`cost` lists the attributes in spoken order. Boolean meaning has no reliabilities."""

    alpha: float
    cost: dict[str, float]
    reliability: dict[str, float]
    alternatives: list[list[str]]

    def check(self) -> None:
        for parameter, name, value in self.rows():
            number(value, f"{parameter} {name}", *RANGES[parameter])
        check_alternatives(self.alternatives, list(self.cost))
        self.point()

    def point(self) -> Array:
        reliability = [self.reliability[name] for name in self.cost] if self.reliability else []
        return point_of(self.alpha, list(self.cost.values()), reliability)

    def rows(self) -> list[tuple[str, str, float]]:
        """Parameter, attribute and value, in the order of `point`."""
        tables = {"cost": self.cost, "reliability": self.reliability}
        rest = [(kind, name, value) for kind, own in tables.items() for name, value in own.items()]
        return [("alpha", "", self.alpha), *rest]


class FittedSpeaker(Probabilistic[Estimates]):
    """Chooses among the sets of attributes that people used, with the target's values.

    It is fitted to the descriptions that are wholly true of their target.
    """

    def __init__(self, model: str = "IP", graded: bool = True, decoding: str = "probable") -> None:
        super().__init__()
        for kind, choice, known in (("model", model, MODELS), ("decoding", decoding, DECODINGS)):
            if choice not in known:
                raise unknown(kind, choice, known)
        self.model, self.graded, self.decoding = model, graded, decoding

    def weights(self) -> pd.DataFrame:
        rows = [(domain, *row) for domain, model in self.models.items() for row in model.rows()]
        return pd.DataFrame(rows, columns=["domain", "parameter", "attribute", "estimate"])

    def likelihood(self, model: Estimates, trials: Corpus) -> tuple[Likelihood, Scenes]:
        scenes = Scenes.of(trials, list(model.cost))
        choices = AttributeSets(model.alternatives, list(model.cost), self.model == "IP")
        return Likelihood(choices, scenes, self.graded), scenes

    def _fit(self, trials: Corpus) -> Estimates:
        trials = truthful(trials)
        if not len(trials):
            raise PipelineError(f"{trials.name}: no description is true of its target; check them")
        names = habits.spoken_order(trials)
        used = {tuple(sorted(said, key=names.index)) for said in habits.said_names(trials)}
        blank = Estimates(1.0, dict.fromkeys(names, 0.0), {}, sorted(map(list, used)))
        likelihood, scenes = self.likelihood(blank, trials)
        said = likelihood.sets.index(scenes.mentioned(trials.column("description"))[0])
        alpha, *rest = parameters(likelihood.maximise(likelihood.counts(said)), len(names))
        cost, reliability = (dict(zip(names, values.tolist())) for values in rest)
        return Estimates(alpha, cost, reliability, blank.alternatives)

    def _describe(self, model: Estimates, trials: Corpus) -> Iterator[Ties]:
        likelihood, scenes = self.likelihood(model, trials)
        log_probability = likelihood.log_probabilities(model.point())
        return likelihood.sets.decode(log_probability, scenes, self.decoding)

    def _log_probability(
        self, model: Estimates, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array:
        likelihood, scenes = self.likelihood(model, trials)
        log_probability = likelihood.log_probabilities(model.point())
        return likelihood.sets.look_up(log_probability, scenes, descriptions)


def truthful(trials: Corpus) -> Corpus:
    """The trials whose description says only true values of the target."""
    scenes = Scenes.of(trials, trials.target_attributes())
    said, whole = scenes.mentioned(trials.column("description"))
    return trials.select(whole & said.any(0) & ~np.any(said & ~scenes.true, axis=0))
