"""The likelihood of any model's named parameters, differentiated by JAX."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from pipeline.fitting.priors import Prior
from pipeline.rsa.arithmetic import LOG, Arithmetic, Array

Values = Mapping[str, Any]
LogProbability = Callable[[Values, Any, Arithmetic], Array]
Loss = Callable[[Array], tuple[float, Array]]


class Free(NamedTuple):
    """A parameter, or an array of like ones."""

    shape: tuple[int, ...] = ()
    low: float = -np.inf
    high: float = np.inf
    vague: float = np.inf  # a standard error above which the data say next to nothing
    prior: Prior | None = None  # uniform between the bounds, if none is given
    spread_of: str | None = None  # the offsets of which it is the scale


class Responses(NamedTuple):
    """All that could be said or chosen. The trials of one case have the same probabilities."""

    label: Array  # [response]
    case: Array  # [response], in order
    case_of_trial: Array
    observed: Any  # sparse [trial, response]: how often it was made

    def cells(self) -> tuple[Array, Array]:
        """Each trial with each response that is open to it."""
        first, last = (np.searchsorted(self.case, self.case_of_trial, s) for s in ("left", "right"))
        trial = np.repeat(np.arange(len(first)), last - first)
        return trial, np.arange(len(trial)) + (last - np.cumsum(last - first))[trial]


@dataclass(frozen=True)
class Likelihood:
    """`log_probability(values, block, arithmetic)` gives the cells of a block of games.

    A trial's log-likelihood is the sum of the cells that its row of `observed` marks. Optimisers
    and samplers see all the values as one flat point.
    """

    log_probability: LogProbability
    free: Mapping[str, Free]
    starts: Sequence[Values]  # where a search begins, in order of promise
    blocks: Sequence[Any]
    observed: Sequence[Any]  # for each block, a sparse [trial, cell]

    def values(self, point: Array) -> Values:
        return _named(self._layout, point)

    def point(self, values: Values) -> Array:
        parts = [np.broadcast_to(values[name], shape).ravel() for name, shape in self._layout]
        return np.concatenate([[], *parts])

    def each(self, field: str) -> Array:
        """A field of `Free`, for each entry of a point."""
        return self.point({name: getattr(free, field) for name, free in self.free.items()})

    def counts(self, weights: Array | None = None) -> list[Array]:
        """How often each cell of each block was observed, with the trials weighted."""
        weights = np.ones(self.observed[0].shape[0]) if weights is None else weights
        return [weights @ observed for observed in self.observed]

    def by_trial(self, points: Array) -> Array:
        """The log-likelihood of each [point, trial]."""
        found = np.zeros((len(points), self.observed[0].shape[0]))
        for block, observed in zip(self.blocks, self.observed):
            for own, point in zip(found, points):
                with np.errstate(all="ignore"):  # of cells that no trial marks
                    own += observed @ self.log_probability(self.values(point), block, LOG).ravel()
        return found

    def traced(self) -> Callable[[Array, Any, Array], Array]:
        """The log-likelihood of a point, given a block and its counts, for JAX to transform."""
        return _traced(self.log_probability, self._layout)

    def losses(self) -> Callable[[Array | None], Loss]:
        """From the trials' weights to the negative log-likelihood with its gradient."""
        import jax

        with jax.enable_x64():
            blocks = jax.device_put(list(self.blocks))
        with_gradient = _with_gradient(self.traced())

        def weighted(weights: Array | None) -> Loss:
            with jax.enable_x64():
                counts = jax.device_put(self.counts(weights))

            def loss(point: Array) -> tuple[float, Array]:
                with jax.enable_x64():
                    parts = [with_gradient(point, *part) for part in zip(blocks, counts)]
                total = -reduce(np.add, map(np.asarray, parts))
                return total[0], total[1:]

            return loss

        return weighted

    @property
    def _layout(self) -> tuple[tuple[str, tuple[int, ...]], ...]:
        return tuple((name, free.shape) for name, free in self.free.items())


def marking(cells: Array, count: int, times: Array | None = None) -> Any:
    """A block's `observed`, from the numbers of each [trial, step]'s cell, or -1 for none."""
    from scipy import sparse

    trial, step = np.nonzero(cells >= 0)
    return sparse.coo_array(
        (np.ones(len(trial)) if times is None else times[trial, step], (trial, cells[trial, step])),
        (len(cells), count),
    )


def _named(layout: Any, point: Array) -> Values:
    values, start = {}, 0
    for name, shape in layout:
        values[name] = point[start : (start := start + int(np.prod(shape)))].reshape(shape)
    return values


@lru_cache(maxsize=8)
def _traced(log_probability: LogProbability, layout: Any) -> Any:
    from pipeline.rsa import differentiable

    def log_likelihood(point: Array, block: Any, counts: Array) -> Array:
        cells = log_probability(_named(layout, point), block, differentiable.LOG).ravel()
        return (counts * differentiable.LOG.xp.where(counts > 0, cells, 0)).sum()

    return log_likelihood


@lru_cache(maxsize=8)
def _with_gradient(function: Any) -> Any:
    import jax

    def flat(*arguments: Any) -> Any:  # one array comes back faster than two
        return jax.numpy.append(*jax.value_and_grad(function)(*arguments))

    return jax.jit(flat)
