"""A model's parameters: fixed or free, and the same throughout or differing by a column."""

import ast
import keyword
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.errors import PipelineError, choice, expect, number, some
from pipeline.fitting.likelihood import Free, Values
from pipeline.fitting.priors import Prior
from pipeline.models.formulas import formula_name, parse
from pipeline.rsa.arithmetic import Array
from pipeline.text import spelling_key

KEYS = ("prior", "by", "spread", "value", "values")
INSIDE = 1e-9  # the share of a range that an optimiser keeps from its ends, where slopes fail
STANDARD_NORMAL = Prior("normal", (0, 1))


@dataclass(frozen=True)
class Parameter:
    """A pooled one has a population value, and each level lies a normal number of spreads from it:
    on the log odds within two bounds, on the logarithm above one, and else as it is.
    """

    name: str
    prior: Prior | None = None
    by: str | None = None
    spread: Prior | float | None = None
    value: float | None = None  # fixed: the one value, or that of the population
    values: Mapping[str, float] | None = None  # fixed, for each level

    @classmethod
    def read(cls, name: str, typed: Any) -> Parameter:
        place = f"the parameter {name!r}"
        if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
            raise PipelineError(f"{place} cannot stand in a formula; rename it")
        if not isinstance(typed, Mapping):
            given = _number_or_prior(typed, place)
            return (
                cls(name.lower(), given)
                if isinstance(given, Prior)
                else cls(name.lower(), value=given)
            )
        own = {choice(str(key).lower(), KEYS, f"key of {place}"): v for key, v in typed.items()}
        for key in own.keys() & {"prior", "spread"}:
            own[key] = _number_or_prior(own[key], f"the {key} of {place}")
        if not isinstance(own.get("prior", STANDARD_NORMAL), Prior):
            raise PipelineError(f'the prior of {place} must be a distribution, as "uniform(0, 1)"')
        if "value" in own:
            own["value"] = number(own["value"], f"the value of {place}")
        if "values" in own:
            levels = expect(own["values"], Mapping, f"the values of {place}", "{level: number}")
            own["values"] = {
                spelling_key(str(k)): number(v, f"{place}, {k}") for k, v in levels.items()
            }
        if "by" in own:
            own["by"] = formula_name(expect(own["by"], str, f"`by` of {place}", "a column's name"))
        parameter = cls(name.lower(), **own)
        parameter._check(place)
        return parameter

    @property
    def is_free(self) -> bool:
        return self.value is None and self.values is None

    def free(self, levels: int) -> dict[str, Free]:
        if not self.is_free or self.prior is None:
            return {}
        if self.spread is None:
            return {self.name: _free(self.prior, () if self.by is None else (levels,))}
        free, offsets = {self.name: _free(self.prior, ())}, f"{self.name} offsets"
        if isinstance(self.spread, Prior):
            scales = offsets if self.spread.support == (0, np.inf) else None
            free[f"{self.name} spread"] = _free(self.spread, ())._replace(spread_of=scales)
        return free | {offsets: _free(STANDARD_NORMAL, (levels,))}

    def at(self, values: Values, levels: Sequence[str], xp: Any) -> Any:
        """Its one value, or one for each level."""
        if self.is_free and self.spread is not None:
            spread = values.get(f"{self.name} spread", self.spread)
            return self._shifted(values[self.name], spread * values[f"{self.name} offsets"], xp)
        if self.is_free or self.by is None:
            return values.get(self.name, self.value)
        known = [(self.values or {}).get(spelling_key(level), self.value) for level in levels]
        if None in known:
            lacking = some(level for level, value in zip(levels, known) if value is None)
            raise PipelineError(
                f"{self.name} has no value for the {self.by} {lacking}; "
                "pool it, or use folds by trial"
            )
        return np.array(known)

    def labels(self, levels: Sequence[str]) -> list[str]:
        """A name for each entry of `free`, as `report` gives them."""
        own = [f"{self.name}[{level}]" for level in levels] if self.by else [self.name]
        if self.spread is not None:
            own = [self.name, *[f"{self.name}_spread"] * isinstance(self.spread, Prior), *own]
        return own * self.is_free

    def report(self, values: Values, levels: Sequence[str]) -> list[Array]:
        """The entries of `free`, with each level's own value in place of its offset."""
        entries = [np.ravel(values[name]) for name in self.free(len(levels))]
        return entries[:-1] + [np.ravel(self.at(values, levels, np))] * self.is_free

    def fixed(self, estimates: Mapping[str, float], levels: Sequence[str], typed: Any) -> Any:
        """As it is written once these estimates, by label, are known."""
        if not self.is_free or self.by is None:
            return estimates[self.name] if self.is_free else typed
        own: dict[str, Any] = {
            "by": self.by,
            "values": {level: estimates[f"{self.name}[{level}]"] for level in levels},
        }
        if self.spread is not None and self.prior is not None:
            own["prior"] = f"{self.prior.name}({some(self.prior.arguments)})"
            own |= {
                "value": estimates[self.name],
                "spread": {**estimates}.get(f"{self.name}_spread") or self.spread,
            }
        return own

    def drawn(self, levels: Sequence[str], rng: np.random.Generator) -> dict[str, float]:
        """Values for a simulation: a pooled parameter draws one for each level that is new."""
        new = [key for key in map(spelling_key, levels) if key not in (self.values or {})]
        if not isinstance(self.spread, float):
            return dict(self.values or {})
        shifted = self._shifted(self.value, self.spread * rng.normal(size=len(new)), np)
        return dict(self.values or {}) | dict(zip(new, shifted.tolist()))

    def _shifted(self, centre: Any, shift: Any, xp: Any) -> Any:
        low, high = (self.prior or STANDARD_NORMAL).support
        if np.isinf(low):
            return centre + shift
        if np.isinf(high):
            return centre * xp.exp(shift)
        share = (centre - low) / (high - low)
        return low + (high - low) * share / (share + (1 - share) * xp.exp(-shift))

    def _check(self, place: str) -> None:
        if self.is_free and self.prior is None:
            raise PipelineError(f"{place} needs a `prior`, or a fixed `value`")
        if self.by is None and (self.spread is not None or self.values is not None):
            raise PipelineError(f"{place} needs `by`, the column by which it differs")
        if self.spread is not None:
            least = self.spread.support[0] if isinstance(self.spread, Prior) else self.spread
            if least < 0 or (
                not self.is_free and (self.value is None or isinstance(self.spread, Prior))
            ):
                raise PipelineError(
                    f'the spread of {place} must be positive, as "halfnormal(1)" is; '
                    "with a fixed `value`, a number"
                )


def _number_or_prior(typed: Any, place: str) -> float | Prior:
    """From a number, two bounds, or text such as `normal(0, 1)`."""
    if not isinstance(typed, str | list | tuple):
        return number(typed, place)
    call = parse(typed, place) if isinstance(typed, str) else None
    try:
        match call:
            case None:
                name, arguments = "uniform", list(typed)
            case ast.Call(ast.Name(name), given, []):
                arguments = [ast.literal_eval(argument) for argument in given]
            case _:
                return number(ast.literal_eval(call), "it")
        return Prior.checked(
            formula_name(name).replace("_", ""),
            tuple(number(a, "each argument") for a in arguments),
        )
    except PipelineError as error:
        raise PipelineError(f"{place}: {error}") from None
    except ValueError, TypeError, RecursionError:
        raise PipelineError(
            f'{place}: write a number, two bounds, or a prior such as "uniform(0, 20)"'
        ) from None


def _free(prior: Prior, shape: tuple[int, ...]) -> Free:
    low, high = prior.support
    width = high - low if high < np.inf else 1
    vague = width if high < np.inf else 10 * prior.draw(np.random.default_rng(0), 100).std()
    return Free(shape, low + INSIDE * width, high - INSIDE * width, vague, prior)
