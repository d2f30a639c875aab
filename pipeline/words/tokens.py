"""Text as tokens: its words in lower case, or its characters where a script has no spaces."""

from collections.abc import Sequence
from functools import lru_cache
from sys import intern

import regex

from pipeline import limits
from pipeline.text import tidy
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import split_word

Tokens = tuple[str, ...]

END = ""  # the token after the last
UNITS = ("words", "characters")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}\p{Tibetan}ー]"
_SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_CHARACTER = r"(?![\p{P}\p{Z}\p{C}])\X"  # punctuation is no token, while an emoji is one
_PATTERNS = {
    "words": regex.compile(rf"(?V1){_SPACED}+(?:'{_SPACED}+)*|{_CHARACTER}"),
    "characters": regex.compile(_CHARACTER),
}
_NEEDLESS_SPACE = regex.compile(rf"(?<={_UNSPACED}\p{{M}}*) (?={_UNSPACED})")
_INNER_CAPITAL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")


def split(text: str, unit: str = "words", place: str = "the text") -> Tokens:
    limits.check(len(text), limits.TEXT_CHARACTERS, f"{place}: characters", "shorten it")
    return tuple(map(intern, _PATTERNS[unit].findall(tidy(text).lower().replace("’", "'"))))


def join(tokens: Sequence[str], unit: str = "words") -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(tokens)) if unit == "words" else "".join(tokens)


def pieces(token: str) -> Tokens:
    """The token, two beginnings and an ending. Through them "bluish" learns from "blue"."""
    return token, f"{token[:3]}-", f"{token[:5]}--", f"-{token[-3:]}"


@lru_cache(maxsize=2**14)
def spelling(word: str, unit: str = "words") -> Tokens:
    """The tokens that spell a `name:value` word. `hasBeard:1` is spelled "beard"."""
    name, value, _ = split_word(word)
    if value.lower() in _NO:
        return ()
    return head_of(name, unit) if value.lower() in _YES else split(_spaced(value), unit)


@lru_cache(maxsize=2**10)
def head_of(name: str, unit: str) -> Tokens:
    """The tokens of the last word in an attribute's name."""
    return split(_spaced(name).replace("_", " ").rpartition(" ")[2], unit)


def _spaced(name: str) -> str:
    return _INNER_CAPITAL.sub(" ", name)


def of_trials(trials: Corpus, unit: str = "words") -> list[Tokens]:
    named = zip(trials.column("text"), trials.column("trial"))
    return [split(text, unit, f"{trials.name}, trial {name!r}, text") for text, name in named]
