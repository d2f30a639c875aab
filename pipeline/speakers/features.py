"""What a learned speaker sees of a scene, as named arrays. No trial or scene name is among it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.speakers.attribute_sets import AttributeSets
from pipeline.speakers.scenes import Scenes
from pipeline.trials.corpus import Array, Corpus

LISTENER_FEATURES = ("log literal listener", "singles out the target", "needless attributes")
CHUNK_CELLS = 4_000_000


class Features(NamedTuple):
    """Each kind maps a feature's name to its values, with trials on the last axis."""

    cues: dict[str, Array]  # [trial]; has a weight for each attribute
    per_attribute: dict[str, Array]  # [attribute, trial]; has one weight
    per_choice: dict[str, Array]  # [node, trial]; has one weight

    def plus(self, other: "Features") -> "Features":
        return Features(*(mine | theirs for mine, theirs in zip(self, other)))


def cue_sets(trials: Corpus, scenes: Scenes) -> list[set[str]]:
    """For each trial, the target's values (its position among them) and the condition."""
    return [
        {f"target {word}" for word in words if word}
        | ({f"condition {condition}"} if condition else set())
        for words, condition in zip(scenes.words.T, trials.column("condition"))
    ]


def scene_features(
    trials: Corpus, scenes: Scenes, sets: AttributeSets, cues: Sequence[str], pragmatic: bool
) -> Features:
    present = cue_sets(trials, scenes)
    indicators = {cue: np.array([cue in own for own in present], dtype=float) for cue in cues}
    found = Features({"always": np.full(len(trials), 3.0)} | indicators, {}, {})
    found.per_attribute["value unknown"] = 1.0 * ~scenes.true
    if pragmatic:
        distractors = np.maximum(scenes.present.sum(0) - 1, 1)
        excluded = scenes.differs.sum(1) / distractors
        found.per_attribute["share of distractors ruled out"] = excluded
        found.per_attribute["rules out every distractor"] = 1.0 * (excluded == 1)
        found.per_choice.update(zip(LISTENER_FEATURES, _listener_features(scenes, sets)))
    return found


def _listener_features(scenes: Scenes, sets: AttributeSets) -> Array:
    """[feature, node, trial]. An attribute is needless if no object fails on it alone."""
    differs, said = scenes.differs.astype(np.float32), sets.said.astype(np.float32)
    _, objects, trials = differs.shape
    features = np.empty((len(LISTENER_FEATURES), len(said), trials))
    step = max(1, CHUNK_CELLS // (len(said) * objects))
    for start in range(0, trials, step):
        part = slice(start, start + step)
        own = differs[..., part].transpose(2, 0, 1)  # [trial, attribute, object]
        failed = said @ own
        left: Array = ((failed == 0) & scenes.present[:, part].T[:, None]).sum(2).T
        decisive: Array = (failed == 1).astype(np.float32) @ own.transpose(0, 2, 1) > 0
        needless = (sets.added * ~decisive).sum(2).T
        features[..., part] = -np.log(left), (left == 1) * sets.ends.reshape(-1, 1), needless
    return features
