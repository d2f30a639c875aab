"""The engine's listeners and speakers, on a language whose utterances cannot all be listed.

The cost of a token is its surprisal for the literal speaker S0, so the word speaker is
S1(w | c, o) ∝ S0(w | c, o) · L0(o | c w)^alpha, and the global one is the same over texts.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.agents import EVERY_REFERENT
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.rsa.tree import padded
from pipeline.words.language import END_NUMBER, Prefixes, Reading, Scenes

OPTIONS = 12  # next tokens that a word speaker weighs, and texts that a global listener does


class Options(NamedTuple):
    """Next tokens or whole texts."""

    log_say: Array  # [option, 1, game]
    log_meaning: Array  # [option, referent, game]

    def speaker(self, alpha: float, so_far: Array, rows: slice = EVERY_REFERENT) -> Array:
        """Unlisted options count as one, which leaves the meaning as it is `so_far`."""
        unlisted = np.maximum(-np.expm1(LOG.total(self.log_say, 0)), 0)
        log_say = np.vstack([self.log_say, LOG.lift(unlisted)])
        belief = agents.listener(np.vstack([self.log_meaning, so_far[None]]), None, LOG, rows)
        weights = log_say + agents.speaker_weights(belief, np.zeros(1), alpha, LOG)
        return agents.normalise(weights, 0, LOG)[:-1]

    def without(self, repeated: Array) -> Options:
        return self._replace(log_say=self.log_say + LOG.lift(~repeated)[:, None])


class Said(NamedTuple):
    """Prefixes, and whom they may be about.

    A speaker knows that it is the first referent. A listener does not, and imagines costs that are
    the same for all, as in the paper: those of a literal speaker who may mean any of them.
    """

    prefixes: Prefixes
    absent: Array  # [referent, game]: -inf for padding, else 0
    about: Array  # [1 or referent, game]: the log probability of each, given the prefix

    @classmethod
    def nothing(cls, reading: Reading, scenes: Scenes, about: slice) -> Said:
        absent = LOG.lift(scenes.present)
        return cls(
            reading.start(scenes, about), absent, agents.log_listener(absent[None, about])[0]
        )

    def likeliest(self, count: int) -> Array:
        return self.prefixes.likeliest(count, self.about)

    def log_meaning(self, tokens: Array) -> Array:
        return self.prefixes.log_meaning(tokens) + self.absent

    def log_say(self, tokens: Array) -> Array:
        return LOG.total(self.prefixes.log_say(tokens) + self.about, 1)

    def advanced(self, games: Array, tokens: Array, speaking: bool = True) -> Said:
        about = self.about[:, games]
        if speaking and len(about) > 1:
            about = agents.log_listener(self.prefixes.log_say(tokens[None], games), about)[0]
        return Said(self.prefixes.advanced(games, tokens), self.absent[:, games], about)


class Heard(NamedTuple):
    """Log beliefs [position, referent, game] before the first token, after each, and after END.

    Past a text's end they stay as they are.
    """

    literal: Array
    incremental: Array
    whole: Options  # the heard text, as one option


def hear(start: Said, texts: Sequence[Sequence[int]], alpha: float | None) -> Heard:
    """The literal listener and, given an alpha, the pragmatic one who reasons word by word."""
    numbers = padded([[*text, END_NUMBER] for text in texts]).T
    meaning, evidence, said_so = start.absent.copy(), start.absent.copy(), np.zeros(len(texts))
    literal, incremental = [start.absent], [start.absent]
    said, games = start, np.arange(len(texts))
    for heard, later in pairwise(numbers):
        tokens = heard[None, games]
        if alpha is None:
            meaning[:, games] = said.log_meaning(tokens)[0]
        else:
            tokens = np.vstack([tokens, said.likeliest(OPTIONS)])
            again = (tokens == tokens[0]) & (np.arange(len(tokens)) > 0)[:, None]
            options = Options(said.log_say(tokens), said.log_meaning(tokens)).without(again)
            evidence[:, games] += options.speaker(alpha, meaning[:, games])[0]
            meaning[:, games] = options.log_meaning[0]
            said_so[games] += options.log_say[0, 0]
        literal.append(meaning.copy())
        incremental.append(evidence.copy())
        going = np.flatnonzero(later[games] >= 0)
        games, said = games[going], said.advanced(going, tokens[0, going], alpha is not None)
    whole = Options(said_so[None, None], meaning[None])
    return Heard(
        agents.log_listener(np.array(literal)), agents.log_listener(np.array(incremental)), whole
    )


def hear_globally(heard: Options, rivals: Options, absent: Array, alpha: float) -> Array:
    """[1, referent, game]: the log belief of a listener who imagines a choice among whole texts."""
    evidence = Options(*map(np.vstack, zip(heard, rivals))).speaker(alpha, absent)[:1]
    return agents.log_listener(evidence)
