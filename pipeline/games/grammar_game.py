"""A reference game whose utterances come from a grammar."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pipeline import limits
from pipeline.errors import PipelineError, flag, number, some
from pipeline.games import inputs
from pipeline.games.inputs import STOP, PerWord, Utterance, Words
from pipeline.games.word_by_word import WordByWord
from pipeline.rsa import agents, search
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.rsa.grammar import GrammarBatch, Prefixes
from pipeline.trials.trial import DEFAULT_NOUN, make_word

NAMED_ORDERS = ("noun-last", "noun-first", "any")


class GrammarGame(WordByWord):
    """A reference game whose utterances say each attribute at most once, and are never listed.

    A word is a value, or `attribute:value` where two attributes share that value.

    Args:
        referents: {name: {attribute: value}}.
        order: "noun-last" or "noun-first", with adjectives as the referents list them; "any"; or
            a list of the attributes.
        noun: the attribute that is the noun, or None.
        noun_required: whether every utterance has it.
        word_cost: a number, or a mapping whose keys are attributes or words.
        stop_cost: the cost of ending.
        alpha: rationality.
        reliability: for graded meaning, given as `word_cost` is.
        prior: {referent: weight}; uniform by default.
    """

    def __init__(
        self,
        referents: Mapping[Any, Mapping[str, Any]],
        order: str | Sequence[str] = "noun-last",
        noun: str | None = DEFAULT_NOUN,
        noun_required: bool = True,
        word_cost: PerWord = 0,
        stop_cost: float = 0,
        alpha: float = 1,
        reliability: PerWord | None = None,
        prior: Mapping[Any, float] | None = None,
    ) -> None:
        given = inputs.not_empty(inputs.as_mapping(referents, "referents"), "referents")
        scene = [inputs.as_mapping(entity, f"referent {name!r}") for name, entity in given.items()]
        self.attributes = _ordered(scene, order, noun)
        limits.check(len(self.attributes), limits.ATTRIBUTES, "attributes", "keep fewer")
        limits.check(len(scene), limits.OBJECTS_PER_TRIAL, "referents", "keep fewer")
        pairs, truth = _truth(scene, self.attributes)
        shared = Counter(value for _, value in pairs)
        words = [value if shared[value] == 1 else make_word(name, value) for name, value in pairs]
        super().__init__(list(given), inputs.not_empty(words, "the attributes"), prior, alpha)
        self._owners = [name for name, _ in pairs]

        attribute = np.array([self.attributes.index(name) for name in self._owners])
        graded = self._per_word(reliability, "reliability", 1, 0, 1)
        meaning = agents.graded_meaning(truth, graded[:, None])[..., None]
        coverage = np.zeros((len(self.attributes), len(scene), 1))
        np.add.at(coverage, attribute, meaning)
        required = flag(noun_required, "noun_required") and noun is not None
        self._games = GrammarBatch(
            attribute=attribute,
            meaning=meaning,
            coverage=coverage,
            prior=self._prior[:, None],
            cost=np.append(
                self._per_word(word_cost, "word_cost", 0), number(stop_cost, "stop_cost")
            ),
            alpha=self.alpha,
            noun=inputs.position(noun, self.attributes, "noun attribute") if required else None,
            any_order=isinstance(order, str) and order == "any",
        )
        self._labels = np.array([*self.words, STOP], dtype=object)
        self._stop_first = np.append(len(words), np.argsort(self._labels[:-1]))
        self._states: dict[Words, tuple[Prefixes, Array]] = {}

    def __repr__(self) -> str:
        return f"<GrammarGame: {len(self.referents)} referents, {len(self.attributes)} attributes>"

    def probability(
        self, referent: Any, utterance: Utterance, speaker: str = "incremental"
    ) -> float:
        """Exact; 0 for a sequence of words that the grammar does not allow."""
        return float(np.exp(self.log_probability(referent, utterance, speaker)))

    def log_probability(
        self, referent: Any, utterance: Utterance, speaker: str = "incremental"
    ) -> float:
        """The logarithm of `probability`, exact even where that is too small for a number."""
        words = self._words_of(utterance)
        if STOP in words:
            raise PipelineError(f"give the utterance without {STOP}")
        games, numbered = self._games, [self._number[word] for word in words]
        is_global = self._is_global(speaker)
        score = games.global_log_probability if is_global else games.incremental_log_probability
        return float(score([numbered], self._row(referent).start)[0])

    def best(self, referent: Any, speaker: str = "incremental") -> str:
        """One of the `optima`, found exactly even where too many tie to be listed."""
        return self._search(self._row(referent).start, speaker, ties=False)[0]

    def optima(self, referent: Any, speaker: str = "incremental") -> list[str]:
        """The "incremental" or "global" `speaker`'s most probable utterances for the referent, in
        alphabetical order; none if none is true.
        """
        index = inputs.position(referent, self.referents, "referent")
        return sorted(self._search(index, speaker, ties=True))

    def _search(self, referent: int, speaker: str, ties: bool) -> list[str]:
        find = search.best_global if self._is_global(speaker) else search.best_incremental
        [found] = find(self._games, referent, ties)
        return [self._label([self.words[word] for word in words]) for words in found]

    def _state(self, prefix: Words) -> tuple[Prefixes, Array]:
        """The engine's state after the prefix, and the numbers of the options that may follow."""
        if prefix not in self._states:
            state = self._games.start() if not prefix else self._state(prefix[:-1])[0]
            if prefix:
                state = self._games.advance(state, np.array([self._number[prefix[-1]]]))
            if len(self._states) > limits.TREE_STEPS:
                self._states.clear()
            allowed = self._games.allowed(state)[self._stop_first, 0]
            self._states[prefix] = state, self._stop_first[allowed]
        return self._states[prefix]

    def _next_words(self, prefix: Words) -> list[str]:
        return self._labels[self._state(prefix)[1]].tolist()

    def _log_evidence(self, prefix: Words) -> Array:
        state, options = self._state(prefix)
        return LOG.lift(self._games.evidence(state)[options, :, 0])

    def _log_steps(self, prefix: Words, rows: slice) -> Array:
        state, options = self._state(prefix)
        return self._games.log_steps(state, rows)[options, :, 0]

    def _per_word(self, typed: Any, what: str, default: float, *bounds: float) -> Array:
        if isinstance(typed, Mapping):
            inherited = {w: typed[a] for w, a in zip(self.words, self._owners) if a in typed}
            typed = inherited | {k: v for k, v in typed.items() if k not in self.attributes}
        return inputs.values_for(self.words, "word or attribute", typed, what, default, *bounds)


