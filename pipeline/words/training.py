"""Train the networks with JAX. The texts run end to end, in lanes that are cut into steps."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pipeline.rsa.arithmetic import Array
from pipeline.words import network
from pipeline.words.network import EMBEDDING, UNITS, Shapes, Weights
from pipeline.words.objects import ObjectTable

LANES, TOKENS_A_LANE = 48, 12
PASSES, FEWEST_STEPS = 14, 200
SPEAKER_SHARE = 0.7  # of those steps; a speaker soon learns its texts by heart
LEARNING_RATE, DECAY = 0.007, 0.6
DROPOUT, PIECE_DROPOUT = 0.25, 0.1
STYLE_DROPOUTS = 0.15, 0.5  # so that it can speak in a new condition, and as a new person
MOST_RIVALS = 7  # of a larger scene's distractors, each step meets a sample
UNFINISHED = 0.3  # the weight of a text's prefixes beside that of the whole
OTHER_TARGETS = 0.3  # the weight of telling a target from other trials' targets
FIRST_NAMING, FIRST_SPREADS = 3.0, {"state_to_feature": 0.03, "style": 0.01}


class Lessons(NamedTuple):
    """The training texts, each with END, as one stream of tokens."""

    token: Array  # [position]: its number in the vocabulary
    pieces: Array  # [position, piece]
    lengths: Array  # [trial]
    first: Array  # [trial]: where its target is stored; the distractors follow
    objects: Array  # [trial]
    styles: Array  # [trial, 2]: the rows of its condition and its speaker
    table: ObjectTable
    naming: Array  # [value, token]
    unsaid: Array  # [position, attribute]: it is known that the text has not yet said this
    shuffled: float  # the share of prefixes for which those attributes are shuffled


class Batch(NamedTuple):
    """Arrays are [position, lane, ...]."""

    token: Array
    pieces: Array
    starts: Array  # a text starts here
    weight: Array
    features: Array  # [..., object, feature], the target first
    present: Array
    styles: Array
    kept_input: Array
    kept_state: Array


def train(lessons: Lessons, shapes: Shapes, seed: tuple[int, ...]) -> Weights:
    """A speaker network if `shapes` are one's, or else a meaning network."""
    rng, speaks = np.random.default_rng(seed), "token_bias" in shapes
    # JAX compiles anew for each size, so folds get the same sizes; what is added stays unused.
    features = _rounded(shapes["feature_to_hidden"][0] if speaks else shapes["state_to_feature"][1])
    tokens = _rounded(lessons.naming.shape[1])
    pieces, styles = (_rounded(shapes.get(n, (1,))[0], 512) for n in ("embedding", "style"))
    padded = (
        network.speaker_shapes(pieces, features, tokens, styles)
        if speaks
        else network.meaning_shapes(pieces, features)
    )
    weights = {name: _start(name, shapes[name], shape, rng) for name, shape in padded.items()}
    naming = jnp.asarray(_padded(lessons.naming, (features, tokens))) if speaks else None
    steps = max(FEWEST_STEPS, PASSES * len(lessons.token) // (LANES * TOKENS_A_LANE))
    steps = int(steps * SPEAKER_SHARE) if speaks else steps
    update = _updater(_speaker_loss if speaks else _meaning_loss)
    carried = weights, _optimiser(0).init(weights), np.zeros((LANES, UNITS), np.float32)
    for done, batch in enumerate(_batches(lessons, steps, 0 if speaks else MOST_RIVALS, rng)):
        batch = batch._replace(features=_padded(batch.features, (*batch.present.shape, features)))
        rate = np.float32(LEARNING_RATE * (1 + np.cos(np.pi * done / steps)) / 2)
        carried = update(*carried, batch, naming, rate)
    return {n: np.array(carried[0][n])[tuple(map(slice, shape))] for n, shape in shapes.items()}


def _meaning_loss(weights: Weights, before: Any, after: Any, batch: Batch, _: None) -> Any:
    """Pick the target after each token, from its scene and from the other lanes' targets."""
    meaning = after * batch.kept_state @ weights["state_to_feature"]
    absent = jnp.where(batch.present, 0, -1e9)
    fit = (meaning[:, :, None] * batch.features).sum(-1) + absent
    across = jnp.einsum("plf,pmf->plm", meaning, batch.features[:, :, 0])
    right = jax.nn.log_softmax(fit)[..., 0]
    right += OTHER_TARGETS * jnp.diagonal(jax.nn.log_softmax(across), axis1=1, axis2=2)
    return -(right * batch.weight).mean()


def _speaker_loss(weights: Weights, before: Any, after: Any, batch: Batch, naming: Any) -> Any:
    target = batch.features[:, :, 0]
    state = before * batch.kept_state
    scores = network.next_token_scores(weights, state, target, batch.styles, target @ naming, jnp)
    return optax.softmax_cross_entropy_with_integer_labels(scores, batch.token).mean()


def _optimiser(rate: Any) -> Any:
    def decays(weights: Weights) -> dict[str, bool]:
        return {name: array.ndim == 2 for name, array in weights.items()}

    return optax.adamw(lambda _: rate, weight_decay=DECAY, mask=decays)


@cache
def _updater(loss: Callable[..., Any]) -> Any:
    def read_and_score(weights: Weights, state: Any, batch: Batch, naming: Any) -> Any:
        def read(state: Any, position: Any) -> Any:
            inputs, starts = position
            before = jnp.where(starts[:, None], 0, state)
            after = network.step(weights, before, inputs, jnp)
            return after, (before, after)

        inputs = network.gate_inputs(weights, batch.pieces, batch.kept_input)
        state, states = jax.lax.scan(read, state, (inputs, batch.starts))
        return loss(weights, *states, batch, naming), state

    def update(
        weights: Weights, moments: Any, state: Any, batch: Batch, naming: Any, rate: Any
    ) -> Any:
        gradient, state = jax.grad(read_and_score, has_aux=True)(weights, state, batch, naming)
        changes, moments = _optimiser(rate).update(gradient, moments, weights)
        return optax.apply_updates(weights, changes), moments, state

    return jax.jit(update)


def _batches(
    lessons: Lessons, steps: int, rivals: int, rng: np.random.Generator
) -> Iterator[Batch]:
    shape, lengths = (TOKENS_A_LANE, LANES), lessons.lengths
    passes = steps * LANES * TOKENS_A_LANE // lengths.sum() + 1
    order = np.concatenate([rng.permutation(len(lengths)) for _ in range(passes)])
    ends, stored = np.cumsum(lengths[order]), np.cumsum(lengths) - lengths
    styled = rng.random((len(order), 2)) > STYLE_DROPOUTS
    lanes = np.arange(TOKENS_A_LANE)[:, None] + np.arange(LANES) * steps * TOKENS_A_LANE

    def kept(width: int) -> Array:
        return (rng.random((*shape, width), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)

    for place in (lanes + step * TOKENS_A_LANE for step in range(steps)):
        text = np.searchsorted(ends, place, "right")
        trial, left = order[text], ends[text] - place
        position = stored[trial] + lengths[trial] - left
        features, present = _scenes(lessons, trial, position, rivals, rng)
        pieces = lessons.pieces[position]
        yield Batch(
            token=lessons.token[position],
            pieces=pieces * (rng.random(pieces.shape) > PIECE_DROPOUT),
            starts=left == lengths[trial],
            weight=np.where(left == 1, 1, UNFINISHED / np.sqrt(lengths[trial])).astype(np.float32),
            features=features,
            present=present,
            styles=lessons.styles[trial] * styled[text],
            kept_input=kept(EMBEDDING),
            kept_state=kept(UNITS),
        )


def _scenes(
    lessons: Lessons, trial: Array, position: Array, rivals: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The features [..., object, feature] of each target and some rivals, and which are there.

    Where a few objects are always the targets, a prefix could win by preferring them whatever it
    says. So the attributes that it has not said are shuffled among the objects.
    """
    slot, sizes = np.arange(min(lessons.objects.max(), rivals + 1)), lessons.objects[trial, None]
    distractors = np.maximum(sizes - 1, 1)
    member = (slot > 0) * (1 + (slot + rng.integers(distractors)) % distractors)
    rows = lessons.first[trial, None] + np.minimum(member, sizes - 1)
    values, unsaid = lessons.table.values(rows), lessons.unsaid[position]
    if rivals and unsaid.any():
        shown = np.minimum(sizes, len(slot))
        shift = rng.integers(shown, size=unsaid.shape) * unsaid
        shift *= rng.random(sizes.shape) < lessons.shuffled
        values = np.take_along_axis(
            values, (slot[:, None] + shift[..., None, :]) % shown[..., None], 2
        )
    return lessons.table.features(rows, values), slot < sizes


def _start(name: str, used: tuple[int, ...], shape: tuple[int, ...], rng: Any) -> Array:
    if name == "token_bias":
        return np.where(np.arange(shape[0]) < used[0], 0, -1e4).astype(np.float32)
    if len(shape) == 1:
        return np.full(shape, FIRST_NAMING * (name == "naming"), np.float32)
    return _padded(rng.normal(0, FIRST_SPREADS.get(name, 0.1), used), shape)


def _padded(array: Array, shape: tuple[int, ...]) -> Array:
    grown = np.zeros(shape, np.float32)
    grown[tuple(map(slice, array.shape))] = array
    return grown


def _rounded(size: int, least: int = 32) -> int:
    return max(least, 1 << (size - 1).bit_length()) if size <= 512 else -(-size // 256) * 256
