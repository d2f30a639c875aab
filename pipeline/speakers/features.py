"""What a learned speaker sees of a scene, as named arrays. No trial or scene name is among it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN
from pipeline.speakers.scenes import Scenes
from pipeline.speakers.templates import Templates
from pipeline.trials.corpus import Array, Corpus

LISTENER_FEATURES = ("log literal listener", "singles out the target", "needless attributes")


class Features(NamedTuple):
    """Each kind maps a feature's name to its values, with trials on the last axis."""

    cues: dict[str, Array]  # [trial]; has a weight for each attribute
    per_attribute: dict[str, Array]  # [attribute, trial]; has one weight
    per_listener: dict[str, Array]  # [trial]; has a weight for each of the listener's features

    def plus(self, other: "Features") -> "Features":
        return Features(*(mine | theirs for mine, theirs in zip(self, other)))


def cue_sets(trials: Corpus, words: Array) -> list[set[str]]:
    """For each trial, the target's values (its position among them) and the condition."""
    return [
        {f"target {word}" for word in own if word}
        | ({f"condition {condition}"} if condition else set())
        for own, condition in zip(words.T.tolist(), trials.column("condition"))
    ]


def scene_features(
    present: list[set[str]], scenes: Scenes, cues: Sequence[str], pragmatic: bool
) -> Features:
    indicators = {cue: np.array([cue in own for own in present], dtype=float) for cue in cues}
    found = Features({"always": np.full(len(present), 3.0)} | indicators, {}, {})
    found.per_attribute["value unknown"] = 1.0 * ~scenes.true
    if pragmatic:
        distractors = np.maximum(scenes.present.sum(0) - 1, 1)
        excluded = scenes.differs.sum(1) / distractors
        found.per_attribute["share of distractors ruled out"] = excluded
        found.per_attribute["rules out every distractor"] = 1.0 * (excluded == 1)
        found.per_listener[""] = np.ones(len(present))
    return found


def listener_features(scenes: Scenes, templates: Templates) -> Array:
    """[feature, node, trial]. An attribute is needless if no object fails on it alone."""
    differs = scenes.differs.astype(np.float32).transpose(2, 0, 1)  # [trial, attribute, object]
    failed = templates.said.astype(np.float32) @ differs
    true = (failed == 0).transpose(1, 2, 0).astype(np.uint16)
    belief = agents.listener(true, scenes.present, PLAIN, agents.FIRST_REFERENT)
    log_listener = LOG.over(*belief.lifted(LOG))[:, 0]
    decisive = (failed == 1).astype(np.float32) @ differs.transpose(0, 2, 1) > 0
    needless = ((templates.added > 0) & ~decisive).sum(2).T
    singles_out = (log_listener == 0) & templates.ends[:, None]
    return np.array([log_listener, singles_out, needless], float)
