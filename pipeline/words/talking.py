"""Listen to the texts of a corpus, or describe its targets, a batch of trials at a time."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pipeline.rsa.agents import EVERY_REFERENT, FIRST_REFERENT
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.trials.corpus import Corpus
from pipeline.words import reasoning
from pipeline.words.language import Language, Reading, Scenes
from pipeline.words.reasoning import Said
from pipeline.words.search import Text, sample, search
from pipeline.words.tokens import Tokens

LISTENERS = ("literal", "global", "incremental")
ADAPTIVE = "global-adaptive"
SPEAKERS = (*LISTENERS, ADAPTIVE)
DECODINGS = ("closest", "probable")
LISTENING_ALPHA = 1.0  # by default
SAMPLES = 160
END_LABEL = "(end)"
NEARLY_TIED = 1e-4  # like objects get like beliefs only as far as the networks' rounding goes
TOKENS_AT_ONCE = 30_000  # a long text keeps a belief for each token, so it shares a batch with few


class Beliefs(NamedTuple):
    """One trial's. A listener has [position, object]: before the first token, after each, and at
    the end. The global listener has only the last.
    """

    tokens: Tokens
    by_listener: dict[str, Array]


def labels(language: Language, said: Tokens) -> list[str]:
    """What each position after the first stands for."""
    return [*(language.join([token]) for token in said), *[END_LABEL] * bool(said)]


def picks_target(belief: Array) -> Any:
    """From [..., object]: 1 if the target is likeliest, and a share of that in a tie."""
    best = belief >= belief.max(-1, keepdims=True) * (1 - NEARLY_TIED)
    return best[..., 0] / best.sum(-1)


def listen(
    language: Language, trials: Corpus, texts: Sequence[str], listeners: Sequence[str], alpha: float
) -> list[Beliefs]:
    places = (f"{trials.name}, trial {name!r}, text" for name in trials.column("trial"))
    split = [language.split(text, place) for text, place in zip(texts, places)]
    reading, lengths = language.read(trials, chain(*split)), np.array([*map(len, split)])
    results = [Beliefs(tokens, {}) for tokens in split]
    for row, size in zip(np.flatnonzero(lengths == 0), trials.column("objects")[lengths == 0]):
        results[row].by_listener.update(dict.fromkeys(listeners, np.full((1, size), 1 / size)))
    pragmatic = set(listeners) != {"literal"}
    for rows in _batches(trials, language.objects_at_once, lengths):
        start = Said.nothing(reading, scenes := Scenes.of(trials.select(rows)), EVERY_REFERENT)
        numbers = [[reading.numbering(token) for token in split[row]] for row in rows]
        heard = reasoning.hear(start, numbers, alpha if pragmatic else None)
        found = heard._asdict()
        if "global" in listeners:
            usual = search(start, reasoning.OPTIONS, None)
            again = [
                [rival == (*text,) for rival in own] for own, text in zip(usual.texts, numbers)
            ]
            rivals = usual.options.without(np.array(again).T)
            found["global"] = reasoning.hear_globally(heard.whole, rivals, start.absent, alpha)
        for game, (row, size) in enumerate(zip(rows, scenes.present.sum(0))):
            own = {name: np.exp(found[name][: lengths[row] + 2, :size, game]) for name in listeners}
            results[row].by_listener.update(own)
    return results


def literal_beliefs(language: Language, trials: Corpus, texts: Sequence[str]) -> list[Array]:
    """The literal listener's belief in each trial's objects, once its text has ended."""
    return [
        own.by_listener["literal"][-1] for own in listen(language, trials, texts, ["literal"], 1)
    ]


def say(
    language: Language, trials: Corpus, speakers: Sequence[tuple[str, float]], decoding: str
) -> list[list[str]]:
    """[speaker][trial], for speakers that are each a name and an alpha."""
    reading, results = language.read(trials), [[""] * len(trials) for _ in speakers]
    for rows in _batches(trials, language.objects_at_once, np.ones(len(trials), int)):
        said = _say(reading, trials.select(rows), speakers, decoding, language.general_samples)
        for own, texts in zip(results, said):
            for row, text in zip(rows, texts):
                own[row] = language.join([reading.numbering.tokens[n] for n in text])
    return results


def _say(
    reading: Reading,
    trials: Corpus,
    speakers: Sequence[tuple[str, float]],
    decoding: str,
    general_samples: int,
) -> Iterator[list[Text]]:
    start = cache(
        lambda adaptive: Said.nothing(reading, Scenes.of(trials, adaptive), FIRST_REFERENT)
    )
    best = cache(lambda adaptive, alpha: search(start(adaptive), reading.beam, alpha))

    @cache
    def peoples(adaptive: bool) -> list[list[Text]]:
        anyone = Said.nothing(reading, Scenes.of(trials, adaptive), EVERY_REFERENT)
        drawn = sample(start(adaptive), SAMPLES), sample(anyone, general_samples)
        return [own + general for own, general in zip(*drawn)]

    @cache
    def distances(adaptive: bool, alpha: float | None) -> Array:
        return np.transpose([*map(_mean_distances, best(adaptive, alpha).texts, peoples(adaptive))])

    for name, alpha in speakers:
        kind, _, ending = name.partition("-")
        searcher = bool(ending), alpha if kind == "incremental" else None
        texts, value, options = best(*searcher)
        if kind == "global":  # it chooses among the literal speaker's best
            value = options.speaker(alpha, start(bool(ending)).absent, FIRST_REFERENT)[:, 0]
        if decoding == "closest":  # a text costs its expected edit distance, not its surprisal
            value = LOG.over(value, options.log_say[:, 0]) - distances(*searcher)
        yield [found[option] for found, option in zip(texts, value.argmax(0))]


def _mean_distances(texts: Sequence[Text], others: Sequence[Text]) -> Array:
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import cdist

    return cdist(texts, others, scorer=Indel.distance).mean(1)


def _batches(trials: Corpus, most_objects: int, lengths: Array) -> Iterator[Array]:
    """Trials of like size and length, but for those of no length."""
    for rows in trials.batches(2**62):
        size = max(1, most_objects // trials.column("objects")[rows].max())
        rows = rows[np.argsort(-lengths[rows], kind="stable")][: (lengths[rows] > 0).sum()]
        while len(rows):
            count = max(1, min(size, TOKENS_AT_ONCE // (lengths[rows[0]] + 1)))
            yield rows[:count]
            rows = rows[count:]
