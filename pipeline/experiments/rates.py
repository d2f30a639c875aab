"""Observed and predicted rates of each response, by any columns of the trials."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.errors import choice
from pipeline.fitting.estimation import Estimation, Problem
from pipeline.models.formulas import formula_name
from pipeline.resampling import mean_with_interval, percentiles, speaker_numbers
from pipeline.rsa.arithmetic import Array
from pipeline.trials.corpus import Corpus

WHOLE_CORPUS = "all"


def groups_of(trials: Corpus, by: Sequence[str]) -> Array:
    """Each trial's values in these columns, as one label. An object's column gives the target's."""
    sizes = trials.column("objects")
    frame = trials.full_frame().iloc[np.cumsum(sizes) - sizes].rename(columns=formula_name)
    cells = frame[[choice(formula_name(name), frame, "column") for name in by]]
    rows = cells.astype(object).fillna("").astype(str).to_numpy().tolist()
    return np.array([", ".join(filter(None, row)) or WHOLE_CORPUS for row in rows], dtype=object)


def response_rates(
    problem: Problem, estimation: Estimation, groups: Array, seed: int
) -> pd.DataFrame:
    from scipy import sparse

    responses, trials = problem.responses, problem.trials
    label, labels = pd.factorize(responses.label, sort=True)
    group, groups = pd.factorize(groups, sort=True)
    to_label = sparse.csr_array((np.ones(len(label)), (np.arange(len(label)), label)))
    counts = sparse.csr_array(responses.observed @ to_label)  # [trial, label]
    made = counts.sum(1)
    cases = sparse.csr_array(
        (made, (group, responses.case_of_trial)), (len(groups), responses.case.max() + 1)
    )
    total = np.bincount(group, made)

    def predicted(point: Array) -> Array:
        by_case = sparse.csr_array((problem.probabilities(point), (responses.case, label)))
        return (cases @ by_case).toarray() / total[:, None]

    varying = np.array([*map(predicted, estimation.points)])
    centre = (
        varying.mean(0)
        if estimation.centre is estimation.points
        else predicted(estimation.centre[0])
    )
    ends = percentiles(varying) if len(varying) else np.full((2, *centre.shape), np.nan)
    people, parts = speaker_numbers(trials), []
    named = trials.people() != ""
    for index, name in enumerate(groups):
        rows = np.flatnonzero(group == index)
        shown = np.flatnonzero(((centre[index] > 0) | (counts[rows].sum(0) > 0)) & (labels != ""))
        own = counts[rows][:, shown].toarray()
        if named[rows].any():
            observed = mean_with_interval(own / made[rows, None], people[rows], seed, made[rows])
        else:
            observed = _wilson(own.sum(0) / total[index], total[index])
        rate = centre[index, shown]
        low, high = np.minimum(ends[0, index, shown], rate), np.maximum(ends[1, index, shown], rate)
        columns = {"group": name, "response": labels[shown], "responses": total[index]}
        columns |= dict(zip(("observed", "observed_low", "observed_high"), observed))
        parts.append(
            pd.DataFrame(columns).assign(predicted=rate, predicted_low=low, predicted_high=high)
        )
    return pd.concat(parts, ignore_index=True)


def _wilson(rate: Array, count: float) -> Array:
    """For responses of people who are not named, which count as independent."""
    centre, z = rate + 1.96**2 / (2 * count), 1.96
    half = z * np.sqrt(rate * (1 - rate) / count + z**2 / (4 * count**2))
    low, high = ((centre + sign * half) / (1 + z**2 / count) for sign in (-1, 1))
    return np.array([rate, np.minimum(low, rate), np.maximum(high, rate)])
