"""Two ways to hold non-negative weights, so that each equation is written once for both.

Plain numbers are several times faster. Logarithms cannot underflow, whatever alpha is.
In both, zero divided by zero is zero, and so is zero to the power zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# float64 reaches exp(-708); the margin leaves room for sums and for the floor on divisors.
WIDEST_PLAIN_RANGE = 300.0


class Plain:
    """Weights as they are. Truth values and counts stay in narrow integer types."""

    one = np.ones(1)

    def lift(self, numbers: Array) -> Array:
        return numbers

    def exp(self, exponents: Array) -> Array:
        return np.exp(exponents)

    def numbers(self, weights: Array) -> Array:
        return weights

    def times(self, left: Array, right: Array, out: Array | None = None) -> Array:
        if out is not None and left.dtype != out.dtype:
            out[:] = left  # faster than casting inside the multiplication
            left = out
        return np.multiply(left, right, out=out)

    def over(self, top: Array, bottom: Array) -> Array:
        return top / (bottom + 1e-300)  # too little to change any divisor but 0

    def total(self, weights: Array, axis: int) -> Array:
        return np.add.reduce(weights, axis, dtype=weights.dtype, keepdims=True)

    def power(self, weights: Array, alpha: float) -> Array:
        if alpha == 1:
            return weights
        if weights.dtype.kind == "f":
            return weights**alpha if alpha else np.sign(weights)
        largest = int(weights.max(initial=0))
        if largest <= 1:
            return weights
        return self.power(np.arange(largest + 1.0), alpha).take(weights)


class Logarithmic:
    """Weights as their natural logarithms."""

    one = np.zeros(1)

    def lift(self, numbers: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(numbers, dtype=float)

    def exp(self, exponents: Array) -> Array:
        return exponents

    def numbers(self, weights: Array) -> Array:
        return np.exp(weights)

    def times(self, left: Array, right: Array, out: Array | None = None) -> Array:
        return np.add(left, right, out=out)

    def over(self, top: Array, bottom: Array) -> Array:
        return top - np.maximum(bottom, -1e300)

    def total(self, weights: Array, axis: int) -> Array:
        largest = weights.max(axis, keepdims=True)
        return largest + self.lift(np.exp(self.over(weights, largest)).sum(axis, keepdims=True))

    def power(self, weights: Array, alpha: float) -> Array:
        return weights * alpha if alpha else np.where(weights > -np.inf, 0.0, -np.inf)


Arithmetic = Plain | Logarithmic
PLAIN = Plain()
LOG = Logarithmic()


def fastest_safe(log_range: float) -> Arithmetic:
    """The arithmetic for weights that can differ by a factor of exp(`log_range`)."""
    return PLAIN if log_range < WIDEST_PLAIN_RANGE else LOG
