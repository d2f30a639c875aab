"""Per-trial scores to tables of means and of paired differences, with intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, some
from pipeline.resampling import mean_with_interval
from pipeline.scoring.scores import SCORES
from pipeline.text import spelling_key
from pipeline.trials.corpus import Array

HUMANS, NO_WORDS = "humans", "no words"  # rows for reference, which are no rivals
LIKELIHOOD = "log_likelihood"
COMPARED = ("dice", "accuracy", "over_specification_without_noun")


@dataclass(frozen=True)
class Scored:
    models: list[str]
    adaptive: list[bool]
    scores: Array  # [trial, model, score]
    log_probability: Array  # [trial, model]; NaN for a model that has none
    speakers: Array
    seed: int

    def grouped(
        self, table: Callable[[Array], pd.DataFrame], groups: Mapping[Any, Array], names: list[str]
    ) -> pd.DataFrame:
        parts = {key: table(rows) for key, rows in sorted(groups.items())}
        return pd.concat(parts, names=names).reset_index(names).reset_index(drop=True)

    def standings(self, rows: Array) -> pd.DataFrame:
        """A row per model. Likelihoods are means over the trials that all models can produce."""
        likelihoods = likelihood_standings(
            self.log_probability[rows], self.speakers[rows], self.seed
        )
        values = self.scores[rows].reshape(len(rows), -1)
        ends = mean_with_interval(values, self.speakers[rows], self.seed)
        mean, low, high = ends.reshape(3, len(self.models), -1).transpose(0, 2, 1)
        table = {"model": self.models, "trials": len(rows), **dict(zip(SCORES, mean))}
        table["adaptive"] = self.adaptive
        for score, *interval in zip(SCORES, low, high):
            table[f"{score}_low"], table[f"{score}_high"] = interval
        return pd.DataFrame(table).join(likelihoods)

    def comparisons(self, rows: Array) -> pd.DataFrame:
        """Each pair of models on the same trials. Adaptive ones meet only each other and people."""
        pairs = [
            (a, b)
            for a, b in combinations(range(len(self.models)), 2)
            if self.adaptive[a] == self.adaptive[b] or self.models[b] == HUMANS
        ]
        measures = {score: self.scores[rows, :, SCORES.index(score)] for score in COMPARED}
        measures[LIKELIHOOD] = self.log_probability[rows]
        tables = [
            paired(values, self.models, pairs, self.speakers[rows], self.seed).assign(score=name)
            for name, values in measures.items()
        ]
        return pd.concat(tables)


def check_names(names: Sequence[str]) -> None:
    keys = [spelling_key(name) for name in names]
    if clashes := sorted({key for key in keys if keys.count(key) > 1}):
        raise PipelineError(f"two rows of the results would be {some(clashes)}; rename one")


def likelihood_standings(log_probability: Array, speakers: Array, seed: int) -> pd.DataFrame:
    """A row per column of `log_probability` [trial, model]."""
    has_one = ~np.isnan(log_probability).any(0)
    shared = np.isfinite(log_probability[:, has_one]).all(1, keepdims=True)
    values = np.where(shared & has_one, log_probability, np.nan)
    names = [LIKELIHOOD, f"{LIKELIHOOD}_low", f"{LIKELIHOOD}_high"]
    return pd.DataFrame(dict(zip(names, mean_with_interval(values, speakers, seed)))).assign(
        likelihood_trials=np.where(has_one, shared.sum(), np.nan),
        cannot_produce=np.where(has_one, np.isneginf(log_probability).sum(0), np.nan),
    )


def paired(
    values: Array, models: list[str], pairs: list[tuple[int, int]], speakers: Array, seed: int
) -> pd.DataFrame:
    """Model minus baseline, on the trials where both have a finite value."""
    finite = np.where(np.isfinite(values), values, np.nan)
    first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
    differences = finite[:, first] - finite[:, second]
    ends = mean_with_interval(differences, speakers, seed)
    names = np.array(models, dtype=object)
    table = {"model": names[first], "baseline": names[second]}
    table["trials"] = (~np.isnan(differences)).sum(0)
    return pd.DataFrame(table | dict(zip(("difference", "low", "high"), ends))).query("trials > 0")
