"""GP and IP in jitted JAX, twice: straight from the equations, and tuned like the engine."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pipeline import Settings
from pipeline.rsa.listed import ListedSpeaker


def direct(speaker: ListedSpeaker, rows: slice, settings: Settings) -> Callable[[Any], Any]:
    """One game's equations over every prefix and next word, under `vmap`; the games come first."""
    utterances = speaker.inventory.utterances
    words, stop = padded_words(utterances), speaker.inventory.steps.max() + 1
    ended = [(*u, stop) for u in utterances]
    prefixes = sorted({u[:n] for u in ended for n in range(len(u))})
    extends = np.zeros((len(prefixes), stop + 1, len(ended)))
    for index, u in enumerate(ended):
        for n, word in enumerate(u):
            extends[prefixes.index(u[:n]), word, index] = 1
    cost = np.append(np.full(stop, settings.word_cost), settings.stop_cost)
    steps = padded_words([np.flatnonzero(extends[..., u]) for u in range(len(ended))])
    real = np.arange(steps.shape[1]) < np.array([len(u) for u in ended])[:, None]

    def speak(meaning: Any, costs: Any) -> Any:
        literal = meaning[..., rows] / jnp.maximum(meaning.sum(-1, keepdims=True), 1)
        weight = literal**speaker.alpha * np.exp(-speaker.alpha * costs)[:, None]
        return weight / jnp.maximum(weight.sum(-2, keepdims=True), 1e-300)

    def one_game(truth: Any) -> Any:
        meaning = truth[words].all(1).astype(float)
        if speaker.tree.is_flat:
            return speak(meaning, speaker.cost)
        step = speak(extends @ meaning, cost)
        return jnp.where(real[..., None], step.reshape(-1, step.shape[-1])[steps], 1).prod(1)

    return jax.jit(jax.vmap(one_game))


def tuned(speaker: ListedSpeaker, rows: slice, games_last: bool) -> Callable[[Any], Any]:
    """Borrows the engine's tree, which has no node for a forced or impossible word.

    From truth [word, referent, game] to [utterance, row, game], or with the games first.
    """
    tree, utterances = speaker.tree, speaker.inventory.utterances
    axis = 0 if games_last else 1
    words = padded_words(utterances)
    paths = paths_of(speaker)
    extends = np.array(
        [[node in path for path in paths] for node in range(len(tree.parent))], float
    )
    _, point = np.unique(tree.parent, return_inverse=True)
    rivals = np.eye(point.max() + 1)[point].T
    along = (-1, 1, 1) if games_last else (-1, 1)
    thrift = np.exp(-speaker.alpha * speaker.cost).reshape(along)
    contract = "nu,urg->nrg" if games_last else "nu,gur->gnr"
    steps_of = [_padded_column(paths, depth) for depth in range(max(map(len, paths)))]

    def run(truth: Any) -> Any:
        meaning = truth.take(words[:, 0], axis)
        for column in words.T[1:]:
            meaning &= truth.take(column, axis)
        mass = meaning.astype(float)
        if len(tree.blocks) > 1:
            mass = jnp.einsum(contract, extends, mass)
        total = jnp.maximum(mass.sum(axis + 1, keepdims=True), 1)
        own = mass[:, rows] if games_last else mass[..., rows]
        weight = (own / total) ** speaker.alpha * thrift
        if len(tree.blocks) == 1:
            return weight / jnp.maximum(weight.sum(axis, keepdims=True), 1e-300)
        sums = jnp.maximum(jnp.einsum(contract, rivals, weight), 1e-300)
        step = weight / sums.take(point, axis)
        probability = step.take(steps_of[0], axis)
        for nodes in steps_of[1:]:
            probability *= jnp.where((nodes >= 0).reshape(along), step.take(nodes, axis), 1)
        return probability

    return jax.jit(run)


def padded_words(utterances: Any) -> Any:
    """Repeating a word changes no truth value."""
    longest = max(map(len, utterances))
    return np.array([[*words, *words[:1] * (longest - len(words))] for words in utterances])


def paths_of(speaker: ListedSpeaker) -> list[list[int]]:
    """The nodes on the way to each utterance."""
    return [_path(speaker.tree.parent, leaf) for leaf in speaker.tree.leaf]


def _padded_column(paths: list[list[int]], depth: int) -> Any:
    return np.array([path[depth] if depth < len(path) else -1 for path in paths])


def _path(parent: Any, node: int) -> list[int]:
    return [] if node < 0 else [*_path(parent, parent[node]), node]
