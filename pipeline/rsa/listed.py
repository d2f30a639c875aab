"""The global and incremental speakers over one list of utterances, for many games at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN, Arithmetic, Array, fastest_safe
from pipeline.rsa.tree import STOP, Tree

CHUNK_BYTES = 2**21  # working arrays of this size stay in the processor's cache


class Inventory:
    """Distinct, non-empty utterances, each a tuple of word numbers."""

    def __init__(self, utterances: Sequence[tuple[int, ...]]) -> None:
        self.utterances = utterances
        self.lengths = np.array([len(words) for words in utterances])
        self.starts = np.cumsum(self.lengths + 1) - (self.lengths + 1)
        self.steps = np.array([word for words in utterances for word in (*words, STOP)])
        self._columns = []
        for position in range(1, self.lengths.max()):
            longer = np.flatnonzero(self.lengths > position)
            self._columns.append((longer, self.steps[self.starts[longer] + position]))

    def __len__(self) -> int:
        return len(self.utterances)

    @cached_property
    def tree(self) -> Tree:
        return Tree.word_by_word(self.utterances)

    def meaning(self, word_meaning: Array, arithmetic: Arithmetic = PLAIN) -> Array:
        """[word, ...] to [utterance, ...]: an utterance multiplies its words."""
        meaning = word_meaning[self.steps[self.starts]]
        for longer, words in self._columns:
            meaning[longer] = arithmetic.times(meaning[longer], word_meaning[words])
        return meaning

    def step_costs(self, word_cost: float | Array, stop_cost: float) -> Array:
        """The cost of each entry of `steps`, from one cost for all words or one for each."""
        by_word = np.broadcast_to(word_cost, np.shape(word_cost) or self.steps.max() + 1)
        return np.where(self.steps == STOP, float(stop_cost), by_word[self.steps])


@dataclass(frozen=True)
class ListedSpeaker:
    """GP and IP are the same equations over different trees of choices."""

    inventory: Inventory
    tree: Tree
    cost: Array  # [node]
    alpha: float

    @classmethod
    def global_(cls, inventory: Inventory, step_costs: Array, alpha: float) -> "ListedSpeaker":
        cost = np.add.reduceat(step_costs, inventory.starts)
        return cls(inventory, Tree.flat(len(inventory)), cost, alpha)

    @classmethod
    def incremental(cls, inventory: Inventory, step_costs: Array, alpha: float) -> "ListedSpeaker":
        tree = inventory.tree
        cost = step_costs[inventory.starts[tree.example] + tree.position]
        return cls(inventory, tree, cost, alpha)

    def given_meaning(
        self,
        meaning: Array,
        prior: Array | None,
        rows: slice,
        arithmetic: Arithmetic,
        sayable: Array | None = None,
    ) -> Array:
        """Speaker probabilities [utterance, row, game] from meanings [utterance, referent, game].

        A prefix's meaning is divided by its number of extensions, but that is the same for all
        referents and cancels in the listener. A dead end is only reached with probability 0.
        """
        extensions = self.tree.sum_extensions(meaning, arithmetic)
        belief, total = agents.listener_fraction(extensions, prior, rows, arithmetic)
        if sayable is not None:
            open_nodes = self.tree.sum_extensions(sayable, PLAIN)  # a sum of Booleans is their "or"
            belief = arithmetic.times(belief, arithmetic.lift(open_nodes))
        weights = agents.speaker_weights(belief, total, self.cost, self.alpha, arithmetic)
        return self.tree.chain(weights, arithmetic)[self.tree.leaf]

    def probabilities(
        self, word_meaning: Array, prior: Array | None = None, rows: slice = agents.EVERY_REFERENT
    ) -> Array:
        """Speaker probabilities [utterance, row, game] for the referents in `rows`.

        `word_meaning` is [word, referent, game], Boolean or graded, and `prior` is
        [referent, game]. A game with fewer referents is padded with ones that no word fits.
        """
        arithmetic = fastest_safe(self._log_range(word_meaning, prior))
        _, referents, games = word_meaning.shape
        result = np.empty((len(self.inventory), len(range(referents)[rows]), games))
        for part, weights in self._chunks(word_meaning, prior, rows, arithmetic):
            result[..., part] = arithmetic.numbers(weights)
        return result

    def log_probabilities(
        self, word_meaning: Array, rows: slice = agents.EVERY_REFERENT, sayable: Array | None = None
    ) -> Array:
        """The logarithm of `probabilities`, exact even where those underflow.

        `sayable` [utterance, row, game] narrows the speaker's choice, unknown to the listener.
        """
        chunks = self._chunks(word_meaning, None, rows, LOG, sayable)
        return np.concatenate([weights for _, weights in chunks], axis=-1)

    def optima(self, word_meaning: Array) -> tuple[Array, Array, Array]:
        """The utterance, game and probability of each optimum for the games' first referents."""
        found = []
        arithmetic = fastest_safe(self._log_range(word_meaning, None))
        for part, weights in self._chunks(word_meaning, None, agents.FIRST_REFERENT, arithmetic):
            probability = arithmetic.numbers(weights)
            best = np.flatnonzero(agents.optimal(probability))
            utterance, game = np.divmod(best, probability.shape[-1])
            found.append((utterance, game + part.start, probability.ravel()[best]))
        utterances, games, probabilities = map(np.concatenate, zip(*found))
        return utterances, games, probabilities

    def _chunks(
        self,
        word_meaning: Array,
        prior: Array | None,
        rows: slice,
        arithmetic: Arithmetic,
        sayable: Array | None = None,
    ) -> Iterator[tuple[slice, Array]]:
        _, referents, games = word_meaning.shape
        counts = np.min_scalar_type(len(self.inventory) * referents)
        dtype = counts if word_meaning.dtype == bool else np.dtype(float)
        cell_bytes = referents * dtype.itemsize + 8 * len(range(referents)[rows])
        size = max(1, CHUNK_BYTES // (len(self.cost) * cell_bytes))
        for start in range(0, games, size):
            part = slice(start, start + size)
            words = arithmetic.lift(word_meaning[..., part].astype(dtype))
            weights = None if prior is None else arithmetic.lift(prior[:, part] / prior.max())
            meaning = self.inventory.meaning(words, arithmetic)
            allowed = None if sayable is None else sayable[..., part]
            yield part, self.given_meaning(meaning, weights, rows, arithmetic, allowed)

    def _log_range(self, word_meaning: Array, prior: Array | None) -> float:
        """A bound on the log ratio of any two non-zero weights at one choice point."""
        listener = np.log(len(self.inventory) * word_meaning.shape[1])
        if word_meaning.dtype != bool:
            listener += self.inventory.lengths.max() * _faintest(word_meaning)
        if prior is not None:
            listener += _faintest(prior / prior.max())
        return max(listener, self.alpha * (listener + np.ptp(self.cost)))


def _faintest(weights: Array) -> float:
    return -np.log(weights.min(where=weights > 0, initial=1.0))
