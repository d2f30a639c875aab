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
    parents: Array
    nodes: slice

    def options(self, values: Array) -> Array:
        """A view of `values` [node, ...] as [choice point, option, ...]."""
        return values[self.nodes].reshape(len(self.parents), -1, *values.shape[1:])


class SharedTree:
    def __init__(self, words: Array, incremental: bool) -> None:
        self.words, self.tree = words, Tree.of(words, incremental)
        paths, (choice, starts) = self.tree.paths(), self.tree.rivals
        depth = np.zeros(len(choice), int) if self.tree.position is None else self.tree.position
        kind = np.column_stack([depth, np.diff(starts, append=len(choice))[choice]])
        self._order = np.lexsort(kind.T[::-1])
        place = np.argsort(self._order)
        parent = place[paths[self.tree.example, depth - 1]]
        self._leaf, self._example = place[paths.max(1)], self.tree.example[self._order]
        self._blocks, start = [], 0
        for (_, width), group in groupby(kind[self._order].tolist()):
            nodes = slice(start, start := start + len(list(group)))
            self._blocks.append(Block(parent[self._order[nodes][::width]], nodes))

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
        belief = belief._replace(share=weights) if alpha == 1 else belief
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
            reached = weights.take(block.parents[:, None], 0) if block.nodes.start else None
            options = block.options(weights)
            agents.normalise(options, 1, arithmetic, to=reached, out=options)
        return weights if self.tree.path is None else weights.take(self._leaf, 0)
