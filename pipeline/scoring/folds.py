"""Which trials are held out together."""

from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_path, refuse, some, unknown
from pipeline.errors import whole as whole_number
from pipeline.resampling import speaker_numbers
from pipeline.text import spelling_key
from pipeline.trials.corpus import Array, Corpus, as_corpus
from pipeline.trials.header import Headings
from pipeline.trials.sheet import Sheet, SheetSource, read_sheet
from pipeline.trials.spelling import spelled_like

SCHEMES = ("speaker", "scene", "trial")
FOLDS = 5
NOBODY_KNOWN = "no held-out speaker is in training, so nobody can be adapted to; try --folds trial"


def assign_folds(
    trials: Corpus, folds: SheetSource, seed: int, whole: Corpus, scored: Array | None = None
) -> Array:
    """A fold number per trial, from a scheme's name or a table of `trial` and `fold`.

    `whole` is the corpus that `trials` came from; a table may name any trial of it. The trials
    that are `scored` are by default those with a description.
    """
    scored = trials.lengths() > 0 if scored is None else scored
    if isinstance(folds, str) and folds.lower() in SCHEMES:
        numbers = _deal(
            trials, folds.lower(), scored, np.random.default_rng(whole_number(seed, "seed"))
        )
    elif isinstance(folds, str) and not (as_path(folds, "folds").exists() or Path(folds).suffix):
        raise unknown("kind of folds", folds, [*SCHEMES, "the path of a table"])
    else:
        numbers = _from_table(trials, read_sheet(folds, Headings(("trial", "fold"))), whole, scored)
    if len(np.unique(numbers[scored])) < 2:
        raise PipelineError(
            f"{trials.name}: these folds put every described trial together, so nothing is left "
            "to train on; use --folds trial, or a table with two folds or more"
        )
    return numbers


def held_apart(test: Corpus, training: Corpus) -> Corpus:
    """Trials to be scored, spelled as the training trials are. None may be among those."""
    test = spelled_like(as_corpus(test, "test"), training)
    if len(both := test.column("trial")[np.isin(test.digests(), training.digests())]):
        raise PipelineError(
            f"{test.name}: {len(both):,} trial(s) are in {training.name} too ({some(both, 5)}), so "
            "they would be scored after training on them; remove them from one, or use --folds"
        )
    return test


def knows_speakers(trials: Corpus, folds: Array, training: Corpus | None) -> bool:
    """Whether anybody who is held out also speaks in training: in `training`, or another fold."""
    if training is not None:
        return bool({*trials.column("speaker")} & {*training.column("speaker")} - {""})
    return pd.Series(folds).groupby(speaker_numbers(trials)).nunique().max() > 1


def match_trials(sheet: Sheet, trials: Corpus, whole: Corpus, problems: list[str]) -> Array:
    """Each row's position in `trials`, or -1. A trial that `whole` lacks is a problem."""
    known = {spelling_key(name) for name in whole.column("trial")}
    position = {spelling_key(name): index for index, name in enumerate(trials.column("trial"))}
    column = sheet.columns["trial"]
    keys = [spelling_key(name) for name in column.categories]
    strange = np.array([*(key not in known for key in keys), False])[column.codes]
    problems += sheet.blanks("trial")
    problems += [
        f"{sheet.place(row)}: unknown trial {column[row]!r}; remove it, or check --corpus"
        for row in np.flatnonzero(strange)[:1000]
    ]
    return np.array([*(position.get(key, -1) for key in keys), -1])[column.codes]


def _deal(trials: Corpus, scheme: str, scored: Array, rng: np.random.Generator) -> Array:
    """Give each shuffled group to the fold that has fewest trials of its domain, then in all."""
    if scheme == "scene" and (trials.column("scene") == "").any():
        raise PipelineError(f"{trials.name}: folds by scene need a `scene` for each trial; add it")
    if scheme == "speaker":
        groups = speaker_numbers(trials)
    else:
        groups = pd.factorize(trials.column(scheme), sort=True)[0]
    first = np.unique(groups, return_index=True)[1]
    domain = pd.factorize(trials.column("domain"), sort=True)[0][first]
    sizes, fold = np.bincount(groups, scored), np.empty(len(first), int)
    load = np.zeros((domain.max() + 1, FOLDS))
    for group in np.lexsort((rng.random(len(first)), domain, sizes == 0)):
        fold[group] = np.lexsort((load.sum(0), load[domain[group]]))[0]
        load[domain[group], fold[group]] += sizes[group] or 1e-9
    return fold[groups]


def _from_table(trials: Corpus, sheet: Sheet, whole: Corpus, scored: Array) -> Array:
    problems = sheet.blanks("fold")
    positions = match_trials(sheet, trials, whole, problems)
    labels = sheet.columns["fold"]
    numeric = np.array([*(label.isdigit() for label in labels.categories), True])[labels.codes]
    if numeric.mean() > 0.5:  # a stray "n/a" would become a fold of its own
        problems += [
            f"{sheet.place(row)}: the fold {labels[row]!r} is not a number like the others; mend it"
            for row in np.flatnonzero(~numeric)
        ]
    repeated = pd.Series(positions).duplicated().to_numpy() & (positions >= 0)
    problems += [
        f"{sheet.place(row)}: repeated trial {sheet.columns['trial'][row]!r}; keep one row"
        for row in np.flatnonzero(repeated)
    ]
    numbers = np.full(len(trials), -1)
    numbers[positions[positions >= 0]] = labels.codes[positions >= 0]
    if len(lacking := trials.column("trial")[(numbers < 0) & scored]):
        problems.insert(0, f"{sheet.name}: no fold for the trial {some(lacking)}; add a row each")
    refuse(problems)
    return numbers
