"""What the listeners and speakers ask of a language, whether it is learned here or plugged in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from pipeline.errors import PipelineError
from pipeline.rsa.arithmetic import Array
from pipeline.trials.corpus import Corpus
from pipeline.words.tokens import END, Tokens

END_NUMBER = 0


class Scenes(NamedTuple):
    """Some games, as places in a corpus. A speaker describes the first referent."""

    rows: Array  # [referent, game]: where it is stored
    present: Array  # [referent, game]; False for padding
    styles: Array  # [game, 2]: its condition, and who speaks; "" where that is not known

    @classmethod
    def of(cls, trials: Corpus, adaptive: bool = False) -> Scenes:
        slot = np.arange(trials.column("objects").max())[:, None]
        present = slot < trials.column("objects")
        return cls(trials.column("first") + slot * present, present, styles_of(trials, adaptive))


def styles_of(trials: Corpus, adaptive: bool) -> Array:
    names = "condition", "speaker"
    labels = np.column_stack([f"{name} " + trials.column(name) for name in names])
    return np.where(
        np.column_stack([trials.column(n) != "" for n in names]) & [True, adaptive], labels, ""
    )


class Numbering:
    """A number for each token, in the order in which they are met."""

    def __init__(self, tokens: Iterable[str] = (END,)) -> None:
        self.tokens = list(tokens)
        self._numbers = {token: number for number, token in enumerate(self.tokens)}

    def __call__(self, token: str) -> int:
        if token not in self._numbers:
            self._numbers[token] = len(self.tokens)
            self.tokens.append(token)
        return self._numbers[token]


class Prefixes(ABC):
    """What has been said so far in each of many games. Tokens are [option, game], by number."""

    @abstractmethod
    def likeliest(self, count: int, about: Array) -> Array:
        """The literal speaker's likeliest next tokens, given each referent's log probability."""

    @abstractmethod
    def log_say(self, tokens: Array, games: Array | slice = slice(None)) -> Array:
        """[option, referent spoken about, game]: that speaker's probability of each token."""

    @abstractmethod
    def log_meaning(self, tokens: Array) -> Array:
        """[option, referent, game]: how well the prefix fits, once it has each token."""

    @abstractmethod
    def advanced(self, games: Array, tokens: Array) -> Self:
        """These games' prefixes, each one token longer."""


class Reading(ABC):
    """A language at work on one corpus."""

    numbering: Numbering
    beam = 32

    @abstractmethod
    def start(self, scenes: Scenes, about: slice) -> Prefixes:
        """Empty prefixes. The literal speaker will be asked only `about` these referents."""


class Language(ABC):
    """A literal speaker, and a meaning for each prefix."""

    objects_at_once = 1
    decoding, speaking_alpha = "closest", 4.0  # by default
    # Texts about any object in the scene keep the usual frame, such as "the man with", in view.
    general_samples = 40

    @abstractmethod
    def split(self, text: str, place: str) -> Tokens: ...

    @abstractmethod
    def join(self, tokens: Sequence[str]) -> str: ...

    def check(self, attributes: Iterable[str], person: str = "") -> None:
        """Refuse what it would otherwise ignore."""
        if person:
            raise PipelineError("only a TextModel adapts to a person; leave `person` out")

    @abstractmethod
    def read(self, trials: Corpus, heard: Iterable[str] = ()) -> Reading:
        """Prepare for these trials' objects, and to hear these tokens."""
