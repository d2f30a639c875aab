"""Simple facts about how people describe, read off training trials."""

from collections import Counter, defaultdict

from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import distinct, name_of, split_word


def said_names(trials: Corpus) -> Counter[tuple[str, ...]]:
    """How often each sequence of attribute names was said."""
    sequences: Counter[tuple[str, ...]] = Counter()
    for words, count in Counter(trials.column("description")).items():
        sequences[distinct(map(name_of, words))] += count
    return sequences


def mentions(trials: Corpus) -> Counter[str]:
    """In how many descriptions each attribute occurs."""
    counts: Counter[str] = Counter()
    for names, count in said_names(trials).items():
        counts.update(dict.fromkeys(names, count))
    return counts


def usual_noun(trials: Corpus, noun: str | None) -> str | None:
    """The noun, if most descriptions have it."""
    return noun if noun is not None and 2 * mentions(trials)[noun] > len(trials) else None


def spoken_order(trials: Corpus) -> list[str]:
    """The mentioned attributes, by how early they tend to come. Ties are alphabetical."""
    lateness: dict[str, float] = defaultdict(float)
    for names, count in sorted(said_names(trials).items()):
        for place, name in enumerate(names):
            lateness[name] += count * (place + 0.5) / len(names)
    counts = mentions(trials)
    said = [name for name in trials.target_attributes() if counts[name]]
    return sorted(said, key=lambda name: (lateness[name] / counts[name], name))


def placeholders(trials: Corpus, rarest: int) -> list[str]:
    """Words such as `type:other` ("the one") that people often say in place of a true value."""
    counts = Counter(
        word
        for trial in trials
        for word in set(trial.description)
        if (value := split_word(word)[1]) in trials.placeholders
        and trial.target.get(name_of(word)) != value
    )
    return sorted(word for word, count in counts.items() if count >= rarest)
