"""Which attributes people mention, how often and in what order, read off training trials."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import distinct, fits, name_of, split_word


def said_names(trials: Corpus) -> Counter[tuple[str, ...]]:
    """How often each sequence of attribute names was said."""
    sequences: Counter[tuple[str, ...]] = Counter()
    for words, count in Counter(trials.column("description")).items():
        sequences[distinct(map(name_of, words))] += count
    return sequences


def counts(trials: Corpus) -> Counter[str]:
    """In how many descriptions each attribute occurs."""
    times: Counter[str] = Counter()
    for names, count in said_names(trials).items():
        times.update(dict.fromkeys(names, count))
    return times


def usual_noun(trials: Corpus, noun: str | None) -> str | None:
    """The noun, if most descriptions have it."""
    return noun if noun is not None and 2 * counts(trials)[noun] > len(trials) else None


def spoken_order(trials: Corpus) -> list[str]:
    """The mentioned attributes, by how early they tend to come. Ties are alphabetical."""
    lateness: dict[str, float] = defaultdict(float)
    for names, count in sorted(said_names(trials).items()):
        for place, name in enumerate(names):
            lateness[name] += count * (place + 0.5) / len(names)
    times = counts(trials)
    said = [name for name in trials.target_attributes() if times[name]]
    return sorted(said, key=lambda name: (lateness[name] / times[name], name))


def placeholders(trials: Corpus, rarest: int) -> list[str]:
    """Words such as `type:other` ("the one") that people often say in place of a true value."""
    said = Counter(
        word
        for target, words in zip(trials.targets(), trials.column("description"))
        for word in set(words)
        if not trials.is_real(value := split_word(word)[1]) and target.get(name_of(word)) != value
    )
    return sorted(word for word, count in said.items() if count >= rarest)


def with_truth(trials: Corpus) -> Iterator[tuple[str, bool]]:
    """Each word of each description, and whether it is true of the target."""
    for target, words in zip(trials.targets(), trials.column("description")):
        for word in set(words):
            yield word, fits(word, target.get(name_of(word)), trials.placeholders)


def in_order(trials: Corpus, names: list[str]) -> Corpus:
    return trials.reworded(lambda said: sorted(said, key=lambda word: names.index(name_of(word))))


def truthful(trials: Corpus) -> Corpus:
    """The trials whose description, placeholders set aside, says only values of the target."""
    real = trials.is_real
    trials = trials.reworded(lambda said: [w for w in said if real(split_word(w)[1])]).described()
    return trials.select(
        np.array(
            [
                all(split_word(word)[1:] == (target.get(name_of(word)), False) for word in words)
                for target, words in zip(trials.targets(), trials.column("description"))
            ],
            dtype=bool,
        )
    )
