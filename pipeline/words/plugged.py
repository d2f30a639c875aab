"""Any language model as a language. A prefix fits an object as far as the model would say it."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from pipeline import limits
from pipeline.errors import PipelineError, expect, users_code
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.trials.corpus import Corpus
from pipeline.words import tokens
from pipeline.words.language import Language, Numbering, Prefixes, Reading, Scenes
from pipeline.words.tokens import Tokens

UNLISTED = -30.0  # the log probability of a token that the model does not offer


class LanguageModel(Protocol):
    """One method is required. Tokens are words in lower case, unless the model also has
    `split(text)`, which gives its own, and `join(tokens)`.
    """

    def next_token(self, referent: Mapping[str, str], prefix: Tokens) -> Mapping[str, float]:
        """{token: log probability} after `prefix`, in a description of `referent`; "" ends it."""


class Plugged(Language):
    decoding = "probable"  # the other samples, which is slow here
    speaking_alpha = 1.5  # its meaning multiplies a probability for each token, and so is sharper

    def __init__(self, model: LanguageModel) -> None:
        if not hasattr(model, "next_token") or isinstance(model, type):
            raise PipelineError(
                f"the model must be a TextModel, or an object with `next_token`, not {model!r:.40}"
            )
        self.model: Any = model

    def split(self, text: str, place: str) -> Tokens:
        if not hasattr(self.model, "split"):
            return tokens.split(text, place=place)
        limits.check(len(text), limits.TEXT_CHARACTERS, f"{place}: characters", "shorten it")
        with users_code("split"):
            return tuple(self.model.split(text))

    def join(self, said: Sequence[str]) -> str:
        with users_code("join"):
            return getattr(self.model, "join", tokens.join)(said)

    def read(self, trials: Corpus, heard: Iterable[str] = ()) -> Reading:
        return PluggedReading(self.model, trials)


def as_language(model: object) -> Language:
    return model if isinstance(model, Language) else Plugged(model)  # type: ignore[arg-type]


class PluggedReading(Reading):
    beam = 6  # each prefix costs a call for each object

    def __init__(self, model: LanguageModel, trials: Corpus) -> None:
        self.model, self.trials, self.numbering = model, trials, Numbering()

    def start(self, scenes: Scenes, about: slice) -> PluggedPrefixes:
        referents = [self.trials.entities(rows) for rows in scenes.rows.T]
        return PluggedPrefixes(self, about, referents, [()] * len(referents), 0.0 * scenes.rows)

    def ask(self, referent: Mapping[str, str], prefix: Tokens) -> Mapping[str, float]:
        with users_code("next_token"):
            answer = self.model.next_token(dict(referent), prefix)
            expect(answer, Mapping, "what it gives", "{token: log probability}")
            total = np.exp(np.fromiter(answer.values(), float).clip(max=1)).sum()
        if not 0 < total < 1.01:
            raise PipelineError(
                f"next_token: after {prefix!r} the probabilities sum to {total:.3g}; "
                "give natural logarithms of probabilities that sum to 1 at most"
            )
        return answer


@dataclass(frozen=True)
class PluggedPrefixes(Prefixes):
    reading: PluggedReading
    about: slice
    referents: list[list[dict[str, str]]]  # [game][referent]
    prefixes: list[Tokens]  # [game]
    log_said: Array  # [referent, game]

    def likeliest(self, count: int, about: Array) -> Array:
        found = []
        for answers, log_about in zip(self._answers, about.T):
            offered = [heapq.nlargest(count, own, own.__getitem__) for own in answers[self.about]]
            names = sorted({token for own in offered for token in own})
            logs = np.array([[own.get(t, UNLISTED) for own in answers[self.about]] for t in names])
            order = np.argsort(-LOG.total(logs + log_about, 1)[:, 0], kind="stable")[:count]
            # A short list is filled up with tokens that no model offers.
            best = [*(names[n] for n in order), *("\0" * n for n in range(1, count))][:count]
            found.append([*map(self.reading.numbering, best)])
        return np.array(found).T

    def log_say(self, tokens: Array, games: Array | slice = slice(None)) -> Array:
        return self._log_next(tokens, np.arange(len(self.prefixes))[games])[:, self.about]

    def log_meaning(self, tokens: Array) -> Array:
        return self.log_said + self._log_next(tokens, np.arange(len(self.prefixes)))

    def advanced(self, games: Array, tokens: Array) -> PluggedPrefixes:
        names = self.reading.numbering.tokens
        return PluggedPrefixes(
            self.reading,
            self.about,
            [self.referents[game] for game in games],
            [(*self.prefixes[game], names[token]) for game, token in zip(games, tokens)],
            self.log_said[:, games] + self._log_next(tokens[None], games)[0],
        )

    def _log_next(self, tokens: Array, games: Array) -> Array:
        names = self.reading.numbering.tokens
        found = np.empty((len(tokens), len(self.log_said), len(games)))
        for column, (game, options) in enumerate(zip(games, tokens.T)):
            for row, answer in enumerate(self._answers[game]):
                found[:, row, column] = [
                    -np.inf
                    if names[n][:1] == "\0"
                    else max(answer.get(names[n], UNLISTED), UNLISTED)
                    for n in options
                ]
        return found

    @cached_property
    def _answers(self) -> list[list[Mapping[str, float]]]:
        games = zip(self.referents, self.prefixes)
        return [[self.reading.ask(referent, prefix) for referent in own] for own, prefix in games]
