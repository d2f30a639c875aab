"""Checks on what a user types to define a game, and labels on what comes back."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, number, some, unknown
from pipeline.rsa.arithmetic import Array

Words = tuple[str, ...]
Utterance = str | Sequence[str]
PerWord = float | Mapping[str, float]

STOP = "STOP"


class UndefinedWarning(UserWarning):
    """A row of a table has no distribution, because nothing is true of it."""


def as_words(typed: Any, what: str) -> Words:
    """Text is split at spaces; any other collection gives its units as they are."""
    if isinstance(typed, str):
        return tuple(typed.split())
    listed = isinstance(typed, Collection) and not isinstance(typed, Mapping)
    if not listed or not all(isinstance(unit, str) and unit for unit in typed):
        raise PipelineError(f"{what} must be text or a list of words, not {typed!r}")
    return tuple(typed)


def as_mapping(typed: Any, what: str) -> Mapping[Any, Any]:
    if isinstance(typed, pd.Series):
        typed = typed.to_dict()
    if not isinstance(typed, Mapping):
        raise PipelineError(f"{what} must be a table of names and values, not {typed!r}")
    return typed


def not_empty(typed: Any, what: str) -> Any:
    if isinstance(typed, str) or not isinstance(typed, Collection) or not len(typed):
        raise PipelineError(f"{what} must list at least one entry")
    return typed


def no_repeats(names: Sequence[Any], kind: str) -> None:
    if len(set(names)) < len(names):
        repeated = (repr(name) for name, count in Counter(names).items() if count > 1)
        raise PipelineError(f"repeated {kind} {some(repeated)}; list each once")


def values_for(
    names: Sequence[Any],
    kind: str,
    typed: Any,
    what: str,
    default: float | None,
    low: float = -1e9,
    high: float = 1e9,
) -> Array:
    """A number for each name, from one number or a mapping. No default means none may lack."""
    if not isinstance(typed, Mapping | pd.Series):
        return np.full(len(names), default if typed is None else number(typed, what, low, high))
    given = dict.fromkeys(names, default)
    for name, value in typed.items():
        if name not in given:
            raise PipelineError(f"{what}: {unknown(kind, name, names)}")
        given[name] = number(value, f"{what} of {name!r}", low, high)
    if lacking := [name for name, value in given.items() if value is None]:
        raise PipelineError(f"{what}: no value for the {kind} {some(lacking)}; give one")
    return np.array(list(given.values()), dtype=float)


def prior_for(names: Sequence[Any], kind: str, typed: Any) -> Array:
    typed = 1 if typed is None else as_mapping(typed, "prior")
    weights = values_for(names, kind, typed, "prior", None, low=0, high=1e300)
    if not weights.any():
        raise PipelineError(f"the prior is all zero; give some {kind} a positive weight")
    return weights / weights.sum()


def position(name: Any, names: Sequence[Any], kind: str) -> int:
    if name not in names:
        raise unknown(kind, name, names)
    return names.index(name)


def distributions(log_rows: Array, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """Rows of log probabilities as a table. A row with no distribution is NaN, with a warning."""
    rows = np.exp(log_rows)
    undefined = ~rows.any(1)
    if undefined.any():
        rows[undefined] = np.nan
        warnings.warn(
            f"no distribution for the {index.name} {some(map(repr, index[undefined]))}: "
            f"it fits no possible {columns.name}",
            UndefinedWarning,
            stacklevel=3,
        )
    return pd.DataFrame(rows, index=index, columns=columns, copy=False)
