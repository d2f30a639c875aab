"""A synthetic corpus with TUNA's attributes, generated from a seed at any size."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pipeline.errors import whole
from pipeline.trials.corpus import SYNTHETIC_PREFIX, Array, Corpus, concatenate, make_table
from pipeline.trials.sample_text import MANNERS, typed_text
from pipeline.trials.trial import TUNA_PLACEHOLDERS, make_word

SAMPLE_NAME = "synthetic sample"
OBJECTS = 7
COLUMNS, ROWS = 5, 3
YES_NO = ("0", "1")

# In spoken order: each attribute's values, and the chance that it is said unasked.
DOMAINS: dict[str, dict[str, tuple[tuple[str, ...], float]]] = {
    "furniture": {
        "size": (("large", "small"), 0.12),
        "colour": (("blue", "green", "grey", "red"), 0.75),
        "type": (("chair", "desk", "fan", "sofa"), 0.92),
        "orientation": (("back", "front", "left", "right"), 0.1),
    },
    "people": {
        "age": (("old", "young"), 0.05),
        "type": (("person",), 0.85),
        "hairColour": (("dark", "light"), 0.15),
        "hasHair": (YES_NO, 0.04),
        "hasBeard": (YES_NO, 0.3),
        "hasGlasses": (YES_NO, 0.3),
        "hasSuit": (YES_NO, 0.01),
        "hasShirt": (YES_NO, 0.01),
        "hasTie": (YES_NO, 0.01),
        "orientation": (("front", "left", "right"), 0.02),
    },
}
SCENES = ["furniture"] * 7 + ["people"] * 6
POSITIONS = {"y-dimension": tuple("123"), "x-dimension": tuple("12345")}


def sample_corpus(trials: int = 780, seed: int = 0) -> Corpus:
    """Synthetic speakers who each describe the same 13 scenes, with positions shuffled.

    Args:
        trials: how many trials to make.
        seed: the same seed gives the same trials.
    """
    rng, trials = np.random.default_rng(whole(seed, "seed")), whole(trials, "trials", 1)
    speaker, scene = np.divmod(np.arange(trials), len(SCENES))
    wordiness = rng.normal(size=trials // len(SCENES) + 1)
    parts = []
    for domain in DOMAINS:
        rows = np.array(SCENES)[scene] == domain
        parts.append(_domain(domain, speaker[rows], scene[rows], wordiness, rng))
    return replace(concatenate(parts), name=SAMPLE_NAME, placeholders=TUNA_PLACEHOLDERS)


def _domain(
    domain: str, speaker: Array, scene: Array, wordiness: Array, rng: np.random.Generator
) -> Corpus:
    values = {name: options for name, (options, _) in DOMAINS[domain].items()}
    codes = {
        name: rng.integers(len(options), size=(len(SCENES), OBJECTS), dtype=np.int8)[scene]
        for name, options in values.items()
    }
    grid = np.tile(np.arange(COLUMNS * ROWS, dtype=np.int8), (len(scene), 1))
    cells = rng.permuted(grid, axis=1)[:, :OBJECTS]
    codes |= dict(zip(POSITIONS, np.divmod(cells, COLUMNS)))
    values |= POSITIONS

    locates = speaker % 2 == 0
    chance = {name: np.full(len(scene), p) for name, (_, p) in DOMAINS[domain].items()}
    chance |= dict.fromkeys(POSITIONS, np.where(locates, 0.3, 0.005))
    said = {n: rng.random(len(scene)) < p ** np.exp(-wordiness[speaker]) for n, p in chance.items()}
    confusable = np.ones((len(scene), OBJECTS - 1), dtype=bool)
    differs = {name: code[:, 1:] != code[:, :1] for name, code in codes.items()}
    for name in codes:
        confusable &= ~(differs[name] & said[name][:, None])
    for name in sorted(codes, key=lambda name: -chance[name][~locates].sum()):
        said[name] |= (confusable & differs[name]).any(1)  # until the target stands out
        confusable &= ~(differs[name] & said[name][:, None])

    digits = [np.where(said[name], codes[name][:, 0] + 1, 0) for name in codes]
    keys = np.ravel_multi_index(digits, [len(values[name]) + 1 for name in codes])
    _, examples, which = np.unique(keys, return_index=True, return_inverse=True)
    descriptions = [
        tuple(make_word(n, values[n][codes[n][row, 0]]) for n in codes if said[n][row])
        for row in examples
    ]
    typed = cache(typed_text)
    speakers, scenes = (speaker + 1).astype(str).tolist(), (scene + 1).astype(str).tolist()
    table = make_table(
        objects=np.full(len(scene), OBJECTS),
        targets=np.ones(len(scene)),
        trial=[f"{SYNTHETIC_PREFIX}s{s}t{t}" for s, t in zip(speakers, scenes)],
        domain=[domain] * len(scene),
        speaker=speakers,
        scene=scenes,
        condition=np.array(["-LOC", "+LOC"], dtype=object)[locates.astype(int)],
        description=[descriptions[index] for index in which],
        text=[
            typed(descriptions[index], manner)
            for index, manner in zip(which, speaker // 2 % MANNERS)
        ],
    )
    return Corpus(table, {n: pd.Categorical.from_codes(codes[n].ravel(), values[n]) for n in codes})
