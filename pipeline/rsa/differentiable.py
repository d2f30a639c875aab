"""The two arithmetics on JAX's arrays, so that JAX can differentiate the same equations."""

from typing import Any

import jax
import jax.numpy as jnp

from pipeline.rsa.arithmetic import Among, Arithmetic, Logarithmic, Plain, Runs

_FAINTEST = -1e4  # exp of this is exactly 0, and unlike -inf it can be multiplied by 0


class _OnJax(Arithmetic):
    xp = jnp

    def sum(self, values: Any, among: Among) -> Any:
        if isinstance(among, Runs):
            return jax.ops.segment_sum(values, among.run, len(among.starts), True)
        return values.sum(among, keepdims=True)

    def for_each(self, per_group: Any, among: Among) -> Any:
        return per_group[among.run] if isinstance(among, Runs) else per_group

    def scale(self, values: Any, among: Among) -> Any:
        return self.largest(jax.lax.stop_gradient(values), among)

    def largest(self, values: Any, among: Among) -> Any:
        if isinstance(among, Runs):
            return jax.ops.segment_max(values, among.run, len(among.starts), True)
        return values.max(among, keepdims=True)


class _Plain(_OnJax, Plain):
    def product(self, table: Any, rows: Any) -> Any:
        logs = jnp.maximum(LOG.lift(table), _FAINTEST)
        if table.ndim == 2 and len(table) < table.shape[1]:  # a few long rows: a matrix is faster
            return jnp.exp(jax.nn.one_hot(rows, len(table)).sum(1) @ logs)
        return jnp.exp(LOG.product(logs, rows))

    def over(self, top: Any, bottom: Any) -> Any:
        return top / jnp.where(bottom > 0, bottom, 1)


class _Logarithmic(_OnJax, Logarithmic):
    def lift(self, numbers: Any) -> Any:
        positive = numbers > 0  # the inner `where` keeps the slope at 0 from becoming NaN
        return jnp.where(positive, jnp.log(jnp.where(positive, numbers, 1.0)), -jnp.inf)

    def product(self, table: Any, rows: Any) -> Any:
        return jnp.concatenate([table, jnp.zeros((1, *table.shape[1:]))])[rows].sum(1)


PLAIN, LOG = _Plain(), _Logarithmic()
PLAIN.plain = LOG.plain = PLAIN
