"""What may make a learned speaker mention an attribute: the target's values, and the condition.

A value that occurs in few scenes all but names one, and says nothing about other attributes in a
new scene. Such a narrow cue weighs on its own attribute alone. What is particular to a scene goes
to a cue of its own, all of its narrow ones together, which a new scene simply lacks.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.trials.corpus import Array, Corpus

TARGET, TOGETHER = "target ", " & "
MOST_CUES, RAREST_CUE, FEWEST_SCENES = 100, 5, 10
NARROW_SCALE = 0.5  # so that general features explain what they can first


def cue_sets(trials: Corpus, words: Array) -> list[set[str]]:
    return [
        {TARGET + word for word in own if word}
        | ({f"condition {condition}"} if condition else set())
        for own, condition in zip(words.T.tolist(), trials.column("condition"))
    ]


def useful_cues(trials: Corpus, words: Array) -> tuple[list[str], list[str]]:
    """All the cues, and the narrow ones. A trial that names no scene is a scene of its own."""
    present, scenes = cue_sets(trials, words), defaultdict[Any, list[set[str]]](list)
    for scene, own in zip(trials.column("scene"), present):
        scenes[scene or len(scenes)].append(own)
    seen = Counter(cue for own in present for cue in own)
    spread = Counter(cue for own in scenes.values() for cue in set().union(*own))
    useful = {cue: count for cue, count in seen.items() if RAREST_CUE <= count < len(trials)}
    few = min(FEWEST_SCENES, len(scenes) - 1)
    narrow = {cue for cue in useful if cue.startswith(TARGET) and spread[cue] < few}
    of_scenes = {
        TOGETHER.join(sorted(narrow.intersection(*alike))): len(alike)
        for alike in scenes.values()
        if len(alike) >= RAREST_CUE and narrow.intersection(*alike)
    }
    useful, narrow = of_scenes | useful, narrow - of_scenes.keys()  # a lone one is its scene's own
    cues = sorted(sorted(useful, key=lambda cue: (-useful[cue], cue))[:MOST_CUES])
    return cues, [cue for cue in cues if cue in narrow or TOGETHER + TARGET in cue]


def indicators(cues: Sequence[str], trials: Corpus, words: Array) -> dict[str, Array]:
    """Whether each trial has each cue."""
    present = cue_sets(trials, words)
    parts = ({cue} if TOGETHER + TARGET not in cue else {*cue.split(TOGETHER)} for cue in cues)
    return {
        cue: np.array([all_of <= own for own in present], float) for cue, all_of in zip(cues, parts)
    }


def scales(names: Sequence[str], narrow: Sequence[str]) -> dict[str, float]:
    """How freely the weight of each narrow cue on each attribute may move, where 1 is usual."""
    return {
        f"{name} | {cue}": NARROW_SCALE
        * (TOGETHER + TARGET in cue or cue.startswith(f"{TARGET}{name}:"))
        for name in names
        for cue in narrow
    }
