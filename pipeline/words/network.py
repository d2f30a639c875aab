"""Two small recurrent networks, written once for numpy's arrays and JAX's.

Both read a prefix token by token with a GRU. The meaning network scores how well it fits an
object, and the speaker network gives the next token for an object. Before any token the state is
all zeros, so the empty prefix fits every object alike.
"""

from typing import Any

import numpy as np

from pipeline.rsa.arithmetic import Array

Weights = dict[str, Array]
Shapes = dict[str, tuple[int, ...]]

UNITS, EMBEDDING, HIDDEN, STYLE = 64, 48, 96, 16
STYLE_GAIN = 4.0  # a person is met in few steps, so what is learned there must count for more


def meaning_shapes(pieces: int, features: int) -> Shapes:
    return _reading(pieces) | {"state_to_feature": (UNITS, features)}


def speaker_shapes(pieces: int, features: int, tokens: int, styles: int) -> Shapes:
    return _reading(pieces) | {
        "style": (styles, STYLE),
        "state_to_hidden": (UNITS, HIDDEN),
        "feature_to_hidden": (features, HIDDEN),
        "style_to_hidden": (STYLE, HIDDEN),
        "hidden_bias": (HIDDEN,),
        "hidden_to_token": (HIDDEN, tokens),
        "token_bias": (tokens,),
        "naming": (1,),
    }


def _reading(pieces: int) -> Shapes:
    return {
        "embedding": (pieces, EMBEDDING),
        "from_input": (EMBEDDING, 3 * UNITS),
        "from_state": (UNITS, 3 * UNITS),
        "gate_bias": (3 * UNITS,),
    }


def gate_inputs(weights: Weights, pieces: Array, kept: Any = 1) -> Array:
    """From the numbers of a token's [..., piece]. Training drops what is not `kept`."""
    embedded = weights["embedding"][pieces].sum(-2) * kept
    return embedded @ weights["from_input"] + weights["gate_bias"]


def step(weights: Weights, state: Any, inputs: Any, xp: Any = np) -> Any:
    """The GRU's next state."""
    recalled = state @ weights["from_state"]
    gates = 0.5 + 0.5 * xp.tanh(0.5 * (inputs[..., : 2 * UNITS] + recalled[..., : 2 * UNITS]))
    proposal = xp.tanh(inputs[..., 2 * UNITS :] + gates[..., :UNITS] * recalled[..., 2 * UNITS :])
    return state + gates[..., UNITS:] * (proposal - state)


def next_token_scores(
    weights: Weights, state: Array, features: Array, styles: Array, named: Any, xp: Any = np
) -> Array:
    """Log probabilities, but for a constant.

    `styles` [..., 2] are the condition's and the person's rows, or 0 for one that is not known.
    `named` marks the tokens that name the object's values.
    """
    style = STYLE_GAIN * (weights["style"][styles] * (styles > 0)[..., None]).sum(-2)
    hidden = features @ weights["feature_to_hidden"] + state @ weights["state_to_hidden"]
    hidden = xp.maximum(hidden + style @ weights["style_to_hidden"] + weights["hidden_bias"], 0)
    scores = hidden.reshape(-1, HIDDEN) @ weights["hidden_to_token"] + weights["token_bias"]
    return scores.reshape(*hidden.shape[:-1], -1) + weights["naming"] * named
