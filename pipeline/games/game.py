"""A reference game whose utterances are listed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import choice, flag, number, whole
from pipeline.games import inputs
from pipeline.games.inputs import STOP, PerWord, Utterance, Words
from pipeline.games.meanings import read, under_each
from pipeline.games.word_by_word import WordByWord
from pipeline.rsa import agents, model
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.rsa.tree import Tree, padded

DEEPEST = 10_000


class Game(WordByWord):
    """A reference game. Give `referents` and `utterances`, or a table of `meanings`.

    Args:
        referents: {name: the words that are true of it}.
        utterances: each is text, split at spaces, or a sequence of any units.
        word_cost: a number, {word: cost}, or a function of the words so far and the next word.
        stop_cost: a number, or a function of all the words.
        alpha: rationality.
        reliability: a number or {word: 0 to 1}, for graded meaning.
        prior: {referent: weight}; uniform by default.
        utterance_cost: {utterance: cost}, or a function of its text. Word by word, it is charged
            as soon as it is certain.
        meanings: a row per utterance and a column per referent, as a DataFrame or as
            {utterance: {referent: 0 to 1}}.
        truthful: whether speakers say only what is true, even where meaning is graded.
        prior_enters: "every listener", or only the "last listener", as salience does.
        question: {referent: its answer}; speakers then aim at the answer, not at the referent.
        latent: {value: the arguments that it replaces}, among `referents`, `meanings`,
            `reliability` and `question`. The speaker knows the value; the listener infers it.
        latent_prior: {value: weight}; uniform by default.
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
        truthful: bool = False,
        prior_enters: str = model.PRIOR_ENTERS[0],
        question: Mapping[Any, Any] | None = None,
        latent: Mapping[Any, Mapping[str, Any]] | None = None,
        latent_prior: Mapping[Any, float] | None = None,
    ) -> None:
        given = {"referents": referents, "utterances": utterances, "reliability": reliability}
        given |= {"meanings": meanings, "question": question}
        self.latent = (
            []
            if latent is None
            else list(inputs.not_empty(inputs.as_mapping(latent, "latent"), "latent"))
        )
        each = under_each(latent, given) if latent else [read(**given)]
        self._units = each[0].utterances
        super().__init__(
            each[0].referents, sorted({w for m in each for w in m.words}), prior, alpha
        )
        self.utterances = [self._label(words) for words in self._units]
        self._numbered = padded([[self._number[word] for word in words] for words in self._units])
        self._log_meaning = np.stack([own.log_meaning for own in each], axis=2)
        self._sayable = (
            np.stack([own.true for own in each], axis=2) if flag(truthful, "truthful") else None
        )
        self._same_answer = None
        if any(own.same_answer is not None for own in each):
            identity = np.eye(len(self.referents), dtype=bool)
            answers = [identity if own.same_answer is None else own.same_answer for own in each]
            cells = self._log_meaning.size * len(identity)
            limits.check(cells, limits.GAME_CELLS, "meanings times referents", "ask no question")
            self._same_answer = LOG.lift(np.stack(answers, axis=2))[None]
        everywhere = choice(prior_enters, model.PRIOR_ENTERS, "prior_enters") == "every listener"
        self._inner_prior = self._log_prior if everywhere else None
        self._latent_prior = LOG.lift(
            inputs.prior_for(self.latent or [""], "latent value", latent_prior)
        )
        self._step_costs = self._word_costs(word_cost, stop_cost)
        self._whole_costs = None if utterance_cost is None else self._by_utterance(utterance_cost)

    def __repr__(self) -> str:
        return f"<Game: {len(self.referents)} referents, {len(self.utterances)} utterances>"

    def meanings(self) -> pd.DataFrame:
        """A row per utterance, a column per referent."""
        meaning = np.exp(self._mixed(self._log_meaning))
        return pd.DataFrame(meaning, self._utterance_index, self._referent_index)

    def literal_listener(self) -> pd.DataFrame:
        """Equation 1: a row per utterance, a column per referent."""
        heard = self._mixed(agents.log_listener(self._log_meaning, self._inner_prior))
        return self._listener_table(heard, None)

    def global_speaker(self, depth: int = 1) -> pd.DataFrame:
        """Equation 2: a row per referent. At `depth` n it addresses the listener of depth n - 1."""
        return self._speaker_table("global", depth)

    def incremental_speaker(self, depth: int = 1) -> pd.DataFrame:
        """Equation 7: a row per referent. `depth` is as for `global_speaker`."""
        return self._speaker_table("incremental", depth)

    def pragmatic_listener(self, depth: int = 1, speaker: str = "global") -> pd.DataFrame:
        """Equation 3: a row per utterance, a column per referent. It reasons about the "global"
        or the "incremental" `speaker` of this `depth`.
        """
        return self._listener_table(
            self._mixed(self._log_speaker(speaker, depth)), self._log_prior.T
        )

    def latent_listener(self, speaker: str = "global") -> pd.DataFrame:
        """The pragmatic listener's belief in each latent value: a row per utterance.

        It reasons about the "global" or the "incremental" `speaker`.
        """
        values = pd.Index(inputs.not_empty(self.latent, "latent"), name="latent value")
        said = LOG.total(self._log_speaker(speaker) + self._log_prior, 1)[:, 0]
        rows = agents.log_listener(said, self._latent_prior)
        return inputs.distributions(rows, self._utterance_index, values)

    def probability(
        self, referent: Any, utterance: Utterance, speaker: str = "incremental"
    ) -> float:
        """That the "incremental" or "global" `speaker` says the utterance for the referent."""
        row = inputs.position(self._label(self._words_of(utterance)), self.utterances, "utterance")
        return float(
            np.exp(self._mixed(self._log_speaker(speaker))[row, self._row(referent).start])
        )

    def optima(self, referent: Any, speaker: str = "incremental") -> list[str]:
        """The "incremental" or "global" `speaker`'s most probable utterances for the referent, in
        alphabetical order; none if none is true.
        """
        column = inputs.position(referent, self.referents, "referent")
        best = agents.optimal(np.exp(self._mixed(self._log_speaker(speaker))[:, column]))
        return sorted(self.utterances[row] for row in np.flatnonzero(best))

    def prefix_meaning(self, prefix: Utterance) -> pd.Series:
        """The prefix's extensions true of each referent, over those true of any."""
        words, meaning = self._prefix(prefix), self._mixed(self._log_meaning)
        counted = np.column_stack([meaning, LOG.lift(meaning.max(1) > -np.inf)])
        total = LOG.total(counted, 0)[0]
        if words:
            before, option = self._last_step(words)
            total = self._incremental.tree.sum_extensions(counted, LOG)[self._nodes(before)[option]]
        meaning = np.exp(LOG.over(total[:-1], total[-1]))
        return pd.Series(meaning, self._referent_index, name=self._label(words))

    def _listed(self, incremental: bool) -> model.Listed:
        tree = Tree.of(self._numbered, incremental)
        cost = model.node_costs(tree, self._step_costs, self._whole_costs, LOG)
        priors = self._inner_prior, self._latent_prior
        return model.Listed(
            tree, self._log_meaning, cost, self.alpha, *priors, self._same_answer, self._sayable
        )

    @cached_property
    def _incremental(self) -> model.Listed:
        return self._listed(incremental=True)

    def _log_speaker(self, kind: str, depth: int = 1) -> Array:
        game = self._listed(incremental=False) if self._is_global(kind) else self._incremental
        return model.speaker(game, LOG, whole(depth, "depth", 1, DEEPEST))

    def _mixed(self, given_latent: Array) -> Array:
        return model.over_latent(given_latent, self._latent_prior, LOG)[..., 0]

    def _speaker_table(self, kind: str, depth: int) -> pd.DataFrame:
        rows = self._mixed(self._log_speaker(kind, depth)).T
        return inputs.distributions(rows, self._referent_index, self._utterance_index)

    def _listener_table(self, evidence: Array, prior: Array | None) -> pd.DataFrame:
        rows = agents.log_listener(evidence, prior)
        return inputs.distributions(rows, self._utterance_index, self._referent_index)

    def _next_words(self, prefix: Words) -> list[str]:
        return sorted(self._continuations[prefix], key=lambda word: (word != STOP, word))

    def _nodes(self, prefix: Words) -> Array:
        """Each next word's node. One without a rival shares the node of the word before it."""
        examples = [self._continuations[prefix][word][0] for word in self._next_words(prefix)]
        return self._incremental.tree.paths()[examples, : len(prefix) + 1].max(1)

    def _log_evidence(self, prefix: Words) -> Array:
        return self._log_literal[self._nodes(prefix)]

    def _log_steps(self, prefix: Words, rows: slice) -> Array:
        """The speaker's earlier words also tell which latent value it is likely to hold."""
        belief, held = self._prefix_listener, self._latent_prior
        for length in range(0 if self.latent else len(prefix), len(prefix) + 1):
            nodes = self._nodes(prefix[:length])
            own = agents.Belief(belief.share[nodes, rows], belief.total[nodes])
            steps = agents.log_choice(own, self._incremental.cost[nodes, 0, 0], self.alpha)
            if length < len(prefix):
                held = held + steps[self._next_words(prefix[:length]).index(prefix[length])]
        return agents.normalise(model.over_latent(steps, held, LOG)[..., 0], 0, LOG)

    @cached_property
    def _prefix_listener(self) -> agents.Belief:
        return model.prefix_listener(self._incremental, self._log_meaning, LOG)

    @cached_property
    def _log_literal(self) -> Array:
        plain = self._incremental._replace(same_answer=None, sayable=None)
        return self._mixed(LOG.over(*model.prefix_listener(plain, self._log_meaning, LOG)))

    @cached_property
    def _continuations(self) -> dict[Words, dict[str, list[int]]]:
        """For each prefix and next word, the utterances that go on that way."""
        found: dict[Words, dict[str, list[int]]] = {}
        for index, words in enumerate(self._units):
            for length, word in enumerate((*words, STOP)):
                found.setdefault(words[:length], {}).setdefault(word, []).append(index)
        return found

    def _word_costs(self, word_cost: Any, stop_cost: Any) -> Array:
        """[utterance, position]."""
        fixed = 0 if callable(word_cost) else word_cost
        by_word = inputs.values_for(self.words, "word", fixed, "word_cost", 0)
        costs = np.append(by_word, 0)[self._numbered]
        if not callable(stop_cost):
            costs[range(len(costs)), [*map(len, self._units)]] = number(stop_cost, "stop_cost")
        if callable(word_cost) or callable(stop_cost):
            for prefix, options in self._continuations.items():
                for word, rows in options.items():
                    if callable(stop_cost if word == STOP else word_cost):
                        cost = stop_cost(prefix) if word == STOP else word_cost(prefix, word)
                        what = f"the cost of {word!r} after {self._label(prefix)!r}"
                        costs[rows, len(prefix)] = number(cost, what)
        return costs

    def _by_utterance(self, cost: Any) -> Array:
        if callable(cost):
            cost = {label: cost(label) for label in self.utterances}
        elif isinstance(cost, Mapping):
            cost = {self._label(self._words_of(typed)): value for typed, value in cost.items()}
        return inputs.values_for(self.utterances, "utterance", cost, "utterance_cost", 0)

    @cached_property
    def _utterance_index(self) -> pd.Index:
        return pd.Index(self.utterances, name="utterance")
