"""A reference game whose utterances are listed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, number
from pipeline.games import inputs
from pipeline.games.inputs import STOP, PerWord, Utterance, Words
from pipeline.games.word_by_word import WordByWord
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.rsa.listed import Inventory, ListedSpeaker

DEEPEST = 10_000


class Game(WordByWord):
    """Give `referents` (the words true of each) and `utterances`, or a table of `meanings`.

    An utterance is text, split at spaces, or a sequence of any units. `meanings` has a row per
    utterance and a column per referent, as a DataFrame or as {utterance: {referent: value}}.

    `word_cost` is a number, {word: cost} or a function of the words so far and the next word.
    `stop_cost` is a number or a function of all the words. `utterance_cost` is {utterance: cost}
    or a function of the utterance's text; word by word, it is charged as soon as it is certain.
    """

    def __init__(
        self,
        referents: Mapping[Any, Collection[str]] | None = None,
        utterances: Sequence[Utterance] | None = None,
        word_cost: PerWord | Callable[[Words, str], float] = 0,
        stop_cost: float | Callable[[Words], float] = 0,
        alpha: float = 1,
        reliability: PerWord | None = None,
        prior: Mapping[Any, float] | None = None,
        utterance_cost: PerWord | Callable[[str], float] | None = None,
        meanings: pd.DataFrame | Mapping[Any, Mapping[Any, float]] | None = None,
    ) -> None:
        true_of: dict[Any, Words] = {}
        if meanings is None:
            given = inputs.not_empty(inputs.as_mapping(referents, "referents"), "referents")
            true_of = {name: inputs.as_words(w, f"referent {name!r}") for name, w in given.items()}
            names, typed = list(true_of), inputs.not_empty(utterances, "utterances")
        elif referents is None and utterances is None and not reliability:
            typed, names, table = _meaning_table(meanings)
        else:
            raise PipelineError("`meanings` replaces `referents`, `utterances` and `reliability`")
        self._units = [inputs.as_words(utterance, "an utterance") for utterance in typed]
        if not all(self._units):
            raise PipelineError("an utterance is empty; give it at least one word")
        super().__init__(names, sorted(set().union(*self._units, *true_of.values())), prior, alpha)
        self.utterances = [self._label(words) for words in self._units]
        inputs.no_repeats(self.utterances, "utterance")
        limits.check(len(typed), limits.LISTED_UTTERANCES, "utterances", "use a GrammarGame")
        cells = max(len(typed), len(self.words)) * len(names)
        limits.check(cells, limits.GAME_CELLS, "utterances times referents", "use a GrammarGame")

        self._inventory = Inventory([tuple(map(self._number.__getitem__, u)) for u in self._units])
        if meanings is None:
            truth = np.zeros((len(self.words), len(names)), dtype=bool)
            for column, words in enumerate(true_of.values()):
                truth[[self._number[word] for word in words], column] = True
            graded = inputs.values_for(self.words, "word", reliability, "reliability", 1, 0, 1)
            word_meaning = LOG.lift(agents.graded_meaning(truth, graded[:, None]))
            self._log_meaning = self._inventory.meaning(word_meaning, LOG)[..., None]
        else:
            self._log_meaning = LOG.lift(table)[..., None]
        self._step_costs = self._word_costs(word_cost, stop_cost)
        if utterance_cost is not None:
            self._step_costs += self._charged_early(utterance_cost)

    def __repr__(self) -> str:
        return f"<Game: {len(self.referents)} referents, {len(self.utterances)} utterances>"

    def meanings(self) -> pd.DataFrame:
        """A row per utterance, a column per referent."""
        meaning = np.exp(self._log_meaning[..., 0])
        return pd.DataFrame(meaning, self._utterance_index, self._referent_index)

    def literal_listener(self) -> pd.DataFrame:
        """Equation 1: a row per utterance, a column per referent."""
        return self._listener_table(self._log_meaning)

    def global_speaker(self, depth: int = 1) -> pd.DataFrame:
        """Equation 2: a row per referent. At depth n it addresses the listener of depth n - 1."""
        return self._speaker_table(self._log_speaker("global", depth))

    def incremental_speaker(self) -> pd.DataFrame:
        """Equation 7: a row per referent, a column per utterance."""
        return self._speaker_table(self._log_speaker("incremental"))

    def pragmatic_listener(self, depth: int = 1, speaker: str = "global") -> pd.DataFrame:
        """Equation 3: a row per utterance, a column per referent."""
        return self._listener_table(self._log_speaker(speaker, depth))

    def probability(
        self, referent: Any, utterance: Utterance, speaker: str = "incremental"
    ) -> float:
        label = self._label(self._words_of(utterance))
        row = inputs.position(label, self.utterances, "utterance")
        return float(np.exp(self._log_speaker(speaker)[row, self._row(referent).start, 0]))

    def optima(self, referent: Any, speaker: str = "incremental") -> list[str]:
        """All the most probable utterances, in alphabetical order; none if none is true."""
        column = inputs.position(referent, self.referents, "referent")
        best = agents.optimal(np.exp(self._log_speaker(speaker)[:, column, 0]))
        return sorted(self.utterances[row] for row in np.flatnonzero(best))

    def prefix_meaning(self, prefix: Utterance) -> pd.Series:
        """The prefix's extensions true of each referent, over those true of any."""
        words = self._prefix(prefix)
        rows = [i for i, units in enumerate(self._units) if (*units, STOP)[: len(words)] == words]
        extensions = self._log_meaning[rows, :, 0]
        true_of_any = (extensions > -np.inf).any(1).sum()
        meaning = np.exp(extensions).sum(0) / max(true_of_any, 1)
        return pd.Series(meaning, self._referent_index, name=self._label(words))

    def _log_speaker(self, kind: str, depth: int = 1) -> Array:
        if number(depth, "depth", 1, DEEPEST) % 1:
            raise PipelineError(f"depth must be a whole number, not {depth}")
        build = ListedSpeaker.global_ if self._is_global(kind) else ListedSpeaker.incremental
        if depth > 1 and kind != "global":
            raise PipelineError("only the global speaker recurses; leave depth at 1")
        speaker = build(self._inventory, self._step_costs, self.alpha)
        evidence = self._log_meaning
        for _ in range(int(depth)):  # a pragmatic listener takes a speaker in place of meanings
            evidence = speaker.log_given_meaning(evidence, self._log_prior)
        return evidence

    def _speaker_table(self, log_speaker: Array) -> pd.DataFrame:
        rows = log_speaker[..., 0].T
        return inputs.distributions(rows, self._referent_index, self._utterance_index)

    def _listener_table(self, evidence: Array) -> pd.DataFrame:
        rows = agents.listener(evidence, self._log_prior, LOG)[..., 0]
        return inputs.distributions(rows, self._utterance_index, self._referent_index)

    def _next_words(self, prefix: Words) -> list[str]:
        return sorted(self._continuations[prefix], key=lambda word: (word != STOP, word))

    def _log_belief(self, prefix: Words) -> Array:
        options = [self._continuations[prefix][word] for word in self._next_words(prefix)]
        starts = np.cumsum([0, *map(len, options[:-1])])
        meaning = np.logaddexp.reduceat(self._log_meaning[np.concatenate(options)], starts)
        return meaning + self._log_prior

    def _log_steps(self, prefix: Words, rows: slice) -> Array:
        examples = [self._continuations[prefix][word][0] for word in self._next_words(prefix)]
        cost = self._step_costs[self._inventory.starts[examples] + len(prefix)]
        belief, total = agents.listener_fraction(self._log_belief(prefix), None, rows, LOG)
        return agents.log_speaker(belief, total, cost, self.alpha)[..., 0]

    @cached_property
    def _continuations(self) -> dict[Words, dict[str, list[int]]]:
        """For each prefix and next word, the utterances that go on that way."""
        found: dict[Words, dict[str, list[int]]] = {}
        for index, words in enumerate(self._units):
            for length, word in enumerate((*words, STOP)):
                found.setdefault(words[:length], {}).setdefault(word, []).append(index)
        return found

    def _word_costs(self, word_cost: Any, stop_cost: Any) -> Array:
        fixed = 0 if callable(word_cost) else word_cost
        costs = self._inventory.step_costs(
            inputs.values_for(self.words, "word", fixed, "word_cost", 0),
            0 if callable(stop_cost) else number(stop_cost, "stop_cost"),
        )
        if callable(word_cost) or callable(stop_cost):
            for prefix, options in self._continuations.items():
                for word, rows in options.items():
                    if callable(stop_cost if word == STOP else word_cost):
                        cost = stop_cost(prefix) if word == STOP else word_cost(prefix, word)
                        what = f"the cost of {word!r} after {self._label(prefix)!r}"
                        costs[self._inventory.starts[rows] + len(prefix)] = number(cost, what)
        return costs

    def _charged_early(self, cost: Any) -> Array:
        """Each step pays for the rise in the cheapest utterance that is still possible."""
        if callable(cost):
            cost = {label: cost(label) for label in self.utterances}
        elif isinstance(cost, Mapping):
            cost = {self._label(self._words_of(typed)): value for typed, value in cost.items()}
        whole = inputs.values_for(self.utterances, "utterance", cost, "utterance_cost", 0)
        cheapest = {
            (*prefix, word): whole[rows].min()
            for prefix, options in self._continuations.items()
            for word, rows in options.items()
        }
        paths = [(*words, STOP) for words in self._units]
        return np.array(
            [cheapest[p[: n + 1]] - cheapest.get(p[:n], 0) for p in paths for n in range(len(p))]
        )

    @cached_property
    def _utterance_index(self) -> pd.Index:
        return pd.Index(self.utterances, name="utterance")


def _meaning_table(meanings: Any) -> tuple[list[Utterance], list[Any], Array]:
    if isinstance(meanings, pd.DataFrame):
        inputs.no_repeats(list(meanings.columns), "referent")
        rows = [(utterance, row.to_dict()) for utterance, row in meanings.iterrows()]
    else:
        given = inputs.as_mapping(meanings, "meanings").items()
        rows = [(u, inputs.as_mapping(row, f"the meaning of {u!r}")) for u, row in given]
    names = inputs.not_empty(list({name: 0 for _, row in rows for name in row}), "meanings")
    table = [
        inputs.values_for(
            names,
            "referent",
            {name: int(v) if isinstance(v, bool | np.bool_) else v for name, v in row.items()},
            f"{utterance!r}: the meaning",
            None,
            low=0,
            high=1,
        )
        for utterance, row in rows
    ]
    return [utterance for utterance, _ in rows], names, np.array(table)
