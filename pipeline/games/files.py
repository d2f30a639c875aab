"""Games from TOML files, whose keys are the arguments of the game's class."""

import inspect
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline import limits
from pipeline.errors import PipelineError, as_path, some, unknown
from pipeline.games.ambiguity import AmbiguityGame
from pipeline.games.game import Game
from pipeline.games.grammar_game import GrammarGame
from pipeline.text import spelling_key, tidy
from pipeline.toml_files import read_toml

AnyGame = Game | GrammarGame | AmbiguityGame

EXAMPLES = Path(__file__).parent / "examples"


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def load_game(source: str | Path) -> AnyGame:
    """The game in a TOML file, or the shipped example of this name, given as `source`."""
    path = as_path(source, "source")
    if not path.is_file():
        if str(source) not in example_names():
            raise PipelineError(f"{path}: no such file; the examples are {some(example_names())}")
        path = EXAMPLES / f"{source}.toml"
    keys = read_toml(path, limits.GAME_FILE_BYTES)
    try:
        return _build(keys)
    except PipelineError as error:
        raise PipelineError(f"{path}: {error}") from None


def _build(typed: dict[str, Any]) -> AnyGame:
    kind = _kind(typed)
    parameters = inspect.signature(kind).parameters
    referents = typed.get("referents")
    for key in typed:
        if key not in parameters:
            raise unknown("key", key, parameters)
    for key, parameter in parameters.items():
        if isinstance(referents, dict) and key in referents:
            raise PipelineError(f"{key} stands under [referents]; move it above the first [table]")
        if key not in typed and parameter.default is parameter.empty:
            raise PipelineError(f"the key {key!r} is missing; add it")
    # One spelling for each word, as in a trial table: the commonest, else the lower-case one.
    uses = Counter(
        unit for value in typed.values() for text in _texts(value) for unit in text.split()
    )
    spelling = {
        spelling_key(unit): unit for unit in sorted(uses, key=lambda unit: (uses[unit], unit))
    }
    arguments = {key: _respelled(value, spelling) for key, value in typed.items()}
    if isinstance(arguments.get("order"), str):
        arguments["order"] = spelling_key(arguments["order"])
    return kind(**arguments)


def _kind(typed: dict[str, Any]) -> type[AnyGame]:
    if isinstance(typed.get("utterances"), dict):
        return AmbiguityGame
    referents = typed.get("referents")
    by_attribute = isinstance(referents, dict) and any(
        isinstance(r, dict) for r in referents.values()
    )
    return GrammarGame if by_attribute and "utterances" not in typed else Game


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _respelled(value: Any, spelling: dict[str, str]) -> Any:
    if isinstance(value, str):
        return tidy(" ".join(spelling[spelling_key(unit)] for unit in value.split()))
    if isinstance(value, list):
        return [_respelled(item, spelling) for item in value]
    if isinstance(value, dict):
        table = {_respelled(k, spelling): _respelled(v, spelling) for k, v in value.items()}
        if len(table) < len(value):
            raise PipelineError(f"two of {some(value)} differ only in case or spacing; rename one")
        return table
    return value
