"""A language that is learned from trials with text: its prefix meaning and its literal speaker."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from pipeline.errors import PipelineError, choice, expect, number, whole
from pipeline.parallel import spread
from pipeline.trials.corpus import Corpus, as_corpus
from pipeline.words import network, tokens
from pipeline.words.grounding import Grounding, Stream
from pipeline.words.language import Language, styles_of
from pipeline.words.learned_prefixes import Learned, LearnedReading
from pipeline.words.network import Shapes
from pipeline.words.objects import ObjectTable
from pipeline.words.tokens import Tokens

MEANING_NETWORKS = 2
MANY_TOKENS = 20_000  # from here on, the networks are worth a worker each


class TextModel(Language):
    """Learns from typed descriptions how well a prefix fits an object, and what people say next.

    Args:
        unit: "words", or "characters". Scripts without spaces are read by characters either way.
        circular: {attribute: period} for quantities that come round, such as {"hue": 360}. By
            default, those named hue, angle, bearing, direction, heading or rotation.
        seed: the same seed gives the same model.
    """

    objects_at_once = 1024
    lexicon_weight = 0.5
    shuffled = 0.6  # see `training._scenes`; the rest teaches which objects tend to be targets

    def __init__(
        self, unit: str = "words", circular: Mapping[str, float] | None = None, seed: int = 0
    ) -> None:
        self.unit, self.seed = choice(unit, tokens.UNITS, "unit"), whole(seed, "seed")
        self.circular = circular and {
            name: number(period, f"the period of {name}", 1e-9)
            for name, period in expect(circular, Mapping, "circular", "{name: period}").items()
        }
        self.synthetic = False
        self.learned: Learned | None = None

    def fit(self, trials: Corpus, jobs: int | None = None) -> Self:
        """Learn from the corpus's trials that have text and a single target.

        Args:
            trials: descriptions, where they have any, tell which attributes a text leaves out.
            jobs: worker processes; by default, as many as pay.
        """
        from pipeline.words.training import Lessons, train

        trials = as_corpus(trials, "trials").typed().by_name().alone()
        stream, styles = Stream.of(trials, self.unit), styles_of(trials, adaptive=True)
        grounding = Grounding.learn(trials, stream, self.unit, self.circular)
        learned = Learned(grounding, sorted({"", *styles.ravel()}), [], {})
        lessons = Lessons(
            token=grounding.vocabulary.numbers(stream.tokens),
            pieces=grounding.vocabulary.piece_numbers(stream.tokens),
            lengths=stream.lengths,
            first=trials.column("first"),
            objects=trials.column("objects"),
            styles=learned.style_rows(styles),
            table=ObjectTable(grounding.objects, trials),
            naming=grounding.lexicon.naming().T,
            unsaid=np.vstack([grounding.unsaid(part, self.unit) for part in trials.parts()]),
            shuffled=self.shuffled,
        )
        shapes = self.shapes(learned)
        tasks = (
            (lessons, own, (self.seed, len(shapes), index)) for index, own in enumerate(shapes)
        )
        long = len(stream.tokens) > MANY_TOKENS
        found = list(
            spread(train, tasks, len(shapes), jobs or (None if long else 1), "networks", long)
        )
        speaker = found.pop(0) if "token_bias" in shapes[0] else {}
        self.learned = replace(learned, meanings=found, speaker=speaker)
        self.synthetic = trials.synthetic
        return self

    def shapes(self, learned: Learned) -> list[Shapes]:
        """Of the speaker network, and of each meaning network."""
        vocabulary = learned.grounding.vocabulary
        sizes = len(vocabulary.pieces), learned.grounding.objects.width()
        speaker = network.speaker_shapes(*sizes, len(vocabulary.tokens), len(learned.styles))
        return [speaker, *[network.meaning_shapes(*sizes)] * MEANING_NETWORKS]

    def split(self, text: str, place: str = "the text") -> Tokens:
        return tokens.split(text, self.unit, place)

    def join(self, said: Sequence[str]) -> str:
        return tokens.join(said, self.unit)

    def check(self, attributes: Iterable[str], person: str = "") -> None:
        objects, styles = self._fitted().grounding.objects, self._fitted().styles
        for name in attributes:
            choice(name, [*objects.categories, *objects.ranges], "attribute")
        if person:
            people = (style.partition(" ") for style in styles)
            choice(person, [name for kind, _, name in people if kind == "speaker"], "person")

    def read(self, trials: Corpus, heard: Iterable[str] = ()) -> LearnedReading:
        return LearnedReading(self._fitted(), self.lexicon_weight, trials, heard)

    def _fitted(self) -> Learned:
        if self.learned is None:
            raise PipelineError("this TextModel has not been fitted; call `fit` first")
        return self.learned


class Reader(TextModel):
    """Judges generated texts. It has one network of its own, and shares not even the lexicon."""

    lexicon_weight, shuffled = 0.0, 1.0

    def shapes(self, learned: Learned) -> list[Shapes]:
        return super().shapes(learned)[-1:]
