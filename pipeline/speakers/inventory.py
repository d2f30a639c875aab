"""The utterances that people used, and which of them can be said in each scene."""

from collections.abc import Iterable, Iterator
from itertools import permutations
from math import factorial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import choice
from pipeline.rsa.arithmetic import Array, changes
from pipeline.rsa.tree import STOP, padded
from pipeline.speakers.scenes import number_columns
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import NEGATION, Description, distinct, make_word, name_of

ORDERS = ("spoken", "alphabetical", "any")
CHUNK_OBJECTS = 20_000
BATCH_CELLS = 1_000_000  # utterances times referents


class ListedGames(NamedTuple):
    """Games laid end to end, each with the utterances that are true of one of its objects."""

    trial: Array  # [utterance]: whose game it is in
    utterance: Array  # [utterance]: its number in the inventory
    words: Array  # [utterance, position]: rows of the next three arrays, then STOP
    word: Array  # [row]: its number in the inventory
    truth: Array  # [row, referent, 1]
    present: Array  # [row, referent, 1]; False for padding


class Inventory:
    """The distinct descriptions, each word once, in one reading of word order."""

    def __init__(self, descriptions: Iterable[Description], order: str = "spoken") -> None:
        said = {distinct(words) for words in set(descriptions) if words}
        if choice(order, ORDERS, "order") != "spoken":
            said = {tuple(sorted(words)) for words in said}
        size = sum(factorial(len(words)) for words in said) if order == "any" else len(said)
        mend = "lower the maximum number of words, or keep one order"
        limits.check(size, limits.ATTESTED_UTTERANCES, "utterances to list", mend)
        self.words = sorted(set().union(*said))
        number = {word: index for index, word in enumerate(self.words)}
        # An object has at most one true word in a slot: an attribute, or a negated word.
        slots = [word if word.startswith(NEGATION) else name_of(word) for word in self.words]
        self._slot, self._slots = pd.factorize(np.array(slots, dtype=object))
        # A trie of the utterances' sets of words. An object walks only what is true of it.
        edges: dict[int, int] = {}
        utterances: list[tuple[int, ...]] = []
        ends: list[int] = []
        slot = self._slot.tolist()
        for words in said:
            numbers, node = tuple(number[word] for word in words), 0
            for word in sorted(numbers, key=slot.__getitem__):
                node = edges.setdefault(self._edge(node, word), len(edges) + 1)
            utterances += permutations(numbers) if order == "any" else [numbers]
            ends += [node] * (len(utterances) - len(ends))
        numbered = padded(utterances)
        in_order = np.lexsort(numbered.T[::-1])
        self.numbered, self.word_set = numbered[in_order], np.array(ends, int)[in_order]
        self.lengths = (self.numbered != STOP).sum(1)
        self._edges = pd.Index(list(edges), dtype=int)
        self._ending_at = _Lists(self.word_set, np.arange(len(ends)), len(edges) + 1)

    def __len__(self) -> int:
        return len(self.numbered)

    def spelled(self, utterances: Array | slice = slice(None)) -> list[Description]:
        rows = self.numbered[utterances].tolist()
        return [tuple(self.words[word] for word in row if word != STOP) for row in rows]

    def games(self, trials: Corpus, heard: str = "all") -> Iterator[ListedGames]:
        """Batches of the trials' games. `heard` can narrow them to the utterances that are true
        of the "target", or to those that begin with a "first word" that is.
        """
        for rows in trials.batches(CHUNK_OBJECTS):
            part = trials.select(rows)
            word_of = self._true_words(part)
            present = np.arange(word_of.shape[1])[:, None] < part.column("objects")
            fillers = word_of[:, :1] if heard == "target" else word_of
            kind, examples = number_columns(fillers.reshape(len(word_of), -1))
            true_of = self._true_utterances(fillers.reshape(len(word_of), -1)[:, examples])
            kind = kind.reshape(-1, len(rows))
            batch = np.cumsum(true_of.sizes[kind].sum(0)) * len(present) // BATCH_CELLS
            for some in np.split(np.arange(len(rows)), np.flatnonzero(changes(batch))[1:]):
                entry, utterance = true_of.of(kind[:, some].T.ravel())
                game, filler = np.divmod(entry, len(kind))
                own = word_of[..., some]
                if heard == "first word":
                    first = self.numbered[utterance, 0]
                    kept = np.flatnonzero(own[self._slot[first], 0, game] == first)
                    game, filler, utterance = game[kept], filler[kept], utterance[kept]
                if len(game):
                    yield self._laid_out(rows[some], own, present[:, some], game, filler, utterance)

    def _edge(self, node: Any, word: Any) -> Any:
        return node * (len(self.words) + 1) + word + 1

    def _true_words(self, trials: Corpus) -> Array:
        """[slot, object, trial]: the number of the word that is true of the object, or -1."""
        words, codes = pd.Index(self.words, dtype=object), trials.codes(list(self._slots))
        for row, slot in zip(codes, self._slots):
            if slot.startswith(NEGATION):
                row[trials.truth([slot])[0]] = words.get_loc(slot)
            else:
                real = [make_word(slot, v) * trials.is_real(v) for v in trials.values(slot)]
                row[:] = np.append(words.get_indexer(real), -1)[row]
        return codes

    def _true_utterances(self, word_of: Array) -> _Lists:
        objects = word_of.shape[1]
        owner, node = np.arange(objects), np.zeros(objects, int)
        for words in word_of:
            child = self._edges.get_indexer(self._edge(node, words[owner])) + 1
            owner, node = np.append(owner, owner[child > 0]), np.append(node, child[child > 0])
        entry, utterance = self._ending_at.of(node)
        return _Lists(owner[entry], utterance, objects)

    def _laid_out(
        self,
        trials: Array,
        word_of: Array,
        present: Array,
        game: Array,
        filler: Array,
        utterance: Array,
    ) -> ListedGames:
        """From each utterance of each game, with an object of which it is true."""
        slots, referents, games = word_of.shape
        both, filler = np.divmod(
            np.sort((game * len(self) + utterance) * referents + filler), referents
        )
        first = changes(both)
        (game, utterance), filler = np.divmod(both[first], len(self)), filler[first]
        # A row for each word of each game. Rows sort as words do, which keeps utterances sorted.
        rows, row_of = np.unique(word_of * games + np.arange(games), return_inverse=True)
        word, word_game = np.divmod(rows, games)
        row_of = np.vstack([row_of.reshape(slots, -1), np.full(referents * games, STOP)])
        slot_of = np.append(self._slot, slots)[self.numbered[utterance]]
        words = row_of.ravel()[slot_of * row_of.shape[1] + (filler * games + game)[:, None]]
        truth = word_of[self._slot[word], :, word_game] == word[:, None]
        in_scene = present.T[word_game]
        return ListedGames(
            trials[game], utterance, words, word, truth[..., None], in_scene[..., None]
        )


class _Lists:
    """A list of values for each of `count` owners."""

    def __init__(self, owners: Array, values: Array, count: int) -> None:
        self.sizes = np.bincount(owners, minlength=count)
        self._starts = np.cumsum(self.sizes) - self.sizes
        self._values = values[np.argsort(owners, kind="stable")]

    def of(self, owners: Array) -> tuple[Array, Array]:
        """All these owners' values, each with the position of its owner."""
        sizes = self.sizes[owners]
        entry = np.repeat(np.arange(len(owners)), sizes)
        shift = self._starts[owners] - (np.cumsum(sizes) - sizes)
        return entry, self._values[np.arange(len(entry)) + shift[entry]]
