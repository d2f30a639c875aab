"""A faster layout for many Boolean games that share one short list of utterances.

It holds no equation of its own. Choice points with equally many options lie side by side, so
each sum runs in place over a dense block, across all the games at once.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import PLAIN, Arithmetic, Array, fastest_safe
from pipeline.rsa.tree import Tree


class Block(NamedTuple):
    parents: Array | slice
    nodes: slice
    width: int

    def options(self, values: Array) -> Array:
        """A view of `values` [node, ...] as [choice point, option, ...]."""
        return values[self.nodes].reshape(-1, self.width, *values.shape[1:])


class SharedTree:
    """Any order of `words` will do. Given in its `best_order`, two-word answers need no copying."""

    def __init__(self, words: Array, incremental: bool) -> None:
        self.words, self.tree = words, Tree.of(words, incremental)
        paths, choice = self.tree.paths(), self.tree.rivals.run
        depth = np.zeros(len(choice), int) if self.tree.position is None else self.tree.position
        parent, width = paths[self.tree.example, depth - 1], np.bincount(choice)[choice]
        next_width = np.zeros(len(choice), int)
        next_width[parent[depth > 0]] = width[depth > 0]
        self._order = np.lexsort([-next_width, choice, width, depth])
        place = np.argsort(self._order)
        leaf, self._example = place[paths.max(1)], self.tree.example[self._order]
        self.best_order, self._leaf = np.argsort(leaf), _sliced(leaf)
        self._blocks, start = [], 0
        for (_, size), group in groupby(zip(depth[self._order], width[self._order].tolist())):
            nodes = slice(start, start := start + len(list(group)))
            parents = _sliced(place[parent[self._order[nodes][::size]]])
            self._blocks.append(Block(parents, nodes, size))

    def listener(self, truth: Array, rows: slice) -> agents.Belief:
        """After each node, in counts of utterances, from `truth` [word, referent, game]."""
        counts = agents.utterance_meaning(truth, self.words, PLAIN).view(np.uint8)
        counts = counts.astype(np.min_scalar_type(len(self.words) * truth.shape[1]), copy=False)
        return agents.listener(self.sum_extensions(counts, PLAIN), None, PLAIN, rows)

    def speaker(self, belief: agents.Belief, step_costs: Array, alpha: float) -> Array:
        """Probabilities [utterance, row, game], for a speaker who addresses that listener."""
        cost = self.tree.chosen(step_costs).sum(1)[self._order, None, None]
        arithmetic = fastest_safe(np.iinfo(belief.total.dtype).max, cost, alpha)
        # Widening the counts first is faster than numpy's widening inside each product.
        belief = belief.lifted(arithmetic)
        weights = belief.share.astype(float)
        belief = agents.Belief(weights, belief.total.astype(float)) if alpha == 1 else belief
        agents.speaker_weights(belief, cost, alpha, arithmetic, out=weights)
        return arithmetic.numbers(self.chain(weights, arithmetic))

    def sum_extensions(self, values: Array, arithmetic: Arithmetic) -> Array:
        if self.tree.path is None:
            return values
        totals = values.take(self._example, 0)  # right for the leaves, from which the rest follow
        for block in self._blocks[:0:-1]:
            totals[block.parents] = arithmetic.total(block.options(totals), 1)[:, 0]
        return totals

    def chain(self, weights: Array, arithmetic: Arithmetic) -> Array:
        for block in self._blocks:
            reached = weights[block.parents, None] if block.nodes.start else None
            options = block.options(weights)
            agents.normalise(options, 1, arithmetic, to=reached, out=options)
        return weights[self._leaf]


def _sliced(rows: Array) -> Array | slice:
    """Consecutive rows as a slice, which numpy reads without a copy."""
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows
