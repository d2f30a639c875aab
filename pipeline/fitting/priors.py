"""The named distributions that a parameter may have."""

from typing import Any, NamedTuple

import numpy as np

from pipeline.errors import PipelineError, choice, some


class Family(NamedTuple):
    numpyro: str
    arguments: tuple[str, ...]
    low: float
    high: float


FAMILIES = {
    "uniform": Family("Uniform", ("low", "high"), np.nan, np.nan),
    "normal": Family("Normal", ("mean", "sd"), -np.inf, np.inf),
    "halfnormal": Family("HalfNormal", ("sd",), 0, np.inf),
    "lognormal": Family("LogNormal", ("mean", "sd"), 0, np.inf),
    "exponential": Family("Exponential", ("rate",), 0, np.inf),
    "gamma": Family("Gamma", ("shape", "rate"), 0, np.inf),
    "beta": Family("Beta", ("a", "b"), 0, 1),
}


class Prior(NamedTuple):
    name: str
    arguments: tuple[float, ...]

    @classmethod
    def checked(cls, name: str, arguments: tuple[float, ...]) -> Prior:
        wanted = FAMILIES[choice(name, FAMILIES, "distribution")].arguments
        if len(arguments) != len(wanted):
            raise PipelineError(f"write {name}({some(wanted)})")
        for what, value in zip(wanted, arguments):
            if value <= 0 and what not in ("low", "high", "mean"):
                raise PipelineError(f"the {what} of {name} must be above 0")
        if name == "uniform" and arguments[0] >= arguments[1]:
            raise PipelineError("the lower bound must be below the upper one")
        return cls(name, arguments)

    @property
    def support(self) -> tuple[float, ...]:
        return self.arguments if self.name == "uniform" else FAMILIES[self.name][2:4]

    def draw(self, rng: np.random.Generator, size: Any) -> Any:
        """By numpy, which starts far sooner than NumPyro, and takes scales in place of rates."""
        if self.name == "halfnormal":
            return abs(rng.normal(0, self.arguments[0], size))
        pairs = zip(FAMILIES[self.name].arguments, self.arguments)
        return getattr(rng, self.name)(*(1 / v if n == "rate" else v for n, v in pairs), size)

    def distribution(self) -> Any:
        from numpyro import distributions

        return getattr(distributions, FAMILIES[self.name].numpyro)(*map(float, self.arguments))
