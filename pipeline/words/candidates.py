"""The words that a text might express, each paired with each of its tokens."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.rsa.arithmetic import Array
from pipeline.text import value_key
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import make_word, name_of
from pipeline.words import tokens
from pipeline.words.grounding import Grounding, Stream

# What speaks for a pair in any corpus, with the weight that it has before any annotation.
CUES = {
    "always": -7.0,
    "true of the target": 1.0,
    "spells it": 9.0,
    "spells a true word, and this is false": -9.0,
    "spells the name of a true attribute": 8.0,
    "begins like a true word": 5.0,
    "the lexicon's share, if it is true": 8.0,
    "the lexicon's share, if it is false": 0.0,
}
NAMED = 0.4  # a token that names a value this often makes it a candidate for any target
MOST_LOOSE, RAREST_LOOSE = 24, 2


class Candidates(NamedTuple):
    word: Array  # [candidate]
    trial: Array  # [candidate]
    true: Array  # [candidate]
    candidate: Array  # [pair], in order
    position: Array  # [pair]: its token, in the stream
    cues: Array  # [pair, cue]
    stream: Stream
    pieces: Array  # [position, piece]

    @classmethod
    def of(
        cls, trials: Corpus, grounding: Grounding, loose: Sequence[str], unit: str
    ) -> Candidates:
        stream, vocabulary = Stream.of(trials, unit), grounding.vocabulary
        naming, known = grounding.lexicon.naming(), grounding.objects.words
        named = {
            t: [known[n] for n in np.flatnonzero(own > NAMED)]
            for t, own in zip(vocabulary.tokens, naming)
        }
        starts, rows = np.cumsum(stream.lengths) - stream.lengths, []
        for number, (trial, start, length) in enumerate(zip(trials, starts, stream.lengths)):
            others = [w for t in stream.tokens[start : start + length] for w in named.get(t, ())]
            true = [make_word(*pair) for pair in trial.target.items()]
            spelled = {value_key(word): word for word in (*loose, *others, *true)}
            rows += [(word, number, word in true) for word in spelled.values() if length > 1]
        table = pd.DataFrame(rows, columns=["word", "trial", "true"])
        word, trial, true = (table[n].to_numpy(t) for n, t in zip(table, (object, int, bool)))

        sizes = stream.lengths[trial] - 1
        candidate = np.repeat(np.arange(len(word)), sizes)
        position = np.arange(len(candidate)) + (starts[trial] - np.cumsum(sizes) + sizes)[candidate]
        (word_kind, words), (token_kind, said) = (
            pd.factorize(word),
            pd.factorize(np.array(stream.tokens, object)),
        )
        pair, kinds = pd.factorize(word_kind[candidate] * len(said) + token_kind[position])
        spelled_by = [_spelled(words[n // len(said)], said[n % len(said)], unit) for n in kinds]
        spells, heads, begins = np.array(spelled_by, bool).reshape(-1, 3)[pair].T
        is_true = true[candidate]
        taken = np.bincount(position, (spells | heads) & is_true)[position] > 0
        column = pd.Index([*map(value_key, known)], dtype=object).get_indexer(
            [*map(value_key, words)]
        )
        with_zero = np.pad(naming, [(0, 0), (0, 1)])
        share = with_zero[vocabulary.numbers(stream.tokens)[position], column[word_kind][candidate]]
        cues = [
            *(np.ones(len(pair)), is_true, spells, taken & ~is_true),
            *(heads & is_true, begins & is_true, share * is_true, share * ~is_true),
        ]
        pieces = vocabulary.piece_numbers(stream.tokens)
        return cls(
            word, trial, true, candidate, position, np.array(cues, np.float32).T, stream, pieces
        )

    def feature_keys(self, words: Sequence[str]) -> Array:
        """[pair, kind of feature]: a number for a token or its neighbours, with a word or its name.

        Words and names are numbered by their place among `words`.
        """
        names = pd.Index(sorted({name_of(word) for word in words}), dtype=object)
        word = pd.Index(words, dtype=object).get_indexer(self.word)[self.candidate] + 1
        name = names.get_indexer([*map(name_of, self.word)])[self.candidate] + 1
        name = 2 * name + self.true[self.candidate]
        whole = self.pieces[:, 0].astype(np.int64)
        before, token, after = (np.roll(whole, shift)[self.position] for shift in (1, 0, -1))
        pieces = self.pieces[self.position].T.astype(np.int64)
        parts = [
            *((own, word) for own in (0, *pieces)),
            *((own, name) for own in (0, token, pieces[1], before, after)),
        ]
        span = 2 * len(words) + 2
        return np.column_stack(
            [(context * span + label) * len(parts) + n for n, (context, label) in enumerate(parts)]
        )

    def answers(self, trials: Corpus, spans: bool, unit: str) -> tuple[Array, Array]:
        """Which candidates are in their description, and which pairs may account for that."""
        said, marked = trials.column("description"), trials.column("spans")
        right = np.array([word in said[n] for word, n in zip(self.word, self.trial)], bool)
        allowed = right[self.candidate]
        starts = np.searchsorted(self.candidate, np.arange(len(right) + 1))
        for index in np.flatnonzero(right & spans):
            own = (text for w, text in marked[self.trial[index]] if w == self.word[index])
            phrase, pairs = tokens.split(" ".join(own), unit), slice(*starts[index : index + 2])
            if any(inside := [self.stream.tokens[n] in phrase for n in self.position[pairs]]):
                allowed[pairs] = inside
        return right, allowed


def loose_words(trials: Corpus) -> list[str]:
    """The words that people most often say of a target of which they are not true."""
    said = Counter(
        word
        for target, words in zip(trials.targets(), trials.column("description"))
        for word in set(words) - {make_word(*pair) for pair in target.items()}
    )
    common = [word for word, count in said.items() if count >= RAREST_LOOSE]
    return sorted(common, key=lambda word: (-said[word], word))[:MOST_LOOSE]


def _spelled(word: str, token: str, unit: str) -> tuple[bool, bool, bool]:
    spelling = tokens.spelling(word, unit)
    begins = any(own != token and len(own) > 3 and own[:4] == token[:4] for own in spelling)
    return token in spelling, token in tokens.head_of(name_of(word), unit), begins
