"""Maximum likelihood: the best point from several starts, and its curvature."""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from pipeline.fitting.likelihood import Likelihood, Loss
from pipeline.rsa.arithmetic import Array

MOST_ITERATIONS = 2000
SETTLED = 1e-3  # nats that a restart may still gain at a point that has converged
RESTARTS = 8
FAR = 3  # standard errors from a peak, beyond which a refit may have stopped short
GENTLE = 0.02  # a slope or curvature on which it may have, in nats
ROUNDING = 1e-9  # nats
OUT_OF_ITERATIONS = 1  # scipy's status


class Optimum(NamedTuple):
    point: Array
    log_likelihood: float
    converged: bool


def minimise(loss: Loss, start: Array, tolerance: float, bounds: Array | None = None) -> Any:
    """scipy's L-BFGS-B on one thread: faster at this size, and the same for any `jobs`."""
    options = {"ftol": tolerance, "gtol": 1e-6, "maxiter": MOST_ITERATIONS, "maxcor": 30}
    return _scipy(loss, start, method="L-BFGS-B", bounds=bounds, options=options)


def maximise(
    likelihood: Likelihood, weights: Array | None = None, tries: int | None = None
) -> Optimum:
    """Try the starts until two reach the same best point, and restart that until it gains no more.

    Along a ridge the optimiser can report success too early, so its word alone is not taken.
    """
    loss, low, high = likelihood.losses()(weights), likelihood.each("low"), likelihood.each("high")
    if not len(low):
        return Optimum(low, -loss(low)[0], True)
    unit = np.minimum((high - low) / 5, 1)  # a narrow range needs small steps

    def climb(start: Array, tolerance: float) -> Optimum:
        def scaled(point: Array) -> tuple[float, Array]:
            value, gradient = loss(point * unit)
            return value, gradient * unit

        fit = minimise(
            scaled, start / unit, tolerance, np.column_stack([low, high]) / unit[:, None]
        )
        finished = fit.status != OUT_OF_ITERATIONS and np.isfinite(fit.fun)
        return Optimum(
            np.clip(fit.x * unit, low, high), np.nan_to_num(-fit.fun, nan=-np.inf), finished
        )

    peaks: list[Optimum] = []
    for start in map(likelihood.point, likelihood.starts[:tries]):
        peaks = sorted([*peaks, climb(start, 1e-10)], key=lambda peak: -peak.log_likelihood)
        if len(peaks) > 1 and peaks[0].log_likelihood - peaks[1].log_likelihood < SETTLED:
            break
    best = peaks[0]
    for _ in range(RESTARTS):
        before, best = best, climb(best.point, 1e-12)
        if best.log_likelihood - before.log_likelihood < SETTLED:
            return best
    return best._replace(converged=False)


def curvature(likelihood: Likelihood, point: Array, weights: Array | None = None) -> Array:
    """The negative log-likelihood's second derivatives, from steps that stay within bounds."""
    loss, step = likelihood.losses()(weights), 1e-5 * np.eye(len(point))
    ups = np.minimum(point + step, likelihood.each("high"))
    downs = np.maximum(point - step, likelihood.each("low"))
    rows = [(loss(up)[1] - loss(down)[1]) / (up - down).sum() for up, down in zip(ups, downs)]
    matrix = np.nan_to_num(np.reshape(rows, step.shape))
    return (matrix + matrix.T) / 2


class Peak(NamedTuple):
    point: Array
    curvature: Array


def refit(likelihood: Likelihood, peaks: list[Peak], weights: Array) -> Array:
    """For each row of trial `weights`, the highest of the maxima that lie near these peaks."""
    bounds = likelihood.each("low"), likelihood.each("high")
    climbs = [_climb_from(peak, *bounds) for peak in peaks]
    losses = map(likelihood.losses(), weights)
    return np.array(
        [min((climb(loss) for climb in climbs), key=itemgetter(0))[1] for loss in losses]
    )


def _climb_from(peak: Peak, low: Array, high: Array) -> Callable[[Loss], tuple[float, Array]]:
    """In units of the known curvature the surface is nearly round, so a few steps are enough."""
    span, curved = np.minimum(high - low, 100), np.diag(peak.curvature)
    sizes, directions = np.linalg.eigh(peak.curvature * np.outer(span, span))
    unit = span[:, None] * directions / np.sqrt(np.maximum(abs(sizes), 100))
    walls, room = np.vstack([unit, -unit]), np.concatenate([peak.point - low, high - peak.point])
    walls, room = walls[np.isfinite(room)], room[np.isfinite(room)]
    within = {"type": "ineq", "fun": lambda step: walls @ step + room, "jac": lambda _: walls}

    def moved(step: Array) -> Array:
        return np.clip(peak.point + unit @ step, low, high)

    def climb(loss: Loss) -> tuple[float, Array]:
        def rounded(step: Array) -> tuple[float, Array]:
            value, gradient = loss(moved(step))
            return value, gradient @ unit

        options = {"ftol": 3e-4, "maxiter": 300}
        fit = _scipy(rounded, 0 * peak.point, method="SLSQP", constraints=within, options=options)
        point = moved(fit.x)
        adrift = (curved < GENTLE) | (curved * (point - peak.point) ** 2 > FAR**2)
        return _on_to_bounds(loss, point, adrift, low, high) if adrift.any() else (fit.fun, point)

    return climb


def _on_to_bounds(
    loss: Loss, point: Array, adrift: Array, low: Array, high: Array
) -> tuple[float, Array]:
    """Follow each gentle slope to its bound, if the likelihood is highest there.

    In a resample that never mentions an attribute, the likelihood rises with its cost ever more
    gently. An optimiser gives up on such a slope wherever rounding happens to leave it.
    """
    least, slope = loss(point)
    ends = np.select([slope > 0, slope < 0], [low, high], point)
    is_gentle = (abs(slope) < GENTLE) & np.isfinite(ends) & (ends != point)
    for entry in np.flatnonzero(adrift & is_gentle):
        further = np.where(np.arange(len(point)) == entry, ends, point)
        if (there := loss(further)[0]) <= least + ROUNDING:
            least, point = there, further
    return least, point


def _scipy(loss: Loss, start: Array, **settings: Any) -> Any:
    from scipy.optimize import minimize

    with _thread_pools().limit(limits=1):
        return minimize(loss, start, jac=True, **settings)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
