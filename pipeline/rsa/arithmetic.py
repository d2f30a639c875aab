"""Two ways to hold non-negative weights, so that each equation is written once for both.

Plain numbers are several times faster. Logarithms cannot underflow, whatever alpha is.
In both, zero divided by zero is zero, and so is zero to the power zero.
`differentiable.py` has the same two for JAX.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# float64 reaches exp(-708); the margin leaves room for sums and for the floor on divisors.
WIDEST_PLAIN_RANGE = 300.0


class Runs(NamedTuple):
    """Groups of adjacent entries along an array's first axis, such as one game's utterances."""

    run: Array  # [entry]
    starts: Array  # [run]

    @classmethod
    def of(cls, labels: Array) -> Runs:
        return cls.starting(changes(labels))

    @classmethod
    def starting(cls, is_first: Array) -> Runs:
        return cls(np.cumsum(is_first) - 1, np.flatnonzero(is_first))


type Among = int | Runs  # what is summed together: an axis, or each run


def changes(labels: Array) -> Array:
    """Where an entry differs from the one before it."""
    return np.concatenate([np.ones(min(len(labels), 1), bool), labels[1:] != labels[:-1]])


class Arithmetic(ABC):
    xp: Any = np
    one: float
    plain: Arithmetic  # the arithmetic of plain numbers, on the same kind of array

    @abstractmethod
    def lift(self, numbers: Array) -> Array: ...

    @abstractmethod
    def exp(self, exponents: Array) -> Array: ...

    @abstractmethod
    def numbers(self, weights: Array) -> Array: ...

    @abstractmethod
    def times(self, left: Array, right: Array, out: Array | None = None) -> Array: ...

    @abstractmethod
    def over(self, top: Any, bottom: Array) -> Array: ...

    @abstractmethod
    def total(self, weights: Array, among: Among) -> Array: ...

    @abstractmethod
    def power(self, weights: Array, alpha: Any) -> Array: ...

    def product(self, table: Array, rows: Array) -> Array:
        """For each line of `rows`, the product of those rows of `table`; -1 stands for none."""
        table = np.concatenate([table, np.full((1, *table.shape[1:]), self.one, table.dtype)])
        product = table.take(rows[:, 0], 0)
        for column in rows.T[1:]:
            if column.max(initial=-1) >= 0:
                self.times(product, table.take(column, 0), out=product)
        return product

    def sum(self, values: Array, among: Among) -> Array:
        if isinstance(among, Runs):
            return np.add.reduceat(values, among.starts, dtype=values.dtype)
        return np.add.reduce(values, among, dtype=values.dtype, keepdims=True)

    def for_each(self, per_group: Array, among: Among) -> Array:
        """A value for each group, as one that fits each of its entries."""
        return per_group.take(among.run, 0) if isinstance(among, Runs) else per_group

    def scale(self, values: Array, among: Among) -> Array:
        """The largest value, where it only keeps sums in range, and cancels."""
        return self.largest(values, among)

    def largest(self, values: Array, among: Among) -> Array:
        if isinstance(among, Runs):
            return np.maximum.reduceat(values, among.starts)
        return values.max(among, keepdims=True)


class Plain(Arithmetic):
    """Weights as they are. Truth values and counts stay in narrow integer types."""

    one = 1.0

    def lift(self, numbers: Array) -> Array:
        return numbers

    def exp(self, exponents: Array) -> Array:
        return self.xp.exp(exponents)

    def numbers(self, weights: Array) -> Array:
        return weights

    def times(self, left: Array, right: Array, out: Array | None = None) -> Array:
        return left * right if out is None else np.multiply(left, right, out=out)

    def over(self, top: Any, bottom: Array) -> Array:
        return top / (bottom + 1e-300)  # too little to change any divisor but 0

    def total(self, weights: Array, among: Among) -> Array:
        return self.sum(weights, among)

    def power(self, weights: Array, alpha: Any) -> Array:
        if alpha == 1:
            return weights
        if weights.dtype.kind == "f":
            return weights**alpha if alpha else np.sign(weights)
        return self.power(np.arange(weights.max(initial=0) + 1.0), alpha).take(weights)


class Logarithmic(Arithmetic):
    """Weights as their natural logarithms."""

    one = 0.0

    def lift(self, numbers: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(numbers, dtype=float)

    def exp(self, exponents: Array) -> Array:
        return exponents

    def numbers(self, weights: Array) -> Array:
        return self.xp.exp(weights)

    def times(self, left: Array, right: Array, out: Array | None = None) -> Array:
        return left + right if out is None else np.add(left, right, out=out)

    def over(self, top: Any, bottom: Array) -> Array:
        return top - self.xp.maximum(bottom, -1e300)

    def total(self, weights: Array, among: Among) -> Array:
        largest = self.scale(weights, among)
        scaled = self.numbers(self.over(weights, self.for_each(largest, among)))
        return largest + self.lift(self.sum(scaled, among))

    def power(self, weights: Array, alpha: Any) -> Array:
        possible = weights > -np.inf
        return self.xp.where(possible, alpha * self.xp.where(possible, weights, 0), -np.inf)


PLAIN, LOG = Plain(), Logarithmic()
PLAIN.plain = LOG.plain = PLAIN


def fastest_safe(listeners: int, cost: Array, alpha: float) -> Arithmetic:
    """The arithmetic for Boolean meaning, where no belief is below 1 / `listeners`."""
    log_range = alpha * (np.log(listeners) + abs(cost).max())
    return PLAIN if log_range < WIDEST_PLAIN_RANGE else LOG
