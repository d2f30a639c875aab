"""One spelling for each attribute and value, and descriptions read with those spellings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, unknown
from pipeline.text import spelling_key, tidy, value_key
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import NEGATION, Description, Entity, make_word, split_word

MERGED_NOTE = "spellings merged with one that differs only in letter case or trailing zeros"
UNLISTED_ATTRIBUTE = "other"  # TUNA's name for whatever its scheme does not cover
_SEPARATORS = r"\s,;\uff0c\uff1b\u3001"  # with the commas and semicolon of Chinese and Japanese
_TOKEN = re.compile(rf'(?:"(?:[^"]|"")*"|[^{_SEPARATORS}"])+')
_NEEDS_QUOTES = re.compile(rf'[{_SEPARATORS}":|+&/]')
_JOINED_ON = re.compile(r"(?<=[|+&/])[^|+&/:]+(?=[|+&/:]|$)")
_CAMEL_CASE = re.compile("[a-z][A-Z][a-z]")


def spell_name(name: str) -> str:
    """`Colour` and `COLOUR` are `colour`, while `hairColour` keeps its capital."""
    return tidy(name) if _CAMEL_CASE.search(name) else tidy(name).lower()


def merge_spellings(
    texts: Sequence[str], codes: Array, key_of: Callable[[str], str] = value_key
) -> tuple[pd.Categorical, int]:
    """`texts[codes]` with each word in its commonest spelling, and how many others there were."""
    keys = [key_of(text) for text in texts]
    uses = np.bincount(codes[codes >= 0], minlength=len(texts)).tolist()
    votes: dict[tuple[str, str], int] = {}
    for key, spelling, count in zip(keys, texts, uses):
        if key and count:
            whole_number = spelling.endswith("0") and "." in spelling and "." not in key
            ballot = (key, key if whole_number else spelling)
            votes[ballot] = votes.get(ballot, 0) + count
    chosen = dict(sorted(votes, key=lambda ballot: (votes[ballot], ballot[1])))
    values = sorted(chosen.values())
    position = {value: index for index, value in enumerate(values)}
    recode = [position[chosen[key]] if key in chosen and n else -1 for key, n in zip(keys, uses)]
    merged = np.array([*recode, -1], dtype=np.min_scalar_type(-len(values) - 1))[codes]
    column = pd.Categorical.from_codes(merged, pd.Index(values, dtype=object))
    return column, len(votes) - len(chosen)


class Vocabulary:
    """The attributes and values of a corpus, found under any spelling or an earlier name."""

    def __init__(
        self, attributes: Mapping[str, pd.Categorical], renamed: Mapping[str, str] | None = None
    ) -> None:
        self._attributes = attributes
        names = {spelling_key(name): name for name in attributes}
        earlier = {spelling_key(old): spelling_key(new) for old, new in (renamed or {}).items()}
        self._names = {old: names[new] for old, new in earlier.items() if new in names} | names
        self._values: dict[str, dict[str, str]] = {}
        self._runs: dict[str, str | None] = {}

    def name(self, typed: str) -> str:
        if not isinstance(typed, str) or spelling_key(typed) not in self._names:
            raise unknown("attribute", typed, self._attributes)
        return self._names[spelling_key(typed)]

    def word(self, name: str, value: str, negated: bool = False, keep: bool = False) -> str:
        """A value that no object has is put in lower case, unless it is to `keep` its spelling."""
        name, key = self._names.get(spelling_key(name), spell_name(name)), value_key(value)
        return make_word(name, self._known(name).get(key, value if keep else key), negated)

    def parse_item(self, typed: str) -> Description:
        """One entry of a list of words, whose value may hold spaces without quotation marks."""
        if word := self._known_word(typed):
            return (word,)
        one_word = typed.count(":") == 1 and not re.search('[",;]', typed)
        return self.parse(typed_form((typed,)) if one_word else typed)

    def parse(self, text: str) -> Description:
        """Words from typed text. A bare attribute name stays bare: see `fill`."""
        if text.count('"') % 2:
            raise PipelineError(f"a quotation mark in {text[:80]!r} is never closed")
        text = tidy(text).replace("\uff1a", ":")
        spans = [token.span() for token in _TOKEN.finditer(text)]
        limits.check(len(spans), 10 * limits.WORDS_PER_DESCRIPTION, "words", "shorten it")
        words = []
        while spans:
            word, used = self._next_word([text[spans[0][0] : end] for _, end in spans[: self._run]])
            words.append(word)
            del spans[:used]
        limits.check(len(words), limits.WORDS_PER_DESCRIPTION, "words", "shorten it")
        return tuple(words)

    def _next_word(self, runs: list[str]) -> tuple[str, int]:
        """The longest run of tokens that is a known word, since names and values hold spaces."""
        for used in range(len(runs), 0, -1):
            run = runs[used - 1]
            if run not in self._runs:
                self._runs[run] = self._known_word(run)
            if word := self._runs[run]:
                return word, used
        for used, run in enumerate(runs, start=1):  # no object has this value
            name, value, negated = split_word(run)
            listed = spelling_key(name) in self._names or spelling_key(name) == UNLISTED_ATTRIBUTE
            if listed and _unquote(value):
                if '"' not in value and any(map(self._is_name, _JOINED_ON.findall(value))):
                    raise PipelineError(f"{run!r} joins words; put spaces or commas between them")
                return self.word(name, _unquote(value), negated), used
        raise PipelineError(
            f"{unknown('attribute', runs[0].partition(':')[0], self._attributes)} "
            '(a word is `name`, `name:value` or `name:"two words"`)'
        )

    def _is_name(self, typed: str) -> bool:
        return spelling_key(typed.removeprefix(NEGATION)) in self._names

    def _known_word(self, typed: str) -> str | None:
        name, value, negated = split_word(typed)
        known = self._names.get(spelling_key(name))
        if known and ":" not in typed and not negated:
            return known
        if known and value_key(_unquote(value)) in self._known(known):
            return self.word(known, _unquote(value), negated)
        return None

    @cached_property
    def _run(self) -> int:
        """The most tokens in a name and a value, with a colon that may stand apart."""
        texts = chain(self._names, *(c.categories.tolist() for c in self._attributes.values()))
        gaps = (text.count(" ") + text.count(",") + text.count(";") for text in texts)
        return 3 + 2 * min(max(gaps, default=0), 20)

    def _known(self, name: str) -> dict[str, str]:
        if name not in self._values:
            values = self._attributes[name].categories if name in self._attributes else []
            self._values[name] = {value_key(value): value for value in values}
        return self._values[name]


def fill(words: Description, target: Entity) -> Description:
    """Give each bare attribute name the target's value."""
    for word in words:
        if ":" not in word and word not in target:
            raise PipelineError(
                f"the description says {word!r}, but the target has no {word}; "
                f"fill that in, or write {word}:VALUE"
            )
    return tuple(word if ":" in word else make_word(word, target[word]) for word in words)


