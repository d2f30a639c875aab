"""Draws from a posterior, by NumPyro's No-U-Turn sampler."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.distributions.transforms import biject_to
from numpyro.infer import NUTS

from pipeline.errors import PipelineError
from pipeline.fitting.likelihood import Likelihood
from pipeline.fitting.optimiser import minimise
from pipeline.fitting.priors import Prior
from pipeline.parallel import progress_bar
from pipeline.rsa.arithmetic import Array

STEPS_AT_ONCE = 50
SEARCHES = 8  # for the peaks from which chains start
NEGLIGIBLE = 10.0  # nats below the best, at which a peak holds next to none of the posterior
FEW_ENTRIES = 30  # up to here, the sampler learns how every pair of them is correlated
ACCEPTANCE = 0.9


class Chains(NamedTuple):
    points: Array  # [chain, draw, entry]
    diverging: Array  # [chain, draw]


def sample(
    likelihood: Likelihood, chains: int, draws: int, seed: int, threads: int | None
) -> Chains:
    """Each chain first takes half as many steps, and at least 300, to tune itself."""
    warm_up = -(-max(300, draws // 2) // STEPS_AT_ONCE) * STEPS_AT_ONCE
    rounds = -(-(warm_up + draws) // STEPS_AT_ONCE)
    with jax.enable_x64():
        constrained, potential = _unbounded(likelihood)
        starts, spread = _starts(potential, len(likelihood.each("low")), chains, seed)
        dense = spread.ndim == 2
        kernel = NUTS(
            potential_fn=potential,
            inverse_mass_matrix=spread,
            dense_mass=dense,
            target_accept_prob=ACCEPTANCE,
            step_size=0.3,
        )

        def step(state: Any, _: None) -> Any:
            state = kernel.sample(state, (), {})
            return state, (constrained(state.z)[0], state.diverging)

        begin = jax.jit(lambda key, start: kernel.init(key, warm_up, start))
        keys = jax.random.split(jax.random.key(seed), chains)
        states = [begin(key, start) for key, start in zip(keys, starts)]
        steps = jax.jit(lambda state: jax.lax.scan(step, state, length=STEPS_AT_ONCE))
        advance = steps.lower(states[0]).compile()

    def run(state: Any) -> list[Array]:
        parts: list[list[Array]] = []
        while len(parts) < rounds and not interrupted.is_set():
            with jax.enable_x64():
                state, part = advance(state)
            parts.append([*map(np.asarray, part)])
            bar.update(STEPS_AT_ONCE)
        return [np.concatenate(own)[warm_up : warm_up + draws] for own in zip(*parts)]

    interrupted = Event()
    with (
        progress_bar("sampling", chains * rounds * STEPS_AT_ONCE) as bar,
        ThreadPoolExecutor(threads or os.cpu_count()) as pool,
    ):
        try:  # threads share the compiled sampler, which would take each process as long as a chain
            return Chains(*map(np.array, zip(*pool.map(run, states))))
        finally:
            interrupted.set()


def _unbounded(likelihood: Likelihood) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    """From any real numbers to a point with its log prior, and to the negative log posterior."""
    log_likelihood = likelihood.traced()
    parts = list(zip(likelihood.blocks, likelihood.counts()))

    def constrained(free: Any) -> tuple[Any, Any]:
        entries, log_prior = [], jnp.zeros(())
        for name, value in likelihood.values(free).items():
            own = likelihood.free[name]
            prior = (own.prior or Prior("uniform", (own.low, own.high))).distribution()
            transform = biject_to(prior.support)
            entries.append(transform(value))
            change = transform.log_abs_det_jacobian(value, entries[-1])
            log_prior += jnp.sum(prior.log_prob(entries[-1]) + change)
        return jnp.concatenate([entry.ravel() for entry in entries]), log_prior

    def potential(free: Any) -> Any:
        point, log_prior = constrained(free)
        own = jax.tree.map(jnp.asarray, parts)
        return -log_prior - sum(log_likelihood(point, *part) for part in own)

    return constrained, jax.jit(potential)


def _starts(potential: Any, entries: int, chains: int, seed: int) -> tuple[Array, Array]:
    """Starts that are scattered round every peak that matters, and the spread at the best one."""
    rng, with_gradient = np.random.default_rng(seed), jax.jit(jax.value_and_grad(potential))

    def loss(free: Array) -> tuple[float, Array]:
        value, gradient = map(np.asarray, with_gradient(free))
        return float(value), gradient

    fits = [minimise(loss, rng.uniform(-2, 2, entries), 1e-6) for _ in range(SEARCHES)]
    if not (fits := sorted((f for f in fits if np.isfinite(f.fun)), key=lambda fit: fit.fun)):
        raise PipelineError(
            "the likelihood is undefined wherever the sampler starts; narrow the priors"
        )
    peaks = [fit.x for fit in fits if fit.fun < fits[0].fun + NEGLIGIBLE]
    starts = np.array(peaks)[np.linspace(0, len(peaks) - 1, chains).astype(int)]
    curved = np.array([loss(peaks[0] + step)[1] - fits[0].jac for step in 1e-5 * np.eye(entries)])
    sizes, directions = np.linalg.eigh((curved + curved.T) / 2e-5)
    deviation = directions / np.sqrt(np.maximum(sizes, 0.25))
    covariance = deviation @ deviation.T
    starts += 1.5 * rng.normal(size=starts.shape) @ deviation.T
    return starts, covariance if entries <= FEW_ENTRIES else np.diag(covariance)
