"""The exact best utterances of a grammar, by branch and bound over merged prefixes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations
from math import factorial

import numpy as np

from pipeline import limits
from pipeline.rsa.agents import TIE_TOLERANCE
from pipeline.rsa.arithmetic import PLAIN, Array
from pipeline.rsa.grammar import GrammarBatch, Prefixes
from pipeline.rsa.tree import STOP

Utterances = list[tuple[int, ...]]
Scorer = Callable[[Prefixes], Array]

STEP_CELLS = 250_000


def best_incremental(games: GrammarBatch, referent: int, ties: bool) -> list[Utterances]:
    """Each game's most probable utterance, or with `ties` all of them."""

    def steps(prefixes: Prefixes) -> Array:
        size = max(1, STEP_CELLS // (len(games.cost) * len(games.prior)))
        parts = np.array_split(np.arange(len(prefixes.game)), len(prefixes.game) // size + 1)
        row = slice(referent, referent + 1)
        return np.hstack([games.log_steps(prefixes.take(p), row)[:, 0] for p in parts if len(p)])

    # No step raises a probability, so a prefix's own is the bound.
    return _search(games, steps, lambda prefixes: np.zeros(len(prefixes.game)), ties)


def best_global(games: GrammarBatch, referent: int, ties: bool) -> list[Utterances]:
    """The same for the global speaker, to whom word order makes no difference."""
    ordered = replace(games, any_order=False)
    attributes, referents, count = games.coverage.shape
    # The most that an attribute can still save in cost, and take from each rival's belief.
    saving = np.full(attributes, -np.inf)
    np.maximum.at(saving, games.attribute, -games.alpha * games.cost[:STOP])
    saving = np.where(np.arange(attributes) == games.noun, saving, np.maximum(saving, 0))
    own = games.meaning[:, referent, None]
    shrink = np.ones((attributes + 1, referents, count))
    np.minimum.at(shrink, games.attribute, np.where(own > 0, PLAIN.over(games.meaning, own), 1))
    shrink_from = np.cumprod(shrink[::-1], axis=0)[::-1]

    def steps(prefixes: Prefixes) -> Array:
        score = np.repeat(-games.alpha * games.cost[:, None], len(prefixes.game), axis=1)
        score[STOP] = games.log_informativeness(prefixes.belief, referent)
        score[:STOP][own[:, 0, prefixes.game] == 0] = -np.inf
        return np.where(ordered.allowed(prefixes), score, -np.inf)

    def bound(prefixes: Prefixes) -> Array:
        at_best = shrink_from[attributes - prefixes.unsaid.sum(0), :, prefixes.game].T
        informative = games.log_informativeness(prefixes.belief * at_best, referent)
        return saving @ prefixes.unsaid + informative

    found = _search(ordered, steps, bound, ties, most_gain=np.maximum(saving, 0).sum())
    if not (games.any_order and ties):
        return found
    total = sum(factorial(len(words)) for optima in found for words in optima)
    limits.check(total, limits.LISTED_UTTERANCES, "tied optima", "ask for one best utterance")
    return [[order for words in optima for order in permutations(words)] for optima in found]


def _search(
    games: GrammarBatch, steps: Scorer, bound: Scorer, ties: bool, most_gain: float = 0.0
) -> list[Utterances]:
    """`steps` scores each [option, prefix]; `bound` caps what a prefix can still gain."""
    best = np.full(games.prior.shape[1], -np.inf)
    finished = []
    # A first, greedy descent finds a good utterance, so that the full pass can prune early.
    for greedy in (True, False):
        margin = -TIE_TOLERANCE if ties and not greedy else TIE_TOLERANCE
        prefixes = games.start()
        score, said = np.zeros(len(best)), np.empty((0, len(best)), dtype=np.int32)
        while len(score):
            order, starts = prefixes.groups()
            group = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
            # Of prefixes with one future, only the best matter.
            behind = np.maximum.reduceat(score[order], starts)[group] - score[order]
            kept = np.flatnonzero(behind <= (TIE_TOLERANCE if ties else 0))
            if not ties:
                kept = kept[np.diff(group[kept], prepend=-1) > 0]
            scores = steps(prefixes.take(order[starts]))[:, group[kept]] + score[order[kept]]
            prefixes, said = prefixes.take(order[kept]), said[:, order[kept]]

            np.maximum.at(best, prefixes.game, scores[STOP])
            ended = scores[STOP] > best[prefixes.game] - TIE_TOLERANCE
            finished.append((prefixes.game[ended], scores[STOP, ended], said[:, ended].T))
            word, old = np.nonzero(scores[:STOP] + most_gain > best[prefixes.game] + margin)
            games.check_size(len(word), len(games.cost))
            prefixes, score = games.advance(prefixes.take(old), word), scores[word, old]
            hope = score + bound(prefixes)
            alive = np.flatnonzero(hope > best[prefixes.game] + margin)
            if greedy:
                alive = alive[np.argsort(-hope[alive], kind="stable")]
                alive = alive[np.unique(prefixes.game[alive], return_index=True)[1]]
            prefixes, score = prefixes.take(alive), score[alive]
            said = np.vstack([said[:, old[alive]], word[alive]])

    optima: list[set[tuple[int, ...]]] = [set() for _ in best]
    for game, score, utterances in finished:
        tied = score > best[game] - TIE_TOLERANCE
        for index, words in zip(game[tied], utterances[tied].tolist()):
            optima[index].add(tuple(words))
    return [sorted(found, key=lambda u: (len(u), u))[: None if ties else 1] for found in optima]
