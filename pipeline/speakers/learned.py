"""Speakers that learn which attributes people mention, from features of the scene."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, number, unknown
from pipeline.speakers import habits
from pipeline.speakers.attribute_sets import DECODINGS, AttributeSets, check_alternatives
from pipeline.speakers.features import cue_sets, scene_features
from pipeline.speakers.log_linear import LogLinear
from pipeline.speakers.protocol import Probabilistic, Ties
from pipeline.speakers.scenes import Scenes
from pipeline.speakers.styles import Style, departures, style_features, summed
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import Description

USUAL_SETS, MOST_SETS, MOST_CUES = 128, 1024, 100
RAREST_CUE = 5


@dataclass(frozen=True)
class Weights:
    """One domain's model. The last two fields are empty unless it adapts to speakers."""

    names: list[str]
    alternatives: list[list[str]]
    cues: list[str]
    population: dict[str, float] = field(default_factory=dict)
    penalty: float = 0.0
    adapted: dict[str, float] = field(default_factory=dict)
    styles: dict[str, Style] = field(default_factory=dict)

    def check(self) -> None:
        for feature, weight in (*self.population.items(), *self.adapted.items()):
            number(weight, feature)
        check_alternatives(self.alternatives, self.names)


class LearnedSpeaker(Probabilistic[Weights]):
    """A log-linear speaker that chooses a set of attributes whole, or one attribute at a time.

    `adaptive` adds how the same person's training descriptions departed from the population's,
    in every domain. `pragmatic=False` hides the distractors, for ablation. `decoding` is "dice"
    for the best expected Dice, or "probable" for the most probable description.
    """

    def __init__(
        self,
        incremental: bool = False,
        adaptive: bool = False,
        pragmatic: bool = True,
        decoding: str = "dice",
    ) -> None:
        super().__init__()
        if decoding not in DECODINGS:
            raise unknown("decoding", decoding, DECODINGS)
        self.incremental, self.adaptive = incremental, adaptive
        self.pragmatic, self.decoding = pragmatic, decoding

    def fit(self, trials: Corpus) -> "LearnedSpeaker":
        super().fit(trials)
        if self.adaptive:
            named = trials.singular().described()
            self._adapt(named.select(named.column("speaker") != ""))
        return self

    def weights(self) -> pd.DataFrame:
        """A row per feature: the weight for a new speaker and, if adaptive, for a known one."""
        tables = {
            domain: pd.DataFrame({"weight": model.population, "known_speaker": model.adapted})
            for domain, model in self.models.items()
        }
        table = pd.concat(tables, names=["domain", "feature"]).reset_index()
        return table if self.adaptive else table.drop(columns="known_speaker")

    def _fit(self, trials: Corpus) -> Weights:
        names = habits.spoken_order(trials) + habits.placeholders(trials, RAREST_CUE)
        scenes = Scenes.of(trials, names)
        said = scenes.mentioned(trials.column("description"))[0]
        if not said.any():
            raise PipelineError(f"{trials.name}: no description has a value of its target")
        seen = Counter(cue for cues in cue_sets(trials, scenes) for cue in cues)
        useful = [cue for cue, count in seen.items() if RAREST_CUE <= count < len(trials)]
        cues = sorted(sorted(useful, key=lambda cue: (-seen[cue], cue))[:MOST_CUES])
        blank = Weights(names, [[names[a] for a in members] for members in _candidates(said)], cues)
        chooser, _ = self._chooser(blank, trials)
        population, penalty = chooser.train(chooser.sets.index(said))
        return replace(blank, population=population, penalty=penalty)

    def _adapt(self, trials: Corpus) -> None:
        lessons = []
        for domain, _, part in trials.domains():
            model = self.models[domain]
            chooser, scenes = self._chooser(model, part)
            said = scenes.mentioned(part.column("description"))[0]
            expected = np.exp(chooser.log_probabilities(chooser.vector(model.population)))
            own = departures(model.names, said, chooser.sets.members.T @ expected)
            self.models[domain] = replace(model, styles=summed(part.column("speaker"), own))
            lessons.append((domain, part, chooser.sets.index(said), own))
        for domain, part, said, own in lessons:
            chooser, _ = self._chooser(self.models[domain], part, styled=True, leaving_out=own)
            self.models[domain] = replace(self.models[domain], adapted=chooser.train(said)[0])

    def _describe(self, model: Weights, trials: Corpus) -> Iterator[Ties]:
        log_probability, sets, scenes = self._predict(model, trials)
        return sets.decode(log_probability, scenes, self.decoding)

    def _log_probability(
        self, model: Weights, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array:
        log_probability, sets, scenes = self._predict(model, trials)
        return sets.look_up(log_probability, scenes, descriptions)

    def _predict(self, model: Weights, trials: Corpus) -> tuple[Array, AttributeSets, Scenes]:
        chooser, scenes = self._chooser(model, trials, styled=bool(model.adapted))
        log_probability = chooser.log_probabilities(chooser.vector(model.population))
        if model.adapted:
            people = trials.column("speaker")
            known = [any(who in m.styles for m in self.models.values()) for who in people]
            adapted = chooser.log_probabilities(chooser.vector(model.adapted))
            log_probability = np.where(known, adapted, log_probability)
        return log_probability, chooser.sets, scenes

    def _chooser(
        self,
        model: Weights,
        trials: Corpus,
        styled: bool = False,
        leaving_out: Sequence[Style] | None = None,
    ) -> tuple[LogLinear, Scenes]:
        sets = AttributeSets(model.alternatives, model.names, self.incremental)
        sets.check_size(len(trials))
        scenes = Scenes.of(trials, model.names)
        features = scene_features(trials, scenes, sets, model.cues, self.pragmatic)
        if styled:
            elsewhere = [other.styles for other in self.models.values() if other is not model]
            people = trials.column("speaker")
            features = features.plus(
                style_features(model.names, people, model.styles, elsewhere, leaving_out, features)
            )
        return LogLinear(model.names, sets, features, scenes.words != ""), scenes


def _candidates(said: Array) -> list[tuple[int, ...]]:
    """The sets that people used, then those one attribute away from the commonest."""
    used = Counter(frozenset(np.flatnonzero(column).tolist()) for column in said.T)
    nearby: Counter[frozenset[int]] = Counter()
    for members, count in used.items():
        nearby.update({members ^ {attribute}: count for attribute in range(len(said))})
    singles = {frozenset([attribute]) for attribute in range(len(said))}
    ranked = sorted(
        filter(None, {*used, *nearby, *singles}),
        key=lambda s: (s not in singles, -used[s], -nearby[s], sorted(s)),
    )
    kept = ranked[: min(max(USUAL_SETS, len({*used, *singles})), MOST_SETS)]
    return sorted(tuple(sorted(members)) for members in kept)
