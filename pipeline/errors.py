"""The package's own error, and the wording that its messages share."""

import difflib
import math
import os
import traceback
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any

PROBLEMS_SHOWN = 10


class PipelineError(ValueError):
    """Something the user can mend. Commands print the message without a traceback."""


def refuse(problems: Sequence[str]) -> None:
    """Raise one error for all the problems, if there are any."""
    if len(problems) == 1:
        raise PipelineError(problems[0])
    if problems:
        lines = [f"{len(problems):,} problems:", *problems[:PROBLEMS_SHOWN]]
        if len(problems) > PROBLEMS_SHOWN:
            lines.append(f"and {len(problems) - PROBLEMS_SHOWN:,} more")
        raise PipelineError("\n  ".join(lines))


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Report whatever a user's speaker or language model raises as one error, with its place."""
    try:
        yield
    except PipelineError as error:
        raise type(error)(f"{name}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise PipelineError(
            f"{name}: {type(error).__name__} in {place.filename}, line {place.lineno}: {error}"
        ) from error


def some(names: Iterable[object], most: int = 12) -> str:
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def unknown(kind: str, name: object, known: Iterable[object]) -> PipelineError:
    choices = [str(choice) for choice in known]
    close = difflib.get_close_matches(str(name)[:100], choices[:1000], n=1)
    mend = f"did you mean {close[0]!r}?" if close else f"choose from {some(choices)}"
    return PipelineError(f"unknown {kind} {name!r}; {mend}")


def number(value: object, what: str, low: float = -1e9, high: float = 1e9) -> float:
    """`value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise PipelineError(f"{what} must be a number, not {value!r}")
    if not low <= value <= high or math.isinf(value):  # type: ignore[operator]
        shown = "NaN" if value != value else value
        raise PipelineError(f"{what} must be a number from {low:g} to {high:g}, not {shown}")
    return float(value)


def expect(value: Any, kind: Any, what: str, wanted: str) -> Any:
    """`value`, if it is of this type."""
    if not isinstance(value, kind):
        raise PipelineError(f"{what} must be {wanted}, not {type(value).__name__} {value!r:.40}")
    return value


def flag(value: Any, what: str) -> bool:
    """Text such as "no" would otherwise count as true."""
    if not isinstance(value, Hashable) or value not in {True, False}:
        raise PipelineError(f"{what} must be true or false, not {value!r:.40}")
    return bool(value)


def as_list(typed: Any, what: str) -> list[Any]:
    if isinstance(typed, str | Mapping) or not isinstance(typed, Iterable):
        raise PipelineError(f"{what} must be a list, not {typed!r:.40}")
    return list(typed)


def as_names(typed: object, what: str) -> list[str]:
    """Names from a list of them, or from text with commas between."""
    listed = typed.split(",") if isinstance(typed, str) else typed
    names = [expect(n, str, what, "names") for n in expect(listed, Iterable, what, "a list")]
    return [name.strip() for name in names if name.strip()]


def as_path(typed: object, what: str) -> Path:
    """A path with its `~` expanded, which a shell leaves undone in `--out=~/x`."""
    return Path(os.path.expanduser(expect(typed, (str, os.PathLike), what, "a path")))


def choice(value: Any, known: Iterable[Any], kind: str) -> Any:
    """`value`, if it is one of these."""
    if value not in list(known):
        raise unknown(kind, value, known)
    return value


def whole(value: object, what: str, low: int = 0, high: int = 2**32) -> int:
    if number(value, what, low, high) % 1:
        raise PipelineError(f"{what} must be a whole number, not {value}")
    return int(number(value, what, low, high))