def _ordered(scene: Sequence[Mapping[str, Any]], order: Any, noun: str | None) -> list[str]:
    names = sorted({name for entity in scene for name in entity}, key=str)
    if isinstance(order, str):
        inputs.position(order, NAMED_ORDERS, "order")
        if order == "any":
            return sorted(names, key=lambda name: name == noun)
        adjectives = _as_written([[name for name in entity if name != noun] for entity in scene])
        nouns = [name for name in names if name == noun]
        return nouns + adjectives if order == "noun-first" else adjectives + nouns
    listed = list(inputs.as_words(order, "order"))
    inputs.no_repeats(listed, "attribute")
    for name in listed:
        inputs.position(name, names, "attribute")
    if len(listed) < len(names):
        raise PipelineError(f"order leaves out {some(n for n in names if n not in listed)}; add it")
    return listed


def _as_written(lists: list[list[str]]) -> list[str]:
    """The one order that every referent keeps to; alphabetical where none of them decides."""
    order: list[str] = []
    while lists := [names for names in lists if names]:
        waiting = {name for names in lists for name in names[1:]}
        if not (ready := {names[0] for names in lists} - waiting):
            raise PipelineError(
                f"the referents list {some(sorted({names[0] for names in lists}))} in different "
                "orders; give `order` as a list of the attributes, as they are spoken"
            )
        order.append(min(ready))
        lists = [names[1:] if names[0] == order[-1] else names for names in lists]
    return order


def _truth(
    scene: Sequence[Mapping[str, Any]], attributes: Sequence[str]
) -> tuple[list[tuple[str, str]], Array]:
    """Every (attribute, value) of the scene, and which referents have it: [word, referent]."""
    pairs, truth = [], [np.empty((0, len(scene)), dtype=bool)]
    for name in attributes:
        column = [entity.get(name) for entity in scene]
        if any(not isinstance(v, str | int | float | None) or v != v for v in column):
            raise PipelineError(f"each value of {name!r} must be one word or number, not NaN")
        texts = np.array(["" if value is None else str(value) for value in column])
        values = np.unique(texts[texts != ""])
        pairs += [(name, value) for value in values.tolist()]
        truth.append(values[:, None] == texts)
    return pairs, np.concatenate(truth)
