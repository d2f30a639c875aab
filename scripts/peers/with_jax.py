"""GP and IP in jitted JAX, given the engine's own advantages.

One tree, with no node for a forced word, serves the whole batch; alpha and the costs are
compile-time constants; and only the rows asked for are normalised.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pipeline.rsa.tree import STOP, Tree


class Speaker:
    """The paper's settings, and the engine's tree: each node's choice point, cost and paths."""

    def __init__(self, words: Any, incremental: bool, alpha: float) -> None:
        self.words, self.incremental, self.alpha = words, incremental, alpha
        self.utterances = [row[row != STOP].tolist() for row in words]
        self.step_costs = 1.0 * (words != STOP)
        tree = Tree.of(words, incremental)
        self.point, self.cost = tree.rivals.run, tree.chosen(self.step_costs).sum(1)
        self.paths = [row[row >= 0].tolist() for row in tree.paths()]


def build(speaker: Speaker, rows: slice, games_last: bool) -> Callable[[Any], Any]:
    """From truth [word, referent, game] to [utterance, row, game], or with the games first."""
    axis = 0 if games_last else 1
    words = padded_words(speaker.utterances)
    paths, point = speaker.paths, speaker.point
    extends = np.array([[node in path for path in paths] for node in range(len(point))], float)
    rivals = np.eye(point.max() + 1)[point].T
    along = (-1, 1, 1) if games_last else (-1, 1)
    cheapness = np.exp(-speaker.alpha * speaker.cost).reshape(along)
    contract = "nu,urg->nrg" if games_last else "nu,gur->gnr"
    steps_of = [_padded_column(paths, depth) for depth in range(max(map(len, paths)))]

    def run(truth: Any) -> Any:
        meaning = truth.take(words[:, 0], axis)
        for column in words.T[1:]:
            meaning &= truth.take(column, axis)
        mass = meaning.astype(float)
        if speaker.incremental:
            mass = jnp.einsum(contract, extends, mass)
        total = jnp.maximum(mass.sum(axis + 1, keepdims=True), 1)
        own = mass[:, rows] if games_last else mass[..., rows]
        weight = (own / total) ** speaker.alpha * cheapness
        if not speaker.incremental:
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


def _padded_column(paths: list[list[int]], depth: int) -> Any:
    return np.array([path[depth] if depth < len(path) else -1 for path in paths])
