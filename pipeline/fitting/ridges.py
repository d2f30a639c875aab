"""Coordinates in which a posterior is nearly round, so that a sampler needs few steps.

In RSA, alpha trades off against whatever else sharpens a choice, along a narrow, curved ridge.
Each coordinate here moves one parameter, and with it the better determined ones along that ridge.
This shears space without changing its volume, so it can only alter the speed, not the posterior.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from pipeline.fitting.likelihood import Loss
from pipeline.fitting.optimiser import minimise
from pipeline.rsa.arithmetic import Array

MOST_BENT = 12  # coordinates whose ridges are traced; the others' are taken to be straight
FAR_ENOUGH, MOST_STEPS = 12.0, 30  # nats below the peak, and standard deviations from it
TABLE = 400  # places at which a ridge is tabulated
SPREAD_ROUNDS, SPREAD_ERROR = 6, 0.2


class Coordinates(NamedTuple):
    peak: Array
    straight: Array  # [coordinate, entry]: where one standard deviation leads
    bends: Array  # [coordinate, place in its table, entry]: how the ridge leaves that line
    ends: Array  # [first or last, coordinate]: of those tables
    order: Array  # [coordinate]: the entry that it leads

    def point(self, place: Any, xp: Any) -> Any:
        point, place = self.peak + place @ self.straight, place[: len(self.bends)]
        at = (place - self.ends[0]) / (self.ends[1] - self.ends[0]) * (TABLE - 1)
        row = xp.clip(at.astype(int), 0, TABLE - 2)
        each, bends = np.arange(len(place)), xp.asarray(self.bends)
        return point + (1 - (at - row)) @ bends[each, row] + (at - row) @ bends[each, row + 1]

    def place(self, point: Array) -> Array:
        """The inverse of `point`. No coordinate moves the entry of an earlier one."""
        place = np.zeros(len(point))
        for index, entry in enumerate(self.order):
            place[index] = (point - self.point(place, np))[entry] / self.straight[index, entry]
        return place


def along_ridges(loss: Loss, peak: Array, general: Array) -> Coordinates:
    """`loss` is the negative log posterior of unbounded numbers. The `general` ones lead."""
    slopes = np.array([loss(peak + step)[1] for step in 1e-5 * np.eye(len(peak))]) - loss(peak)[1]
    sizes, directions = np.linalg.eigh((slopes + slopes.T) / 2e-5)
    covariance = directions / np.maximum(sizes, 0.5) @ directions.T
    order = np.lexsort((-np.diag(covariance), ~general))
    straight = np.linalg.cholesky(covariance[np.ix_(order, order)]).T[:, np.argsort(order)]
    bent = min(general.sum(), MOST_BENT, len(peak) - 1)
    bends, ends = np.zeros((bent, TABLE, len(peak))), np.zeros((2, bent))
    for index in range(bent):
        line, later = straight[index], straight[index + 1 :]
        back, on = (_ridge(loss, peak, side * line, later) for side in (-1, 1))
        places = np.arange(1 - len(back), len(on))
        spline = CubicSpline(places, [*back[:0:-1], *on], bc_type="natural")
        ends[:, index] = places[[0, -1]]
        bends[index] = spline(np.linspace(places[0], places[-1], TABLE))
    return Coordinates(peak, straight, bends, ends, order)


def _ridge(loss: Loss, peak: Array, step: Array, directions: Array) -> list[Array]:
    """After each step from the peak, how far the best point in these directions lies aside."""
    bends, floor = [0 * peak], loss(peak)[0]

    def aside(shift: Array) -> tuple[float, Array]:
        value, gradient = loss(peak + len(bends) * step + guess + shift @ directions)
        return value - floor, directions @ gradient

    for _ in range(MOST_STEPS):
        guess = 2 * bends[-1] - bends[-2] if len(bends) > 1 else bends[0]
        fit = minimise(aside, np.zeros(len(directions)), 1e-5)
        bends.append(guess + fit.x @ directions if np.isfinite(fit.fun) else guess)
        if not fit.fun < FAR_ENOUGH:
            break
    return bends


def among_spreads(loss: Loss, peak: Array, pools: list[tuple[int, Array]]) -> tuple[Loss, Array]:
    """A typical point of a pooled model, and a loss that holds each spread there.

    `pools` has the entry of each spread's logarithm, and those of its offsets. The peak itself is
    far from typical: it makes spreads wide and offsets small. Offsets should have variance 1.
    """
    spreads, point = [spread for spread, _ in pools], peak.copy()

    def held(at: Array) -> tuple[float, Array]:
        away, at = (at - point)[spreads], at.copy()
        at[spreads] = point[spreads]
        value, gradient = loss(at)
        gradient = gradient.copy()
        gradient[spreads] = away / SPREAD_ERROR**2
        return value + away @ away / (2 * SPREAD_ERROR**2), gradient

    for _ in range(SPREAD_ROUNDS * bool(pools)):
        for spread, offsets in pools:
            step = 1e-5 * np.isin(np.arange(len(point)), offsets)
            curvature = (loss(point + step)[1] - loss(point)[1])[offsets] / 1e-5
            explained = np.maximum(1 - 1 / np.maximum(curvature, 1), 1e-6).sum()
            factor = np.clip(np.sqrt((point[offsets] ** 2).sum() / explained), 0.5, 2)
            point[spread] += np.log(factor)
            point[offsets] /= factor
        point[:] = minimise(held, point, 1e-8).x
    return held, point
