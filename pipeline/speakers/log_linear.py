"""A log-linear choice among templates, with its ridge penalty chosen by cross-validation."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pipeline.fitting.likelihood import Loss
from pipeline.fitting.optimiser import minimise
from pipeline.resampling import at_most
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, Among, Array, Runs
from pipeline.speakers.features import LISTENER_FEATURES, Features, listener_features
from pipeline.speakers.scenes import Scenes
from pipeline.speakers.templates import Templates

PENALTIES = (27.0, 9.0, 3.0, 1.0, 0.3)
INNER_FOLDS = 3
FEWEST_FOR_CHOOSING, MOST_FOR_CHOOSING = 30, 2_000  # trials on which the penalty is chosen
SHARED_SCALE = 3.0  # a weight that serves every attribute is better determined: penalise it less
LONGEST_COUNTED = 6


class Block(NamedTuple):
    cues: Array  # [cue, game]
    per_attribute: Array  # [feature, attribute, game]
    per_listener: Array  # [factor, game]
    listener: Array  # [feature, node, scene]
    scenes: Runs  # [game]: games that differ only in their cues share a scene
    possible: Array  # [node, game]


class Lesson(NamedTuple):
    """What people chose in a block of games."""

    block: Block
    cells: Array | None  # the options that they met, or all
    rivals: Among
    taken: Array  # which of those
    times: Array
    visits: Array  # [choice]


class LogLinear:
    """Trials with the same features are one game. `labels` names the entries of a point, and
    `scales` lets the weights of some move less than others, or not at all.

    The gradient of such a model is its features, weighted by observed minus expected counts.
    That is quicker to apply than any library is to compile it.
    """

    def __init__(
        self,
        names: Sequence[str],
        templates: Templates,
        scenes: Scenes,
        features: Features,
        available: Array,
        scales: Mapping[str, float],
    ) -> None:
        self.templates = templates
        cues, per_attribute, per_listener = (
            np.array([*kind.values()], float).reshape(len(kind), *np.shape(like))
            for kind, like in zip(features, (available[0], available, available[0]))
        )
        apart = *cues, *per_attribute.reshape(-1, cues.shape[1]), *per_listener, *available
        self.game, examples = scenes.distinct(*apart)
        templates.check_size(len(examples))
        shape = _shape_features(names, templates)
        self._shape = np.array([*shape.values()])
        scene, self._blocks = scenes.distinct()[0], []
        for games in map(examples.__getitem__, templates.blocks(len(examples))):
            alike = Runs.of(scene[games])
            listener = listener_features(scenes.take(games[alike.starts]), templates, names)
            own, factors = (SHARED_SCALE * a[..., games] for a in (per_attribute, per_listener))
            possible = templates.possible(available[:, games])
            self._blocks.append(Block(cues[:, games], own, factors, listener, alike, possible))
        self._inputs = names, scenes, features, available, scales
        groups = [
            [f"{name} | {cue}" for name, cue in product(names, features.cues)],
            [*features.per_attribute],
            [f + factor for f, factor in product(LISTENER_FEATURES, features.per_listener)],
            [*shape],
        ]
        self.labels = [label for group in groups for label in group]
        self._scale = np.repeat([1, SHARED_SCALE, SHARED_SCALE, 1], [*map(len, groups)])
        self._freedom = np.array([scales.get(label, 1.0) for label in self.labels])
        self._splits = np.cumsum([*map(len, groups)])[:-1]

    def log_probabilities(self, weights: dict[str, float]) -> Array:
        """[template, game]."""
        point = np.array([weights.get(label, 0.0) for label in self.labels]) / self._scale
        chain = self.templates.tree.chain
        return np.hstack([chain(self._scores(point, block), LOG) for block in self._blocks])

    def train(self, said: Array) -> tuple[dict[str, float], float]:
        """Weights by name, and the penalty chosen, given each trial's template or -1."""
        penalty, point = PENALTIES[-2], np.zeros(len(self.labels))
        if len(said) > MOST_FOR_CHOOSING:
            some = at_most(MOST_FOR_CHOOSING, len(said))
            penalty, point = self._among(some)._choose_penalty(said[some])
        elif (said >= 0).sum() >= FEWEST_FOR_CHOOSING:
            penalty, point = self._choose_penalty(said)
        tolerance = 1e-7 * max(1, len(said) / MOST_FOR_CHOOSING)
        point = _ridge_fit(self.loss(said), penalty, point, tolerance)
        return self._weights(point), penalty

    def loss(self, said: Array) -> Loss:
        """The negative log-likelihood of each trial's template, or of none for -1."""
        parts = zip(self.templates.blocks(self.game.max() + 1), self._blocks)
        lessons = [self._lesson(said, part, block) for part, block in parts]

        def at(point: Array) -> tuple[float, Array]:
            value, gradient = 0.0, np.zeros(len(point))
            for block, cells, rivals, taken, times, visits in filter(None, lessons):
                scores = self._scores(point * self._freedom, block)
                log_steps = agents.normalise(
                    scores if cells is None else scores.take(cells), rivals, LOG
                )
                value -= float(times @ log_steps.take(taken))
                excess = np.exp(log_steps) * LOG.for_each(visits, rivals)
                excess.ravel()[taken] -= times
                if cells is not None:
                    scores.fill(0)
                    scores.ravel()[cells], excess = excess, scores
                gradient += self._features(block, excess)
            return value, gradient * self._freedom

        return at

    def _weights(self, point: Array) -> dict[str, float]:
        return dict(zip(self.labels, (point * self._freedom * self._scale).tolist()))

    def _lesson(self, said: Array, part: slice, block: Block) -> Lesson | None:
        cells, rivals, steps = self.templates.observe(said, self.game, part, block.possible)
        taken, times = np.unique(steps[steps >= 0], return_counts=True)
        if not len(cells):
            return None
        if self.templates.incremental:  # few of a tree's choices are ever reached
            visits = np.bincount(rivals.run[taken], times, len(rivals.starts))
            return Lesson(block, cells, rivals, taken, times, visits)
        games = block.possible.shape[1]
        return Lesson(
            block, None, 0, cells[taken], times, np.bincount(cells[taken] % games, times, games)
        )

    def _among(self, trials: Array) -> LogLinear:
        names, scenes, features, available, scales = self._inputs
        own = Features(*({n: v[..., trials] for n, v in kind.items()} for kind in features))
        return LogLinear(
            names, self.templates, scenes.take(trials), own, available[:, trials], scales
        )

    def _choose_penalty(self, said: Array) -> tuple[float, Array]:
        """The strongest penalty whose inner held-out likelihood is within a standard error of the
        best. That usual rule trades a little likelihood for predictions that vary less.
        """
        rows, fold = np.flatnonzero(said >= 0), np.full(len(said), -1)
        fold[rows] = np.random.default_rng(0).permutation(len(rows)) % INNER_FOLDS
        losses = [self.loss(np.where(fold == n, -1, said)) for n in range(INNER_FOLDS)]
        points = [np.zeros(len(self.labels))] * INNER_FOLDS
        means, errors, starts = [], [], []
        for penalty in PENALTIES:
            points = [_ridge_fit(loss, penalty, start, 1e-4) for loss, start in zip(losses, points)]
            held_out = np.zeros(len(said))
            for n, point in enumerate(points):
                predicted = self.log_probabilities(self._weights(point))
                held_out[fold == n] = predicted[said[fold == n], self.game[fold == n]]
            means.append(held_out[rows].mean())
            errors.append(held_out[rows].std() / np.sqrt(len(rows)))
            starts.append(np.mean(points, axis=0))
            if means[-1] < max(means):
                break
        best = np.argmax(means)
        chosen = np.argmax(np.array(means) >= means[best] - errors[best])
        return PENALTIES[chosen], starts[chosen]

    def _scores(self, point: Array, block: Block) -> Array:
        """The log weight of each [node, game]."""
        by_cue, by_attribute, by_listener, by_shape = np.split(point, self._splits)
        appeal = by_cue.reshape(-1, len(block.cues)) @ block.cues
        appeal += np.tensordot(by_attribute, block.per_attribute, 1)
        scores = self.templates.added @ appeal
        scores += (by_shape @ self._shape)[:, None]
        for weights, factor in zip(
            by_listener.reshape(len(block.listener), -1).T, block.per_listener
        ):
            scores += np.tensordot(weights, block.listener, 1).take(block.scenes.run, 1) * factor
        np.copyto(scores, -np.inf, where=~block.possible)
        return scores

    def _features(self, block: Block, counts: Array) -> Array:
        """Each feature's total over `counts` [node, game]: the transpose of `_scores`."""
        by_attribute = self.templates.added.T @ counts
        by_scene = [
            np.add.reduceat(counts * factor, block.scenes.starts, 1)
            for factor in block.per_listener
        ]
        return np.concatenate(
            [
                (by_attribute @ block.cues.T).ravel(),
                np.tensordot(block.per_attribute, by_attribute),
                np.transpose([np.tensordot(block.listener, own) for own in by_scene]).ravel(),
                self._shape @ counts.sum(1),
            ]
        )


def _ridge_fit(loss: Loss, penalty: float, start: Array, tolerance: float) -> Array:
    def penalised(point: Array) -> tuple[float, Array]:
        value, gradient = loss(point)
        return value + penalty * float(point @ point) / 2, gradient + penalty * point

    return minimise(penalised, start, tolerance).x


def _shape_features(names: Sequence[str], templates: Templates) -> dict[str, Array]:
    """[node] features that are the same in every scene: pairs of attributes, and length."""
    said, added = templates.said, templates.added
    found = {
        f"{names[early]} with {names[late]}": said[:, early] * added[:, late]
        for early, late in zip(*np.nonzero(np.triu(said.T @ added, 1)))
    }
    length = np.minimum(said.sum(1), LONGEST_COUNTED)
    return found | {
        f"length {n}": 1.0 * templates.ends * (length == n) for n in range(1, LONGEST_COUNTED + 1)
    }
