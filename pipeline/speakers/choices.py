"""The choices that people were seen to make, and their likelihood under any scores."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pipeline.rsa.arithmetic import PLAIN, Array
from pipeline.rsa.tree import Tree


class Choices:
    """Only options at choice points that somebody reached: in a tree, a small share of all.

    `cells` are their positions in a flattened [node, game] array, with rivals adjacent.
    """

    def __init__(self, tree: Tree, counts: Array, possible: Array) -> None:
        """`counts` is [utterance, game], and `possible` is [node, game]."""
        seen = tree.sum_extensions(counts, PLAIN)
        reached = np.vstack([seen > 0, counts.any(0)])[tree.parent]
        game, self.node = np.nonzero((reached & possible).T)
        self.cells = self.node * counts.shape[1] + game
        new_point = np.diff(game, prepend=-1) | np.diff(tree.parent[self.node], prepend=0)
        self._starts = np.flatnonzero(new_point)
        self._sizes = np.diff(self._starts, append=len(game))
        self._seen = seen.take(self.cells)
        self._visits = np.add.reduceat(self._seen, self._starts)

    def log_likelihood(self, scores: Array) -> tuple[float, Array]:
        """From each cell's log weight; and its gradient, which is observed minus expected."""
        scores = scores - np.maximum.reduceat(scores, self._starts).repeat(self._sizes)
        weights = np.exp(scores)
        totals = np.add.reduceat(weights, self._starts)
        value = self._seen @ scores - self._visits @ np.log(totals)
        return value, self._seen - weights * (self._visits / totals).repeat(self._sizes)


def minimise(
    loss: Callable[[Array], tuple[float, Array]],
    start: Array,
    tolerance: float,
    bounds: Array | None = None,
) -> Any:
    """scipy's L-BFGS-B on one thread: faster at this size, and the same for any `jobs`."""
    from scipy.optimize import minimize

    options = {"ftol": tolerance, "gtol": 1e-6, "maxiter": 2000, "maxcor": 30}
    with _thread_pools().limit(limits=1):
        return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
