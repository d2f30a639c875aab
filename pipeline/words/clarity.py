"""How rational a speaker of text must be, to be as clear as the people whom it learned from."""

from collections.abc import Sequence

import numpy as np

from pipeline.resampling import at_most
from pipeline.trials.corpus import Corpus
from pipeline.words import talking
from pipeline.words.language import Language

ALPHAS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)
MOST_TRIALS = 80


def matching_alpha(language: Language, training: Corpus, decoding: str) -> float:
    """The least at which the global speaker's texts leave the literal listener as sure of the
    target as people's own do, on average over some training trials.
    """
    trials = training.select(at_most(MOST_TRIALS, len(training)))
    scenes = trials.without_descriptions()

    def clarity(texts: Sequence[str]) -> float:
        return float(np.mean([own[0] for own in talking.literal_beliefs(language, scenes, texts)]))

    peoples = clarity(trials.column("text"))
    said = talking.say(language, scenes, [("global", alpha) for alpha in ALPHAS], decoding)
    return next((a for a, texts in zip(ALPHAS, said) if clarity(texts) >= peoples), ALPHAS[-1])
