"""Speakers over every utterance that says each attribute at most once, without listing them.

Write T for the summed meaning of an attribute's words for a referent. In a fixed order, the
extensions of a prefix sum to its meaning times the product of (1 + T) over the attributes still
open. In any order, a set of k more attributes counts k! times. As k! is the integral of
exp(-t) t^k, the sum is the integral of exp(-t) times the product of (1 + tT): a polynomial,
which Gauss-Laguerre quadrature integrates exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from pipeline import limits
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN, Array
from pipeline.rsa.tree import STOP, padded


class Prefixes(NamedTuple):
    """All that the rest of an utterance depends on. The last axis runs over prefixes."""

    game: Array
    begun: Array  # the empty prefix is no utterance
    unsaid: Array  # [attribute, prefix]: may still be said
    belief: Array  # [referent, prefix]: the prior times the meaning, scaled to a largest of 1

    def take(self, which: Array) -> Prefixes:
        return Prefixes(*(part[..., which] for part in self))

    def groups(self) -> tuple[Array, Array]:
        """An order that brings prefixes with one future together, and where each run starts."""
        key = self.game.astype(np.uint64) * 2 + self.begun
        for row in (*np.packbits(self.unsaid, axis=0), *self.belief.view(np.uint64)):
            key = (key ^ (key >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15) + row
        order = np.argsort(key, kind="stable")
        first = np.arange(len(order)) == 0
        for part in self.take(order):  # the hash only sorts; equality is checked in full
            first[1:] |= np.atleast_2d(part[..., 1:] != part[..., :-1]).any(0)
        return order, np.flatnonzero(first)


def join(parts: Sequence[Prefixes]) -> Prefixes:
    return Prefixes(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts)))


@dataclass(frozen=True)
class GrammarBatch:
    """Games that share a grammar. Attributes are numbered in its order, and STOP comes last."""

    attribute: Array  # [word]
    meaning: Array  # [word, referent, game], for the words that the speaker may say
    coverage: Array  # [attribute, referent, game]: T, over all words of the language
    prior: Array  # [referent, game]; 0 for padding
    cost: Array  # [word or STOP]
    alpha: float
    noun: int | None = None  # an attribute that every utterance must have
    any_order: bool = False  # for a single game only

    def start(self) -> Prefixes:
        attributes, _, games = self.coverage.shape
        unsaid = np.ones((attributes, games), dtype=bool)
        return Prefixes(np.arange(games), np.zeros(games, bool), unsaid, _scaled(self.prior))

    def advance(self, prefixes: Prefixes, words: Array) -> Prefixes:
        slot, said = np.arange(len(self.coverage))[:, None], self.attribute[words]
        unsaid = prefixes.unsaid & (slot != said if self.any_order else slot > said)
        belief = _scaled(prefixes.belief * self.meaning[words, :, prefixes.game].T)
        return Prefixes(prefixes.game, np.ones(len(words), bool), unsaid, belief)

    def allowed(self, prefixes: Prefixes) -> Array:
        """Which words, and last STOP, the grammar lets follow: [option, prefix]."""
        words, stop = prefixes.unsaid[self.attribute], prefixes.begun
        if self.noun is not None:
            stop = ~prefixes.unsaid[self.noun]
            if not self.any_order:
                words &= stop | (self.attribute <= self.noun)[:, None]
        return np.concatenate([words, stop[None]])

    def evidence(self, prefixes: Prefixes) -> Array:
        """The prior times the summed meaning of each option's extensions, up to a factor."""
        evidence = np.empty((len(self.cost), *prefixes.belief.shape))
        words, meaning = evidence[:STOP], _for_games(self.meaning, prefixes.game)
        if self._evenly_covered:
            np.multiply(meaning, prefixes.belief, out=words)
        else:
            ahead = self._ahead_in_any_order if self.any_order else self._ahead_in_order
            (ahead(prefixes) * prefixes.belief).take(self.attribute, 0, words, mode="clip")
            words *= meaning
        evidence[STOP] = prefixes.belief
        return evidence

    def log_steps(self, prefixes: Prefixes, rows: slice) -> Array:
        """The word speaker, as log probabilities [option, row, prefix]."""
        belief = agents.listener(self.evidence(prefixes), None, PLAIN, rows)
        belief = belief._replace(share=belief.share * self.allowed(prefixes)[:, None])
        return agents.log_choice(belief.lifted(LOG), self.cost, self.alpha)

    def log_informativeness(self, belief: Array, referent: int) -> Array:
        """alpha * log L0 for whole utterances that leave the listener with `belief`."""
        heard = agents.listener(belief[None], None, PLAIN, [referent]).lifted(LOG)
        return agents.speaker_weights(heard, np.zeros((1, 1, 1)), self.alpha, LOG)[0, 0]

    def incremental_log_probability(
        self, utterances: Sequence[Sequence[int]], referent: int
    ) -> Array:
        """Of one utterance in each game."""
        prefixes, said = self._walk(utterances)
        steps = self.log_steps(prefixes, slice(referent, referent + 1))[:, 0]
        return np.bincount(prefixes.game, steps[said, np.arange(len(said))])

    def global_log_probability(self, utterances: Sequence[Sequence[int]], referent: int) -> Array:
        """Of one utterance in each game."""
        scores = self.global_log_scores(utterances, referent)
        return LOG.over(scores, self.global_log_normaliser(referent))

    def global_log_scores(self, utterances: Sequence[Sequence[int]], referent: int) -> Array:
        prefixes, said = self._walk(utterances)
        grammatical = self.allowed(prefixes)[said, np.arange(len(said))]
        score = np.where(grammatical, -self.alpha * self.cost[said], -np.inf)
        ended = said == STOP
        score[ended] += self.log_informativeness(prefixes.belief[:, ended], referent)
        return np.bincount(prefixes.game, score)

    def global_log_normaliser(self, referent: int) -> Array:
        """Sum over utterances, an attribute at a time, merging those that leave one belief."""
        points, log_weights = _quadrature(len(self.coverage) if self.any_order else 0)
        prefixes = self.start()._replace(unsaid=np.ones((0, self.prior.shape[1]), bool))
        weight = np.repeat(log_weights[:, None], len(prefixes.game), axis=1)
        for attribute in range(len(self.coverage)):
            words = np.flatnonzero(self.attribute == attribute)
            word, old = np.nonzero(self.meaning[words, referent][:, prefixes.game])
            self.check_size(len(old) + len(prefixes.game), len(points))
            word, longer = words[word], prefixes.take(old)
            belief = _scaled(longer.belief * self.meaning[word, :, longer.game].T)
            parts = [longer._replace(belief=belief, begun=np.ones(len(old), bool))]
            weights = [weight[:, old] + np.log(points)[:, None] - self.alpha * self.cost[word]]
            if attribute != self.noun:
                parts, weights = [prefixes, *parts], [weight, *weights]
            prefixes = join(parts)
            order, starts = prefixes.groups()
            prefixes = prefixes.take(order[starts])
            weight = np.logaddexp.reduceat(np.hstack(weights)[:, order], starts, axis=1)
        score = LOG.total(weight, 0)[0] + self.log_informativeness(prefixes.belief, referent)
        total = np.full(self.prior.shape[1], -np.inf)
        np.logaddexp.at(total, prefixes.game[prefixes.begun], score[prefixes.begun])
        return total - self.alpha * self.cost[STOP]

    def check_size(self, prefixes: int, extra_cells: int) -> None:
        limits.check(
            prefixes * (len(self.prior) + extra_cells),
            limits.SEARCH_CELLS,
            "numbers that an exact answer would have to hold",
            "use fewer attributes, Boolean meaning or a higher word cost",
        )

    def _walk(self, utterances: Sequence[Sequence[int]]) -> tuple[Prefixes, Array]:
        """Every prefix of each game's utterance, and the option that follows it."""
        prefixes, parts, said = self.start(), [], []
        for column in padded(utterances).T:
            parts.append(prefixes)
            said.append(column[prefixes.game])
            going_on = np.flatnonzero(said[-1] != STOP)
            prefixes = self.advance(prefixes.take(going_on), said[-1][going_on])
        return join(parts), np.concatenate(said)

    @cached_property
    def _evenly_covered(self) -> bool:
        """If no referent lacks an attribute, what may follow is the same for all, and cancels."""
        first = self.coverage[:, :1]
        return bool(((abs(self.coverage - first) <= 1e-15 * first) & (first > 0)).all())

    def _ahead_in_order(self, prefixes: Prefixes) -> Array:
        return _for_games(self._after_each, prefixes.game)

    @cached_property
    def _after_each(self) -> Array:
        """[attribute, referent, game]: the summed meaning of all that may follow it."""
        optional = np.arange(len(self.coverage)) != self.noun
        factors = LOG.lift(self.coverage + optional[:, None, None])
        after = np.zeros_like(factors)
        after[:-1] = np.cumsum(factors[:0:-1], axis=0)[::-1]
        return np.exp(LOG.over(after, after.max(1, keepdims=True)))

    def _ahead_in_any_order(self, prefixes: Prefixes) -> Array:
        """[attribute, referent, prefix]: the same, leaving each attribute out of the product."""
        points, log_weights = _quadrature(len(self.coverage))
        log_factors, reciprocals = self._factors
        product = prefixes.unsaid.T.astype(float) @ log_factors
        product = product.reshape(len(product), -1, len(points)) + log_weights
        product = np.exp(product - product.max((1, 2), keepdims=True)).transpose(1, 0, 2)
        if self.noun is None:
            return (product @ reciprocals).transpose(2, 0, 1)
        owed = self.coverage[self.noun, :, :, None] * points
        owed = np.where(prefixes.unsaid[self.noun][:, None], owed, 1)
        ahead = ((product * owed) @ reciprocals).transpose(2, 0, 1)
        ahead[self.noun] = product.sum(2)
        return ahead

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        """1 + tT: its log as [attribute, rest], its reciprocal as [referent, t, attribute]."""
        factors = 1 + self.coverage * _quadrature(len(self.coverage))[0]
        if self.noun is not None:
            factors[self.noun] = 1
        reciprocals = np.ascontiguousarray(1 / factors.transpose(1, 2, 0))
        return np.log(factors).reshape(len(factors), -1), reciprocals


@cache
def _quadrature(degree: int) -> tuple[Array, Array]:
    """Points and log weights that integrate exp(-t) times a polynomial of this degree."""
    points, weights = np.polynomial.laguerre.laggauss(degree // 2 + 1)
    return points, np.log(weights)


def _for_games(per_game: Array, game: Array) -> Array:
    return per_game if per_game.shape[-1] == 1 else per_game[..., game]


def _scaled(belief: Array) -> Array:
    return PLAIN.over(belief, belief.max(0))