def typed_form(words: Description) -> str:
    """Text that `Vocabulary.parse` reads back as these words, whatever their values hold."""
    quoted = []
    for name, value, negated in map(split_word, words):
        if _NEEDS_QUOTES.search(value):
            value = '"' + value.replace('"', '""') + '"'
        quoted.append(f"{NEGATION * negated}{name}{':' * bool(value)}{value}")
    return " ".join(quoted)


def respell(corpus: Corpus) -> Corpus:
    """The corpus with one spelling for each value, in objects and descriptions alike."""
    attributes, merged = {}, 0
    for name, column in corpus.attributes.items():
        attributes[name], count = merge_spellings(corpus.values(name), column.codes)
        merged += count
    vocabulary = Vocabulary(attributes)
    spell = cache(lambda word: vocabulary.word(*split_word(word)))
    respelled = corpus.reworded(lambda words: map(spell, words))
    return replace(respelled, attributes=attributes, notes={**corpus.notes, MERGED_NOTE: merged})


def spelled_like(corpus: Corpus, other: Corpus) -> Corpus:
    """The corpus with the other's spelling of each attribute and value that both have."""
    vocabulary, attributes = Vocabulary(other.attributes), {}
    for name, column in corpus.attributes.items():
        words = [
            split_word(vocabulary.word(name, value, keep=True)) for value in corpus.values(name)
        ]
        attributes[words[0][0] if words else name] = column.rename_categories([w[1] for w in words])
    spell = cache(lambda word: vocabulary.word(*split_word(word), keep=True))
    return replace(corpus.reworded(lambda words: map(spell, words)), attributes=attributes)


def _unquote(value: str) -> str:
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] == '"'
    return value[1:-1].replace('""', '"') if quoted else value
