"""One spelling for each attribute and value, and descriptions read with those spellings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from unicodedata import normalize

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, unknown
from pipeline.text import fold, tidy
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import NEGATION, Description, Entity, make_word, split_word

MERGED_NOTE = "spellings merged with one that differs in letter case alone"
UNLISTED_ATTRIBUTE = "other"  # TUNA's name for whatever its scheme does not cover
_TOKEN = re.compile(r'(?:"(?:[^"]|"")*"|[^\s"])+')
_CAMEL_CASE = re.compile("[a-z][A-Z][a-z]")
_PUNCTUATION = ",;"


def spell_name(name: str) -> str:
    """`Colour` and `COLOUR` are `colour`, while `hairColour` keeps its capital."""
    return tidy(name) if _CAMEL_CASE.search(name) else tidy(normalize("NFKC", name)).lower()


def merge_spellings(texts: Sequence[str], codes: Array) -> tuple[pd.Categorical, int]:
    """`texts[codes]` with each word in its commonest spelling, and how many others there were."""
    spellings = [tidy(text) for text in texts]
    keys = [fold(text) for text in spellings]
    uses = np.bincount(codes[codes >= 0], minlength=len(texts)).tolist()
    votes: dict[tuple[str, str], int] = {}
    for key, spelling, count in zip(keys, spellings, uses):
        if key and count:
            whole_number = spelling.endswith("0") and "." in spelling and "." not in key
            ballot = (key, key if whole_number else spelling)
            votes[ballot] = votes.get(ballot, 0) + count
    chosen = dict(sorted(votes, key=lambda ballot: (votes[ballot], ballot[1])))
    values = sorted(chosen.values())
    position = {value: index for index, value in enumerate(values)}
    recode = [position[chosen[key]] if key in chosen else -1 for key in keys]
    merged = np.array([*recode, -1], dtype=np.min_scalar_type(-len(values) - 1))[codes]
    column = pd.Categorical.from_codes(merged, pd.Index(values, dtype=object))
    return column, len(votes) - len(chosen)


class Vocabulary:
    """The attributes and values of a corpus, found under any spelling."""

    def __init__(self, attributes: Mapping[str, pd.Categorical]) -> None:
        self._attributes = attributes
        self._names = {fold(name): name for name in attributes}
        self._values: dict[str, dict[str, str]] = {}
        self._runs: dict[str, str | None] = {}

    def name(self, typed: str) -> str:
        if fold(typed) not in self._names:
            raise unknown("attribute", typed, self._attributes)
        return self._names[fold(typed)]

    def word(self, name: str, value: str, negated: bool = False) -> str:
        name = self._names.get(fold(name), spell_name(name))
        return make_word(name, self._known(name).get(fold(value), fold(value)), negated)

    def one_word(self, typed: str) -> str:
        """A single `name:value` or bare name, whatever spaces it holds."""
        if ":" not in typed:
            return self.name(typed)
        name, value, negated = split_word(typed)
        return self.word(
            name if fold(name) == UNLISTED_ATTRIBUTE else self.name(name), value, negated
        )

    def parse(self, text: str) -> Description:
        """Words from typed text. A bare attribute name stays bare: see `fill`."""
        if text.count('"') % 2:
            raise PipelineError(f"a quotation mark in {text[:80]!r} is never closed")
        spaced = tidy(text).replace("\uff1a", ":")
        tokens = [token for token in _TOKEN.findall(spaced) if token.strip(_PUNCTUATION)]
        limits.check(len(tokens), 10 * limits.WORDS_PER_DESCRIPTION, "words", "shorten it")
        words = []
        while tokens:
            word, used = self._next_word(tokens)
            words.append(word)
            del tokens[:used]
        limits.check(len(words), limits.WORDS_PER_DESCRIPTION, "words", "shorten it")
        return tuple(words)

    def _next_word(self, tokens: list[str]) -> tuple[str, int]:
        """The longest run of tokens that is a known word, since names and values hold spaces."""
        for used in range(min(len(tokens), self._longest_run), 0, -1):
            run = " ".join(tokens[:used])
            if run not in self._runs:
                self._runs[run] = self._known_word(run) or self._known_word(
                    run.rstrip(_PUNCTUATION)
                )
            if word := self._runs[run]:
                return word, used
        for used in range(1, len(tokens) + 1):  # no object has this value
            name, value, negated = split_word(" ".join(tokens[:used]).rstrip(_PUNCTUATION))
            listed = fold(name) in self._names or fold(name) == UNLISTED_ATTRIBUTE
            if listed and _unquote(value):
                return self.word(name, _unquote(value), negated), used
        pieces = re.split(f"[{_PUNCTUATION}]", tokens[0])
        if len(pieces) > 1 and pieces[0] and pieces[1]:
            tokens[:1] = filter(None, pieces)
            return self._next_word(tokens)
        raise PipelineError(
            f"{unknown('attribute', tokens[0].partition(':')[0], self._attributes)} "
            '(a word is `name`, `name:value` or `name:"two words"`)'
        )

    def _known_word(self, typed: str) -> str | None:
        name, value, negated = split_word(typed)
        known = self._names.get(fold(name))
        if known and ":" not in typed and not negated:
            return known
        if known and fold(_unquote(value)) in self._known(known):
            return self.word(known, _unquote(value), negated)
        return None

    @cached_property
    def _longest_run(self) -> int:
        """The tokens in a name and a value, with a colon that may stand apart."""
        texts = chain(self._attributes, *(c.categories.tolist() for c in self._attributes.values()))
        return 3 + 2 * min(max((text.count(" ") for text in texts), default=0), 20)

    def _known(self, name: str) -> dict[str, str]:
        if name not in self._values:
            values = self._attributes[name].categories if name in self._attributes else []
            self._values[name] = {fold(value): value for value in values}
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
        if re.search(r'[\s",;]', value):
            value = '"' + value.replace('"', '""') + '"'
        quoted.append(f"{NEGATION * negated}{name}:{value}")
    return " ".join(quoted)


def respell(corpus: Corpus) -> Corpus:
    """The corpus with one spelling for each value, in objects and descriptions alike."""
    attributes, merged = {}, 0
    for name, column in corpus.attributes.items():
        attributes[name], count = merge_spellings(corpus.values(name), column.codes)
        merged += count
    vocabulary = Vocabulary(attributes)
    said = corpus.column("description")
    spelled = {word: vocabulary.word(*split_word(word)) for word in set().union(*set(said))}
    respelled = {words: tuple(spelled[word] for word in words) for words in set(said)}
    table = corpus.table.assign(description=pd.Series([respelled[w] for w in said], dtype=object))
    notes = {**corpus.notes, MERGED_NOTE: merged}
    return replace(corpus, table=table, attributes=attributes, notes=notes)


def _unquote(value: str) -> str:
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] == '"'
    return value[1:-1].replace('""', '"') if quoted else value
