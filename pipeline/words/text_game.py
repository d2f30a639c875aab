"""One scene, in real words."""

from __future__ import annotations  # `inspect.signature` would look for the unimported `Figure`

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, choice, expect, number
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import Trial
from pipeline.words import talking
from pipeline.words.objects import as_entity
from pipeline.words.plugged import as_language
from pipeline.words.talking import DECODINGS, LISTENERS, LISTENING_ALPHA

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TextGame:
    """Listeners and speakers of typed text, in one scene.

    Args:
        referents: {name: {attribute: value}}.
        model: a fitted `TextModel`, or any `LanguageModel`.
        alpha: rationality; by default 1 to listen, and 4 to speak (1.5 for a `LanguageModel`).
    """

    def __init__(
        self, referents: Mapping[Any, Mapping[str, Any]], model: Any, alpha: float | None = None
    ):
        given = expect(referents, Mapping, "referents", "{name: {attribute: value}}")
        if not given:
            raise PipelineError("a game needs a referent")
        limits.check(len(given), limits.OBJECTS_PER_TRIAL, "referents", "keep fewer")
        self.referents = {name: as_entity(referent) for name, referent in given.items()}
        self.alpha = alpha if alpha is None else number(alpha, "alpha", 0)
        self._language = as_language(model)
        self._language.check(name for referent in self.referents.values() for name in referent)

    def listener(self, text: str, kind: str = "literal") -> pd.Series:
        """The belief in each referent after the whole `text`.

        `kind` is "literal", or "global" or "incremental" for the listener of that speaker.
        """
        belief = self._heard(text, choice(kind, LISTENERS, "listener")).by_listener[kind][-1]
        return pd.Series(belief, self._names(), name=text)

    def beliefs(self, text: str, kind: str = "literal") -> pd.DataFrame:
        """A row before the first word of `text`, after each word, and once it is known to end.

        `kind` is "literal" or "incremental".
        """
        heard = self._heard(text, choice(kind, ("literal", "incremental"), "word-by-word listener"))
        words = pd.Index(["", *talking.labels(self._language, heard.tokens)], name="word")
        return pd.DataFrame(heard.by_listener[kind], words, self._names())

    def plot_beliefs(self, text: str, kind: str = "literal") -> Figure:
        """A picture of `beliefs`."""
        from pipeline.drawing.games import time_course_figure

        beliefs = self.beliefs(text, kind)
        return time_course_figure(beliefs, list(beliefs.index[1:]))

    def say(
        self, referent: Any, kind: str = "global", person: str = "", decoding: str | None = None
    ) -> str:
        """A description of one referent.

        Args:
            referent: its name.
            kind: of speaker: "literal", "global" or "incremental".
            person: a `speaker` of the training trials, in whose manner to speak.
            decoding: "closest" to what people would type, which is a `TextModel`'s default, or the
                most "probable".
        """
        name = choice(kind, LISTENERS, "speaker") + "-adaptive" * bool(person)
        self._language.check((), str(person))
        scene = self._scene(choice(referent, self.referents, "referent"), str(person))
        how = choice(decoding or self._language.decoding, DECODINGS, "decoding")
        alpha = self._language.speaking_alpha if self.alpha is None else self.alpha
        return talking.say(self._language, scene, [(name, alpha)], how)[0][0]

    def _heard(self, text: str, kind: str) -> talking.Beliefs:
        scene, texts = self._scene(next(iter(self.referents))), [expect(text, str, "text", "text")]
        alpha = LISTENING_ALPHA if self.alpha is None else self.alpha
        return talking.listen(self._language, scene, texts, [kind], alpha)[0]

    def _scene(self, first: Any, person: str = "") -> Corpus:
        others = tuple(referent for name, referent in self.referents.items() if name != first)
        return Corpus.from_trials(
            [Trial("this game", (self.referents[first],), others, speaker=person)]
        )

    def _names(self) -> pd.Index:
        return pd.Index(list(self.referents), name="referent")
