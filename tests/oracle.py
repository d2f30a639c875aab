"""The paper's equations, one referent and one word at a time, with no thought for speed."""

from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, Decimal, getcontext
from itertools import combinations, permutations, product
from math import prod

STOP = "STOP"
# Decimals reach far below float64's range, so even alpha = 10,000 needs no logarithm.
getcontext().Emin, getcontext().Emax = MIN_EMIN, MAX_EMAX


def normalised(weights):
    total = sum(weights.values())
    return {key: weight / total if total else Decimal(0) for key, weight in weights.items()}


@dataclass
class Oracle:
    referents: dict
    utterances: list
    word_cost: dict = field(default_factory=dict)
    stop_cost: float = 0
    alpha: float = 1
    reliability: dict = field(default_factory=dict)
    prior: dict | None = None
    truthful: bool = False

    def meaning(self, utterance, referent):
        values = ((Decimal(self.reliability.get(w, 1)), w) for w in utterance)
        return prod(v if w in self.referents[referent] else 1 - v for v, w in values)

    def may_say(self, words, referent):
        true = (u for u in self.extensions(words) if set(u) <= set(self.referents[referent]))
        return not self.truthful or any(true)

    def cost(self, word):
        return Decimal(self.stop_cost if word == STOP else self.word_cost.get(word, 0))

    def listen(self, evidence):
        prior = self.prior or dict.fromkeys(self.referents, 1)
        return normalised({r: evidence(r) * Decimal(prior[r]) for r in self.referents})

    def weight(self, belief, cost):
        return (Decimal(self.alpha) * (belief.ln() - cost)).exp() if belief else Decimal(0)

    def global_speaker(self, referent, evidence=None):
        evidence = evidence or self.meaning
        return normalised(
            {
                u: self.may_say((*u, STOP), referent)
                * self.weight(
                    self.listen(lambda r, u=u: evidence(u, r))[referent], sum(map(self.cost, u))
                )
                for u in self.utterances
            }
        )

    def extensions(self, prefix):
        return [u for u in self.utterances if (*u, STOP)[: len(prefix)] == prefix]

    def prefix_meaning(self, prefix, referent):
        extensions = self.extensions(prefix)
        true = sum(any(self.meaning(u, r) for r in self.referents) for u in extensions)
        return sum(self.meaning(u, referent) for u in extensions) / true if true else Decimal(0)

    def word_speaker(self, prefix, referent):
        words = {(*u, STOP)[len(prefix)] for u in self.extensions(prefix)}
        weights = {
            word: self.may_say((*prefix, word), referent)
            * self.weight(
                self.listen(lambda r, w=word: self.prefix_meaning((*prefix, w), r))[referent],
                self.cost(word),
            )
            for word in words
        }
        if prefix and not any(weights.values()):
            return dict.fromkeys(words, 1 / Decimal(len(words)))
        return normalised(weights)

    def reach(self, words, referent):
        return prod(self.word_speaker(words[:n], referent)[w] for n, w in enumerate(words))

    def incremental_speaker(self, referent):
        return {u: self.reach((*u, STOP), referent) for u in self.utterances}


def floats(distribution):
    return [float(value) for value in distribution.values()]


def optima(distribution):
    best = max(distribution.values())
    tied = (u for u, p in distribution.items() if best and p >= best * (1 - Decimal("1e-9")))
    return sorted(" ".join(utterance) for utterance in tied)


def random_game(rng, boolean=False):
    """Few words and short utterances, so that dead ends, empty rows and ties are common."""
    words = ["a", "ab", "b", "c", "d"]
    referents = {
        f"r{n}": [w for w in words if rng.random() < 0.55] for n in range(rng.randint(1, 5))
    }
    drawn = (tuple(rng.choices(words, k=rng.randint(1, 3))) for _ in range(rng.randint(1, 9)))
    utterances = list(dict.fromkeys(drawn))
    used = sorted(set().union(*utterances))
    graded = not boolean and rng.random() < 0.4
    return {
        "referents": referents,
        "utterances": utterances,
        "word_cost": {w: rng.choice([0, 1, 1, 0.3, -0.5]) for w in used if rng.random() < 0.5},
        "stop_cost": rng.choice([0, 0, 0.7]),
        "alpha": rng.choice([0, 0.5, 1, 1, 3, 10_000]),
        "reliability": {w: rng.choice([0, 0.6, 0.9, 1]) for w in used if graded},
        "prior": {r: rng.choice([1, 2, 0.1]) for r in referents} if rng.random() < 0.3 else None,
    }


def grammar_utterances(referents, attributes, any_order, noun):
    values = {a: sorted({e[a] for e in referents.values() if a in e}) for a in attributes}
    arrange = permutations if any_order else combinations
    return [
        words
        for size in range(1, len(attributes) + 1)
        for said in arrange(attributes, size)
        if noun is None or noun in said
        for words in product(*(values[a] for a in said))
    ]
