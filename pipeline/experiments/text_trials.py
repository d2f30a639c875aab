"""What the experiments on typed text share: held-out trials, and tables by domain."""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.parallel import MANY_TRIALS, spread, spread_afresh
from pipeline.resampling import mean_with_interval, speaker_numbers
from pipeline.scoring.folds import assign_folds, held_apart
from pipeline.scoring.standings import paired
from pipeline.trials.corpus import Array, Corpus, as_corpus
from pipeline.trials.sheet import SheetSource


class TextTrials(NamedTuple):
    whole: Corpus  # all that was read for scoring
    trials: Corpus  # those with text, by name
    folds: Array
    training: Corpus | None  # for all of them, in place of the other folds

    @classmethod
    def of(cls, corpus: Corpus, folds: SheetSource, seed: int, test: Corpus | None) -> TextTrials:
        whole = as_corpus(corpus) if test is None else held_apart(test, as_corpus(corpus))
        trials = whole.typed().by_name()
        if test is not None:
            return cls(whole, trials, np.zeros(len(trials), int), corpus.typed())
        return cls(
            whole,
            trials,
            assign_folds(trials, folds, seed, corpus, np.ones(len(trials), bool)),
            None,
        )

    def splits(self) -> list[tuple[Corpus, Array]]:
        """Training trials, and the positions of those that are held out from them."""
        return [
            (self.training or self.trials.select(self.folds != n), np.flatnonzero(self.folds == n))
            for n in np.unique(self.folds)
        ]

    def each_split(
        self, work: Callable[..., Any], jobs: int | None, *extra: Array
    ) -> Iterator[tuple[Array, Any]]:
        """`work(training, held out, jobs, *extra's own rows)`, with the positions of its trials."""
        splits = self.splits()
        inner = jobs if len(splits) == 1 else 1
        tasks = (
            (training, self.trials.select(rows).alone(), inner, *(own[rows] for own in extra))
            for training, rows in splits
        )
        results = list(
            spread_afresh(work, tasks, jobs, "folds")
            if len(self.trials) > MANY_TRIALS
            else spread(work, tasks, len(splits), jobs, "folds", long=True)
        )
        return zip((rows for _, rows in splits), results)

    def counts(self) -> dict[str, int]:
        singular = len(self.whole.singular())
        return {
            "read": len(self.whole),
            "scored": len(self.trials),
            "left out, plural": len(self.whole) - singular,
            "left out, no text": singular - len(self.trials),
            **({"in training": len(self.training)} if self.training else {}),
        }

    def as_in_file(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[self.whole.file_order(table["trial"])].reset_index(drop=True)


def standings(trials: Corpus, scores: Mapping[str, pd.DataFrame], seed: int) -> pd.DataFrame:
    """A row per domain and model, from each score's [trial, model], where NaN is no value."""
    tables = {}
    for domain, rows, part in trials.domains():
        first = next(iter(scores.values()))
        table = pd.DataFrame({"model": first.columns})
        table["trials"] = np.max([own.iloc[rows].count() for own in scores.values()], axis=0)
        for name, own in scores.items():
            ends = mean_with_interval(own.to_numpy(float)[rows], speaker_numbers(part), seed)
            table[name], table[f"{name}_low"], table[f"{name}_high"] = ends
        tables[domain] = table[table["trials"] > 0]
    return pd.concat(tables, names=["domain"]).reset_index("domain").reset_index(drop=True)


def pairs(trials: Corpus, scores: Mapping[str, pd.DataFrame], seed: int) -> pd.DataFrame:
    """Each model minus each earlier one, on the same trials."""
    tables = {
        (domain, name): paired(
            own.to_numpy(float)[rows],
            list(own),
            [(later, earlier) for earlier, later in combinations(range(own.shape[1]), 2)],
            speaker_numbers(part),
            seed,
        )
        for domain, rows, part in trials.domains()
        for name, own in scores.items()
    }
    levels = ["domain", "score"]
    return pd.concat(tables, names=levels).reset_index(levels).reset_index(drop=True)
