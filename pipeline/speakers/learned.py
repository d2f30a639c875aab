"""Speakers that learn which attributes people mention, from features of the scene."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, choice, flag, number
from pipeline.speakers import cues, mentions
from pipeline.speakers.features import scene_features
from pipeline.speakers.log_linear import LogLinear
from pipeline.speakers.protocol import Probabilistic, Ties
from pipeline.speakers.scenes import Scenes, said_attributes, target_words
from pipeline.speakers.styles import Style, departures, style_features, summed
from pipeline.speakers.templates import DECODINGS, Templates, check_templates
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import LOCATION, Description

USUAL_SETS, MOST_SETS = 128, 1024


@dataclass(frozen=True)
class Weights:
    """One domain's model. `adapted` and `styles` are empty unless it adapts to speakers."""

    names: list[str]
    alternatives: list[list[str]]
    cues: list[str]
    population: dict[str, float] = field(default_factory=dict)
    penalty: float = 0.0
    adapted: dict[str, float] = field(default_factory=dict)
    styles: dict[str, Style] = field(default_factory=dict)
    narrow: list[str] = field(default_factory=list)  # see `cues.py`
    preference: list[str] = field(default_factory=list)  # the names, most mentioned first

    def check(self) -> None:
        for feature, weight in (*self.population.items(), *self.adapted.items()):
            number(weight, feature)
        check_templates(self.alternatives, self.names)
        if self.preference and sorted(self.preference) != sorted(self.names):
            raise PipelineError("the preference must be an order of the model's attributes")


class LearnedSpeaker(Probabilistic[Weights]):
    """A log-linear speaker that chooses a set of attributes whole, or one attribute at a time.

    Args:
        incremental: whether it chooses one attribute at a time.
        adaptive: whether it uses how the same person's training descriptions departed from the
            population's, in every domain.
        pragmatic: whether it sees the distractors; False is for ablation.
        decoding: "dice" for the best expected Dice, or "probable" for the likeliest description.
    """

    def __init__(
        self,
        incremental: bool = False,
        adaptive: bool = False,
        pragmatic: bool = True,
        decoding: str = "dice",
    ) -> None:
        super().__init__()
        self.incremental = flag(incremental, "incremental")
        self.adaptive, self.pragmatic = flag(adaptive, "adaptive"), flag(pragmatic, "pragmatic")
        self.decoding = choice(decoding, DECODINGS, "decoding")

    def fit(self, trials: Corpus) -> Self:
        """Learn from the corpus's described trials that have a single target."""
        super().fit(trials)
        if self.adaptive:
            named = trials.usable().by_name()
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
        names = mentions.spoken_order(trials) + mentions.placeholders(trials, cues.RAREST_CUE)
        words = target_words(trials, names)
        said = _said(words, trials)
        if not any(said):
            raise PipelineError(f"{trials.name}: no description has a value of its target")
        sets = [[names[a] for a in members] for members in _candidates(said, len(names))]
        useful, narrow = cues.useful_cues(trials, words)
        counts = mentions.counts(trials)
        usual = sorted(names, key=lambda name: (name in LOCATION, -counts[name], name))
        model = Weights(names, sets, useful, narrow=narrow, preference=usual * self.pragmatic)
        chooser, _ = self._chooser(model, trials)
        population, penalty = chooser.train(chooser.templates.numbers(said))
        return replace(model, population=population, penalty=penalty)

    def _adapt(self, trials: Corpus) -> None:
        lessons = []
        for domain, _, part in trials.domains():
            model = self.models[domain]
            chooser, words = self._chooser(model, part)
            said, templates = _said(words, part), chooser.templates
            expected = templates.members.T @ np.exp(chooser.log_probabilities(model.population))
            mentioned = np.array([[a in own for own in said] for a in range(len(words))])
            own = departures(model.names, mentioned, expected[:, chooser.game])
            self.models[domain] = replace(model, styles=summed(part.column("speaker"), own))
            lessons.append((domain, part, templates.numbers(said), own))
        for domain, part, numbers, own in lessons:
            chooser, _ = self._chooser(self.models[domain], part, styled=True, leaving_out=own)
            self.models[domain] = replace(self.models[domain], adapted=chooser.train(numbers)[0])

    def _describe(self, model: Weights, trials: Corpus) -> Iterator[Ties]:
        templates, *predicted = self._predict(model, trials)
        return templates.decode(*predicted, self.decoding)

    def _log_probability(
        self, model: Weights, trials: Corpus, descriptions: Sequence[Description]
    ) -> Array:
        templates, *predicted = self._predict(model, trials)
        return templates.look_up(*predicted, descriptions)

    def _predict(self, model: Weights, trials: Corpus) -> tuple[Any, ...]:
        """The templates, log probabilities [template, game], and each trial's game and words."""
        chooser, words = self._chooser(model, trials, styled=bool(model.adapted))
        log_probability, game = chooser.log_probabilities(model.population), chooser.game
        if model.adapted:
            people = trials.column("speaker")
            known = [any(who in m.styles for m in self.models.values()) for who in people]
            game = np.where(known, game + log_probability.shape[1], game)
            log_probability = np.hstack([log_probability, chooser.log_probabilities(model.adapted)])
        return chooser.templates, log_probability, game, words

    def _chooser(
        self,
        model: Weights,
        trials: Corpus,
        styled: bool = False,
        leaving_out: Sequence[Style] | None = None,
    ) -> tuple[LogLinear, Array]:
        templates = Templates(model.alternatives, model.names, self.incremental)
        scenes, words = Scenes.of(trials, model.names), target_words(trials, model.names)
        present, order = (
            cues.indicators(model.cues, trials, words),
            map(model.names.index, model.preference),
        )
        features = scene_features(present, scenes, self.pragmatic, list(order))
        if styled:
            elsewhere = [other.styles for other in self.models.values() if other is not model]
            people = trials.column("speaker")
            features = features.plus(
                style_features(model.names, people, model.styles, elsewhere, leaving_out, features)
            )
        scales = cues.scales(model.names, model.narrow)
        return LogLinear(model.names, templates, scenes, features, words != "", scales), words


def _said(words: Array, trials: Corpus) -> list[list[int]]:
    """The attributes that each description gives a true value of; their order is not learned."""
    return list(map(sorted, said_attributes(words, trials.column("description"))[0]))


def _candidates(said: list[list[int]], attributes: int) -> list[tuple[int, ...]]:
    """The sets that people used, then those one attribute away from the commonest."""
    used = Counter(map(frozenset, said))
    nearby: Counter[frozenset[int]] = Counter()
    for members, count in used.items():
        nearby.update({members ^ {attribute}: count for attribute in range(attributes)})
    singles = {frozenset([attribute]) for attribute in range(attributes)}
    ranked = sorted(
        filter(None, {*used, *nearby, *singles}),
        key=lambda s: (s not in singles, -used[s], -nearby[s], sorted(s)),
    )
    kept = ranked[: min(max(USUAL_SETS, len({*used, *singles})), MOST_SETS)]
    return sorted(tuple(sorted(members)) for members in kept)
