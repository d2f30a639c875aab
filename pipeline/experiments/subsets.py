"""Published selections of TUNA, by name."""

from dataclasses import replace

from pipeline.errors import unknown
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import DEFAULT_NOUN, LOCATION, make_word, name_of

VAN_DEEMTER = "van-deemter"
SUBSETS = (VAN_DEEMTER,)


def select_subset(corpus: Corpus, name: str) -> Corpus:
    """van Deemter et al. (2012): -LOC trials that mention no location, with the noun added."""
    if name not in SUBSETS:
        raise unknown("subset", name, SUBSETS)
    kept = []
    for trial in corpus.singular().described():
        names = set(map(name_of, trial.description))
        if trial.condition == "-LOC" and not names & LOCATION and DEFAULT_NOUN in trial.target:
            noun = make_word(DEFAULT_NOUN, trial.target[DEFAULT_NOUN])
            added = () if DEFAULT_NOUN in names else (noun,)
            kept.append(replace(trial, description=trial.description + added))
    subset = replace(Corpus.from_trials(kept), name=corpus.name)
    attributes = {k: column for k, column in subset.attributes.items() if k not in LOCATION}
    return replace(subset, attributes=attributes).require(f"trial of the subset {name}")
