"""How well people agree with each other: the reference for any speaker's scores."""

import numpy as np

from pipeline.resampling import at_most, speaker_numbers
from pipeline.scoring.scores import AGREEMENT, agreement_of_sizes
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import make_word, name_of

MOST_COMPARED = 500  # of one scene's descriptions; more would change the mean too little


def with_other_people(trials: Corpus) -> Array:
    """[trial, score]: the mean agreement with other people's descriptions of the same scene.

    Positions may differ from trial to trial, so a word that gives the target's value counts as its
    attribute. A trial with no scene, or no other speaker of it, has NaN.
    """
    sets = []
    for target, words in zip(trials.targets(), trials.column("description")):
        true = {make_word(*pair) for pair in target.items()}
        sets.append({name_of(word) if word in true else word for word in words})
    found, speakers = np.full((len(trials), len(AGREEMENT)), np.nan), speaker_numbers(trials)
    for (_, scene), rows in trials.table.groupby(["domain", "scene"]).indices.items():
        if scene and len(set(speakers[rows])) > 1:
            words = sorted(set().union(*(sets[row] for row in rows)))
            members = np.array([[word in sets[row] for word in words] for row in rows], np.float32)
            some = at_most(MOST_COMPARED, len(rows))
            sizes = members.sum(1, dtype=float)
            for part in np.array_split(np.arange(len(rows)), len(rows) // MOST_COMPARED + 1):
                shared = members[part] @ members[some].T
                other = speakers[rows[part], None] != speakers[rows[some]]
                scores = np.array(agreement_of_sizes(shared, sizes[part, None], sizes[some]))
                with np.errstate(invalid="ignore"):
                    found[rows[part]] = ((scores * other).sum(2) / other.sum(1)).T
    return found
