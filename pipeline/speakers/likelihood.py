"""The likelihood of GP's or IP's parameters, with its exact gradient, on collapsed games.

The optimiser sees log alpha, then alpha times each cost, then each reliability's log odds:
in those terms the parameters trade off against each other far less.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pipeline import limits
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.speakers.attribute_sets import AttributeSets
from pipeline.speakers.choices import Choices, minimise
from pipeline.speakers.scenes import Scenes

ALPHA_RANGE = (0.01, 100.0)
SCALED_COST_RANGE = (-50.0, 50.0)
LOG_ODDS_RANGE = (0.0, 12.0)
BOOLEAN_LOG_ODDS = 1e4  # exp(-this) is exactly 0
STARTING_ALPHAS = (1.5, 10.0)  # the likelihood can have two peaks


class Likelihood:
    def __init__(self, sets: AttributeSets, scenes: Scenes, graded: bool) -> None:
        from scipy import sparse

        self.sets, self.graded = sets, graded
        self.attributes = len(scenes.words)
        limits.check(self.attributes, limits.FITTED_ATTRIBUTES, "attributes to fit", "keep fewer")
        # A game is what the target has, and the sets of attributes in which objects differ.
        bit = 1 << np.arange(self.attributes)
        objects = np.where(scenes.present, np.tensordot(bit, scenes.differs, 1), -1)
        keys = np.vstack([bit @ scenes.true, np.sort(objects, axis=0)])
        games, self.game_of_trial = np.unique(keys, axis=1, return_inverse=True)
        self.games = games.shape[1]
        sets.check_size(self.games)
        self.log_possible = sets.log_possible((games[0] & bit[:, None]) > 0)

        # Objects that fail the same words of a prefix are alike to the listener, so count them.
        slot, game = np.nonzero(games[1:] >= 0)
        failures, blocks = [], []
        for said in sets.said.astype(int) @ bit:
            kinds, kind = np.unique(games[1:][slot, game] & said, return_inverse=True)
            failures.append(kinds)
            blocks.append(sparse.csr_array((np.ones(len(game)), (game, kind))))
        self.failed = ((np.concatenate(failures)[:, None] & bit) > 0).astype(float)
        self.alike = sparse.block_diag(blocks, format="csr")

    def counts(self, said: Array, weights: Array | float = 1.0) -> Array:
        """[set, game], from each trial's set number; trials with -1 are left out."""
        counts = np.zeros((len(self.sets.sets), self.games))
        np.add.at(counts, (said, self.game_of_trial), weights * (said >= 0))
        return counts

    def log_probabilities(self, point: Array) -> Array:
        """[set, trial]."""
        nodes = np.arange(len(self.log_possible)).repeat(self.games)
        scores = self._scores(point, self.alike, nodes)[0].reshape(-1, self.games)
        return self.sets.log_probabilities(scores + self.log_possible)[:, self.game_of_trial]

    def loss(self, counts: Array) -> Callable[[Array], tuple[float, Array]]:
        """The negative log-likelihood of `counts` and its gradient, as a function of the point."""
        choices = Choices(self.sets.tree, counts, self.log_possible == 0)
        alike = self.alike[choices.cells]
        transposed = alike.T

        def at(point: Array) -> tuple[float, Array]:
            scores, relative_meaning, total = self._scores(point, alike, choices.node)
            log_likelihood, slope = choices.log_likelihood(scores)
            alpha, by_node = np.exp(point[0]), np.bincount(choices.node, slope, len(self.sets.said))
            gradient = [np.atleast_1d(-alpha * slope @ np.log(total)), -by_node @ self.sets.added]
            if self.graded:
                pull = transposed @ (slope / total)
                gradient.append(alpha * (pull * relative_meaning) @ self.failed)
            return -log_likelihood, -np.concatenate(gradient)

        return at

    def maximise(self, counts: Array, start: Array | None = None) -> Array:
        rest = np.repeat([0.0, 2.0][: 1 + self.graded], self.attributes)
        starts = [np.append(np.log(alpha), rest) for alpha in STARTING_ALPHAS[: 1 + self.graded]]
        if start is not None:  # near a reliability of 1 the slope vanishes, and would trap it
            costs, log_odds = np.split(start, [1 + self.attributes])
            starts = [np.append(costs, np.minimum(log_odds, 3))]
        loss = self.loss(counts)
        fits = (minimise(loss, point, 1e-10, self.bounds()) for point in starts)
        return min(fits, key=lambda fit: fit.fun).x

    def bounds(self) -> Array:
        ranges = [SCALED_COST_RANGE, LOG_ODDS_RANGE][: 1 + self.graded]
        return np.vstack([np.log(ALPHA_RANGE), np.repeat(ranges, self.attributes, axis=0)])

    def _scores(self, point: Array, alike: Any, nodes: Array) -> tuple[Array, Array, Array]:
        """Meanings are held relative to the target's, so the literal listener is 1 / total."""
        alpha, cost, _ = parameters(point, self.attributes)
        log_odds = point[1 + self.attributes :] if self.graded else BOOLEAN_LOG_ODDS
        relative_meaning = np.exp(-self.failed @ np.broadcast_to(log_odds, self.attributes))
        total = alike @ relative_meaning
        cell_cost, log_total = (self.sets.added @ cost)[nodes], np.log(total)[:, None, None]
        scores = agents.speaker_weights(LOG.one, log_total, cell_cost, alpha, LOG)
        return scores.ravel(), relative_meaning, total


def parameters(point: Array, attributes: int) -> tuple[float, Array, Array]:
    """Alpha, the costs and the reliabilities (none for Boolean meaning) at a point."""
    alpha = float(np.exp(point[0]))
    return alpha, point[1 : 1 + attributes] / alpha, 1 / (1 + np.exp(-point[1 + attributes :]))


def point_of(alpha: float, cost: Sequence[float], reliability: Sequence[float]) -> Array:
    log_odds = LOG.lift(np.array(reliability)) - LOG.lift(1 - np.array(reliability))
    capped = np.minimum(log_odds, BOOLEAN_LOG_ODDS)
    return np.concatenate([[np.log(alpha)], alpha * np.array(cost), capped])
