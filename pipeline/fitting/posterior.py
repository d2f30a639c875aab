"""Draws from a posterior, by NumPyro's No-U-Turn sampler."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr
from numpyro.infer import NUTS

from pipeline.errors import PipelineError
from pipeline.fitting.likelihood import Likelihood
from pipeline.fitting.optimiser import minimise
from pipeline.fitting.priors import Prior
from pipeline.fitting.ridges import Coordinates, along_ridges, among_spreads
from pipeline.parallel import progress_bar, worker_count
from pipeline.rsa.arithmetic import Array

STEPS_AT_ONCE = 50
SEARCHES = 8  # for the peaks from which chains start
NEGLIGIBLE = 10.0  # nats below the best, at which a peak holds next to none of the posterior
ACCEPTANCE = 0.85
MOST_DIVERGING, RETRIES = 0.001, 2


class Chains(NamedTuple):
    points: Array  # [chain, draw, entry]
    diverging: Array  # [chain, draw]


def sample(
    likelihood: Likelihood, chains: int, draws: int, seed: int, threads: int | None
) -> Chains:
    """Each chain first takes a quarter as many steps, and at least 250, to tune itself.

    If too many draws diverge, the chains go on with shorter steps, and those draws replace them.
    """
    warm_up = -(-max(250, draws // 4) // STEPS_AT_ONCE) * STEPS_AT_ONCE
    with jax.enable_x64():
        constrained, potential = _unbounded(likelihood)
        coordinates, starts = _starts(potential, likelihood, chains, seed)
        kernel = NUTS(
            potential_fn=lambda place: potential(coordinates.point(place, jnp)),
            target_accept_prob=ACCEPTANCE,
            step_size=0.3,
        )

        def step(state: Any, _: None) -> Any:
            state = kernel.sample(state, (), {})
            return state, (constrained(coordinates.point(state.z, jnp))[0], state.diverging)

        begin = jax.jit(lambda key, start: kernel.init(key, warm_up, start))
        keys = jax.random.split(jax.random.key(seed), chains)
        states = [begin(key, start) for key, start in zip(keys, starts)]
        steps = jax.jit(lambda state: jax.lax.scan(step, state, length=STEPS_AT_ONCE))
        advance = steps.lower(states[0]).compile()

    def run(chain: int, skipped: int, bar: Any) -> list[Array]:
        parts: list[list[Array]] = []
        while len(parts) * STEPS_AT_ONCE < skipped + draws and not interrupted.is_set():
            with jax.enable_x64():
                states[chain], part = advance(states[chain])
            parts.append([*map(np.asarray, part)])
            bar.update(STEPS_AT_ONCE)
        return [np.concatenate(own)[skipped : skipped + draws] for own in zip(*parts)]

    interrupted = Event()
    # Threads share the compiled sampler, which would take each process as long as its chain.
    with ThreadPoolExecutor(worker_count(threads)) as pool:
        try:
            for skipped in (warm_up, *[STEPS_AT_ONCE] * RETRIES):
                with progress_bar("sampling", chains * (skipped + draws)) as bar:
                    found = pool.map(run, range(chains), [skipped] * chains, [bar] * chains)
                    drawn = Chains(*map(np.array, zip(*found)))
                if drawn.diverging.mean() <= MOST_DIVERGING:
                    break
                states[:] = map(_with_shorter_steps, states)
            return drawn
        finally:
            interrupted.set()


def _with_shorter_steps(state: Any) -> Any:
    tuning = state.adapt_state
    return state._replace(adapt_state=tuning._replace(step_size=np.asarray(tuning.step_size) / 3))


def _unbounded(likelihood: Likelihood) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    """From any real numbers to a point with its log prior, and to the negative log posterior."""
    log_likelihood = likelihood.traced()
    parts = list(zip(likelihood.blocks, likelihood.counts()))

    def constrained(free: Any) -> tuple[Any, Any]:
        entries, log_prior = [], jnp.zeros(())
        for name, value in likelihood.values(free).items():
            own = likelihood.free[name]
            prior = own.prior or Prior("uniform", (own.low, own.high))
            entry, log_slope = _within(value, *prior.support)
            entries.append(entry)
            log_prior += jnp.sum(prior.distribution().log_prob(entry) + log_slope)
        return jnp.concatenate([entry.ravel() for entry in entries]), log_prior

    def potential(free: Any) -> Any:
        point, log_prior = constrained(free)
        own = jax.tree.map(jnp.asarray, parts)
        return -log_prior - sum(log_likelihood(point, *part) for part in own)

    return constrained, jax.jit(potential)


def _within(free: Any, low: float, high: float) -> tuple[Any, Any]:
    """A number within these bounds, and the log of its slope, up to a constant."""
    if np.isinf(high):
        return (free, 0) if np.isinf(low) else (low + jnp.exp(free), free)
    # By the normal curve, since the usual logistic gives long tails to whatever lies near a bound.
    return low + (high - low) * jnp.clip(ndtr(free), 1e-12, 1 - 1e-12), -(free**2) / 2


def _starts(
    potential: Any, likelihood: Likelihood, chains: int, seed: int
) -> tuple[Coordinates, Array]:
    """Coordinates that suit the best peak, and starts scattered round every peak that matters."""
    entries = len(likelihood.each("low"))
    rng, with_gradient = np.random.default_rng(seed), jax.jit(jax.value_and_grad(potential))

    def loss(free: Array) -> tuple[float, Array]:
        value, gradient = map(np.asarray, with_gradient(free))
        return float(value), gradient

    fits = [minimise(loss, rng.uniform(-1.5, 1.5, entries), 1e-6) for _ in range(SEARCHES)]
    if not (fits := sorted((f for f in fits if np.isfinite(f.fun)), key=lambda fit: fit.fun)):
        raise PipelineError(
            "the likelihood is undefined wherever the sampler starts; narrow the priors"
        )
    peaks = [fit.x for fit in fits if fit.fun < fits[0].fun + NEGLIGIBLE]
    entry = likelihood.values(np.arange(entries))
    pools = [(int(entry[n]), entry[f.spread_of]) for n, f in likelihood.free.items() if f.spread_of]
    general = likelihood.point(
        {name: not (f.shape or f.spread_of) for name, f in likelihood.free.items()}
    )
    coordinates = along_ridges(*among_spreads(loss, peaks[0], pools), general > 0)
    peaks = [coordinates.peak] if pools else peaks
    starts = [
        coordinates.place(peaks[n]) for n in np.linspace(0, len(peaks) - 1, chains, dtype=int)
    ]
    return coordinates, starts + rng.uniform(-2, 2, (chains, entries))
