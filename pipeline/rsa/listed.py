"""The global and incremental speakers over one list of utterances, for many games at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN, Arithmetic, Array, fastest_safe
from pipeline.rsa.tree import STOP, Tree

CHUNK_CELLS = 2**19  # working arrays of this size stay in the processor's cache
BUFFER_SIZE = 256  # numpy copies rows shorter than its buffer, which costs more than the sums

# glibc hands freed memory back, to be mapped again page by page, unless it has once seen a larger
# block freed. Showing it one, never touched, makes mid-sized batches three times as fast.
np.empty(2**24, dtype=np.uint8)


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

    def log_given_meaning(self, log_meaning: Array, log_prior: Array) -> Array:
        """Log probabilities from whole utterances' meanings, both [utterance, referent, game]."""
        reached = self._reach(log_meaning, log_prior, agents.EVERY_REFERENT, LOG)
        return reached[self.tree.leaf]

    def probabilities(
        self,
        word_meaning: Array,
        prior: Array | None = None,
        rows: slice = agents.EVERY_REFERENT,
        threads: int = 1,
    ) -> Array:
        """Speaker probabilities [utterance, row, game] for the referents in `rows`.

        `word_meaning` is [word, referent, game], Boolean or graded, and `prior` is
        [referent, game]. A game with fewer referents is padded with ones that no word fits.
        """
        arithmetic = fastest_safe(self._log_range(word_meaning, prior))
        return arithmetic.numbers(self._solve(word_meaning, prior, rows, arithmetic, None, threads))

    def log_probabilities(
        self, word_meaning: Array, rows: slice = agents.EVERY_REFERENT, sayable: Array | None = None
    ) -> Array:
        """The logarithm of `probabilities`, exact even where those underflow.

        `sayable` [utterance, row, game] narrows the speaker's choice, unknown to the listener.
        """
        if sayable is not None and fastest_safe(self._log_range(word_meaning, None)) is PLAIN:
            plain = self._solve(word_meaning, None, rows, PLAIN, sayable, threads=1)
            if plain.min(where=sayable, initial=1) > 1e-200:  # nothing possible has underflowed
                return LOG.lift(plain)
        return self._solve(word_meaning, None, rows, LOG, sayable, threads=1)

    def optima(self, word_meaning: Array) -> tuple[Array, Array, Array]:
        """The utterance, game and probability of each optimum for the games' first referents."""
        found = []
        for part in _parts(word_meaning.shape[-1], CHUNK_CELLS // len(self.inventory)):
            probability = self.probabilities(word_meaning[..., part], rows=agents.FIRST_REFERENT)
            best = np.flatnonzero(agents.optimal(probability))
            utterance, game = np.divmod(best, probability.shape[-1])
            found.append((utterance, game + part.start, probability.ravel()[best]))
        utterances, games, probabilities = map(np.concatenate, zip(*found))
        return utterances, games, probabilities

    def _solve(
        self,
        word_meaning: Array,
        prior: Array | None,
        rows: slice,
        arithmetic: Arithmetic,
        sayable: Array | None,
        threads: int,
    ) -> Array:
        _, referents, games = word_meaning.shape
        counts = np.min_scalar_type(len(self.inventory) * referents)
        dtype = counts if word_meaning.dtype == bool else np.dtype(float)
        # A spare last row takes the nodes that end no utterance, so one copy places them all.
        result = np.empty((len(self.inventory) + 1, len(range(referents)[rows]), games))
        utterance_of = np.full(len(self.cost), -1)
        utterance_of[self.tree.leaf] = np.arange(len(self.inventory))
        per_game = len(self.cost) * (result.shape[1] + referents * dtype.itemsize / 8)
        top_prior = 1 if prior is None else prior.max()
        parts = _parts(games, int(CHUNK_CELLS / per_game))

        def solve(share: list[slice]) -> None:
            scratch = np.empty((len(self.cost), result.shape[1], parts[0].stop))
            with np.errstate():  # restores the buffer size
                np.setbufsize(BUFFER_SIZE)
                for part in share:
                    words = arithmetic.lift(word_meaning[..., part].astype(dtype))
                    meaning = self.inventory.meaning(words, arithmetic)
                    weights = None if prior is None else arithmetic.lift(prior[:, part] / top_prior)
                    allowed = None if sayable is None else sayable[..., part]
                    if self.tree.is_flat:
                        self._reach(
                            meaning, weights, rows, arithmetic, allowed, result[:-1, :, part]
                        )
                    else:
                        work = scratch[..., : words.shape[-1]]
                        self._reach(meaning, weights, rows, arithmetic, allowed, work)
                        result[utterance_of, :, part] = work

        if threads == 1 or len(parts) <= threads:
            solve(parts)
        else:
            with ThreadPoolExecutor(threads) as pool:
                shares = _parts(len(parts), -(-len(parts) // threads))
                list(pool.map(solve, (parts[share] for share in shares)))
        return result[:-1]

    def _reach(
        self,
        meaning: Array,
        prior: Array | None,
        rows: slice,
        arithmetic: Arithmetic,
        sayable: Array | None = None,
        out: Array | None = None,
    ) -> Array:
        """The probability of reaching each [node, row, game].

        A prefix's meaning is divided by its number of extensions, but that is the same for all
        referents and cancels in the listener. A dead end is only reached with probability 0.
        """
        extensions = self.tree.sum_extensions(meaning, arithmetic)
        belief, total = agents.listener_fraction(extensions, prior, rows, arithmetic)
        if sayable is not None:
            open_nodes = self.tree.sum_extensions(sayable, PLAIN)  # a sum of Booleans is their "or"
            belief = arithmetic.times(belief, arithmetic.lift(open_nodes))
        weights = agents.speaker_weights(belief, total, self.cost, self.alpha, arithmetic, out)
        return self.tree.chain(weights, arithmetic)

    def _log_range(self, word_meaning: Array, prior: Array | None) -> float:
        """A bound on the log ratio of any two non-zero weights at one choice point."""
        listener = np.log(len(self.inventory) * word_meaning.shape[1])
        if word_meaning.dtype != bool:
            listener += self.inventory.lengths.max() * _faintest(word_meaning)
        if prior is not None:
            listener += _faintest(prior / prior.max())
        return max(listener, self.alpha * (listener + np.ptp(self.cost)))


def _parts(games: int, most: int) -> list[slice]:
    """Slices of nearly one size."""
    size = -(-games // -(-games // max(most, 1))) if games else 1
    return [slice(start, start + size) for start in range(0, max(games, 1), size)]


def _faintest(weights: Array) -> float:
    return -np.log(weights.min(where=weights > 0, initial=1.0))
