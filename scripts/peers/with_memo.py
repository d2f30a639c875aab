# mypy: ignore-errors
# ruff: noqa: F821, N802, N806
"""GP and IP in memo, vectorised over games and jitted. memo's own syntax is not Python's."""

import jax
import jax.numpy as jnp
import numpy as np
from memo import memo
from with_jax import padded_words

# memo reads its domains from globals when it compiles a model.
CONTEXTS = OPTIONS = REFERENTS = None


@jax.jit
def look_up(table, context, option, referent):
    return table[context, option, referent]


def _models():
    @memo
    def L0[c: CONTEXTS, o: OPTIONS, r: REFERENTS](meaning: ...):
        listener: knows(c, o)
        listener: chooses(r in REFERENTS, wpp=look_up(meaning, c, o, r))
        return Pr[listener.r == r]

    @memo
    def S1[c: CONTEXTS, o: OPTIONS, r: REFERENTS](literal: ..., cheapness: ..., alpha):
        speaker: knows(c, r)
        speaker: chooses(
            o in OPTIONS, wpp=look_up(literal, c, o, r) ** alpha * look_up(cheapness, c, o, 0)
        )
        return Pr[speaker.o == o]

    return L0, S1


def build(speaker, rows, referents):
    """From truth [game, word, referent] to [game, utterance, row]."""
    global CONTEXTS, OPTIONS, REFERENTS
    paths, context = speaker.paths, speaker.point
    option = np.array([(context[:node] == own).sum() for node, own in enumerate(context)])
    CONTEXTS, OPTIONS, REFERENTS = map(np.arange, (context.max() + 1, option.max() + 1, referents))
    L0, S1 = _models()
    through = np.zeros((len(CONTEXTS), len(OPTIONS), len(paths)))
    for utterance, path in enumerate(paths):
        through[context[path], option[path], utterance] = 1
    cheapness = np.zeros((*through.shape[:2], 1))
    cheapness[context, option, 0] = np.exp(-speaker.alpha * speaker.cost)
    words, steps = padded_words(speaker.utterances), padded_words(paths)
    real = (np.arange(steps.shape[1]) < np.array([len(path) for path in paths])[:, None])[..., None]

    def one_game(truth):
        meaning = truth[words].all(1).astype(float)
        meaning = through @ meaning if speaker.incremental else meaning[None]
        step = S1(L0(meaning), jnp.asarray(cheapness), speaker.alpha)[..., rows]
        return jnp.where(real, step[context[steps], option[steps]], 1).prod(1)

    return jax.jit(jax.vmap(one_game))
