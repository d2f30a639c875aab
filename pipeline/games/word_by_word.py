"""Everything that follows from a game's next-word choices, wherever its utterances come from."""

from __future__ import annotations  # `inspect.signature` would look for the unimported `Figure`

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, number, unknown, whole
from pipeline.games.inputs import (
    STOP,
    Utterance,
    Words,
    as_words,
    distributions,
    position,
    prior_for,
)
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SPEAKERS = ("incremental", "global")


class WordByWord(ABC):
    """A prefix is text or a sequence of units, and may end in "STOP"."""

    def __init__(
        self, referents: Sequence[Any], words: Sequence[str], prior: Any, alpha: float
    ) -> None:
        if STOP in words:
            raise PipelineError(f"{STOP!r} marks the end of an utterance; spell the word otherwise")
        self.referents = list(referents)
        self.words = list(words)
        self.alpha = number(alpha, "alpha", low=0)
        self._prior = prior_for(self.referents, "referent", prior)
        self._log_prior = LOG.lift(self._prior)[:, None]
        self._number = {word: index for index, word in enumerate(self.words)}
        self._separator = " | " if any(" " in word for word in words) else " "

    @abstractmethod
    def _next_words(self, prefix: Words) -> list[str]:
        """The words, in alphabetical order after any STOP, that continue some utterance."""

    @abstractmethod
    def _log_evidence(self, prefix: Words) -> Array:
        """[next word, referent]: the literal belief, up to a factor per word."""

    @abstractmethod
    def _log_steps(self, prefix: Words, rows: slice) -> Array:
        """[next word, row]: the word speaker, without the rule for dead ends."""

    def word_literal_listener(self, prefix: Utterance) -> pd.Series:
        """Equation 4: the literal belief once the prefix's last word is heard."""
        before, option = self._last_step(prefix)
        return self._belief(self._log_evidence(before)[option], prefix)

    def word_speaker(self, prefix: Utterance = "") -> pd.DataFrame:
        """Equation 5: a row per referent, a column per word that may follow the prefix."""
        words = self._prefix(prefix)
        if STOP in words:
            raise PipelineError(f"no word follows {STOP}")
        steps = agents.with_dead_ends(self._log_steps(words, agents.EVERY_REFERENT))
        steps[:, ~self._describable] = -np.inf
        options = pd.Index(self._next_words(words), name="word")
        return distributions(steps.T, self._referent_index, options)

    def word_listener(self, prefix: Utterance = "") -> pd.Series:
        """The pragmatic belief after the prefix, carried from word to word."""
        return self._belief(self._log_history(self._prefix(prefix))[-1], prefix)

    def one_step_listener(self, prefix: Utterance) -> pd.Series:
        """Equation 6 read literally: only the last word counts, and dead ends keep their share."""
        before, option = self._last_step(prefix)
        steps = agents.with_dead_ends(self._log_steps(before, agents.EVERY_REFERENT))
        step = np.where(self._describable, steps[option], -np.inf)
        return self._belief(step + self._log_prior[:, 0], prefix)

    def beliefs(self, utterance: Utterance) -> pd.DataFrame:
        """`word_listener` before the first word and after each: a row per prefix."""
        words = self._prefix(utterance)
        heard = pd.Index([self._label(words[:n]) for n in range(len(words) + 1)], name="prefix")
        history = agents.log_listener(self._log_history(words))
        return distributions(history, heard, self._referent_index)

    def greedy(self, referent: Any) -> str:
        """Take the most probable word each time. A tie goes to STOP, then alphabetically."""
        row, words = self._row(referent), tuple[str, ...]()
        while STOP not in words:
            best = agents.optimal(np.exp(self._log_steps(words, row)[:, 0]))
            words += (self._next_words(words)[best.argmax()],)
        return self._label(words[:-1])

    def sample(self, referent: Any, count: int = 1, seed: int = 0) -> list[str]:
        """`count` of the incremental speaker's utterances for the referent, drawn by `seed`."""
        row, rng = self._row(referent), np.random.default_rng(whole(seed, "seed"))
        drawn = np.empty(int(number(count, "count", 0, 1e7)), dtype=object)
        pending: list[tuple[Words, Array]] = [((), np.arange(len(drawn)))]
        while pending:
            words, draws = pending.pop()
            options = self._next_words(words)
            picks = rng.choice(
                len(options), len(draws), p=np.exp(self._log_steps(words, row)[:, 0])
            )
            for pick in np.unique(picks):
                if options[pick] == STOP:
                    drawn[draws[picks == pick]] = self._label(words)
                else:
                    pending.append(((*words, options[pick]), draws[picks == pick]))
        return drawn.tolist()

    def tree(self, referent: Any, least: float = 0.0) -> pd.DataFrame:
        """Each step the incremental speaker may take, depth first, down to probability `least`."""
        columns = ["prefix", "word", "depth", "step", "probability"]
        rows = []
        for row in self._branches(self._row(referent), number(least, "least", 0, 1)):
            rows.append(row)
            limits.check(len(rows), limits.TREE_STEPS, "steps in the tree", "raise `least`")
        return pd.DataFrame(rows, columns=columns)

    def plot_tree(self, referent: Any, least: float = 0.0) -> Figure:
        """A picture of `tree`."""
        from pipeline.drawing.games import tree_figure

        return tree_figure(self.tree(referent, least), f"Incremental speaker for {referent}")

    def plot_beliefs(self, utterance: Utterance) -> Figure:
        """A picture of `beliefs`."""
        from pipeline.drawing.games import time_course_figure

        return time_course_figure(self.beliefs(utterance), self._prefix(utterance))

    def _branches(self, row: slice, least: float) -> Iterator[tuple[str, str, int, float, float]]:
        pending: list[tuple[Words, float, float]] = [((), 1.0, 1.0)]
        while pending:
            words, step, reached = pending.pop()
            if words:
                yield self._label(words[:-1]), words[-1], len(words), step, reached
            if STOP not in words:
                steps = zip(self._next_words(words), np.exp(self._log_steps(words, row)[:, 0]))
                onward = [((*words, word), p, reached * p) for word, p in steps]
                pending += [branch for branch in onward[::-1] if branch[1] and branch[2] >= least]

    def _log_history(self, words: Words) -> Array:
        steps = [self._log_prior[:, 0]]
        for length, word in enumerate(words):
            option = self._next_words(words[:length]).index(word)
            steps.append(self._log_steps(words[:length], agents.EVERY_REFERENT)[option])
        return np.cumsum(steps, axis=0)

    def _belief(self, log_weights: Array, prefix: Utterance) -> pd.Series:
        heard = pd.Index([self._label(self._words_of(prefix))], name="prefix")
        belief = agents.log_listener(log_weights[None])
        return distributions(belief, heard, self._referent_index).iloc[0]

    def _words_of(self, typed: Utterance) -> Words:
        if isinstance(typed, str) and self._separator != " ":
            pieces = tuple(typed.split(self._separator))
            if all(piece in self._number or piece == STOP for piece in pieces):
                return pieces
        words = as_words(typed, "an utterance")
        for word in words:
            if word not in self._number and word != STOP:
                raise unknown("word", word, self.words)
        return words

    def _prefix(self, typed: Utterance) -> Words:
        words = self._words_of(typed)
        for length, word in enumerate(words):
            if STOP in words[:length] or word not in self._next_words(words[:length]):
                raise PipelineError(
                    f"no utterance has the prefix {self._label(words[: length + 1])!r}"
                )
        return words

    def _last_step(self, typed: Utterance) -> tuple[Words, int]:
        words = self._prefix(typed)
        if not words:
            raise PipelineError("this listener needs a prefix of at least one word")
        return words[:-1], self._next_words(words[:-1]).index(words[-1])

    def _label(self, words: Sequence[str]) -> str:
        return self._separator.join(words)

    def _row(self, referent: Any) -> slice:
        index = position(referent, self.referents, "referent")
        if not self._describable[index]:
            cause = "no utterance is true of it" if self._prior[index] else "its prior is 0"
            raise PipelineError(f"the referent {referent!r} has no speaker distribution: {cause}")
        return slice(index, index + 1)

    @staticmethod
    def _is_global(speaker: str) -> bool:
        return SPEAKERS[position(speaker, SPEAKERS, "speaker")] == "global"

    @cached_property
    def _describable(self) -> Array:
        return self._log_steps((), agents.EVERY_REFERENT).max(0) > -np.inf

    @cached_property
    def _referent_index(self) -> pd.Index:
        return pd.Index(self.referents, name="referent")
