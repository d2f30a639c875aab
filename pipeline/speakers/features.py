"""What a learned speaker sees of a scene, as named arrays. No trial or scene name is among it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN
from pipeline.speakers.preference_order import chosen_in_order
from pipeline.speakers.scenes import Scenes
from pipeline.speakers.templates import Templates
from pipeline.trials.corpus import Array
from pipeline.trials.trial import LOCATION

LISTENER_FEATURES = (
    "log literal listener",
    "singles out the target",
    "needless attributes",
    "singles out the target without its location",
)


class Features(NamedTuple):
    """Each kind maps a feature's name to its values, with trials on the last axis."""

    cues: dict[str, Array]  # [trial]; has a weight for each attribute
    per_attribute: dict[str, Array]  # [attribute, trial]; has one weight
    per_listener: dict[str, Array]  # [trial]; has a weight for each of the listener's features

    def plus(self, other: Features) -> Features:
        return Features(*(mine | theirs for mine, theirs in zip(self, other)))


def scene_features(
    cues: dict[str, Array], scenes: Scenes, pragmatic: bool, preference: Sequence[int]
) -> Features:
    always = np.ones(scenes.true.shape[1])
    found = Features({"always": 3 * always} | cues, {}, {})
    found.per_attribute["value unknown"] = 1.0 * ~scenes.true
    if pragmatic:
        distractors = np.maximum(scenes.present.sum(0) - 1, 1)
        excluded = scenes.differs.sum(1) / distractors
        found.per_attribute["share of distractors ruled out"] = excluded
        found.per_attribute["rules out every distractor"] = 1.0 * (excluded == 1)
        found.per_listener[""] = always
    if preference:  # it rules out an object that no attribute before it does
        chosen = chosen_in_order(scenes.differs, list(preference))
        found.per_attribute["the Incremental Algorithm chooses it"] = 1.0 * chosen
    return found


def listener_features(scenes: Scenes, templates: Templates, names: Sequence[str]) -> Array:
    """[feature, node, trial]. An attribute is needless if no object fails on it alone."""
    differs = scenes.differs.astype(np.float32).transpose(2, 0, 1)  # [trial, attribute, object]
    failed = templates.said.astype(np.float32) @ differs
    true = (failed == 0).transpose(1, 2, 0).astype(np.uint16)
    belief = agents.listener(true, scenes.present, PLAIN, agents.FIRST_REFERENT)
    log_listener = LOG.over(*belief.lifted(LOG))[:, 0]
    decisive = (failed == 1).astype(np.float32) @ differs.transpose(0, 2, 1) > 0
    needless = ((templates.added > 0) & ~decisive).sum(2).T
    singles_out = (log_listener == 0) & templates.ends[:, None]
    located = templates.said @ np.array([name in LOCATION for name in names]) > 0
    return np.array([log_listener, singles_out, needless, singles_out & ~located[:, None]], float)
