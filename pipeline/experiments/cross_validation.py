"""Fit each speaker on all folds but one, and let it describe that one unseen."""

from collections.abc import Collection, Mapping
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from pipeline.errors import PipelineError, users_code
from pipeline.limits import OverLimitError
from pipeline.parallel import dismiss_workers, may_leave_process, spread, worker_count
from pipeline.speakers.protocol import Ties
from pipeline.speakers.rational import FittedSpeaker
from pipeline.speakers.registry import Factory, is_built_in
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.spelling import Vocabulary, fill
from pipeline.trials.trial import Description, distinct

FEW_TRIALS, MANY_TRIALS = 5_000, 20_000


class HeldOut(NamedTuple):
    descriptions: list[Ties]
    log_probability: Array  # NaN where the speaker gives none
    adaptive: bool = False


def cross_validate(
    speakers: Mapping[str, Factory],
    trials: Corpus,
    folds: Array,
    jobs: int | None,
    training: Corpus | None = None,
) -> tuple[dict[str, HeldOut], dict[str, str]]:
    """Each speaker's held-out answers; and why any that is over one of its limits has none.

    Given `training` trials, speakers learn from those in place of the other folds.
    """
    found = {name: HeldOut([[]] * len(trials), np.full(len(trials), np.nan)) for name in speakers}
    missing: dict[str, str] = {}
    ours = [n for n, f in speakers.items() if is_built_in(f) or may_leave_process(f, jobs)]
    theirs = [name for name in speakers if name not in ours]
    batches = [
        (plan, workers)
        for names, workers in ((ours, jobs), (theirs, 1))
        for plan in _plans({name: speakers[name] for name in names}, folds, workers)
    ]
    for plan, workers in batches:
        tasks = ((name, speakers[name], trials, folds, some, training) for name, some in plan)
        long = sum(len(some) > 1 for _, some in plan) > 1 or len(trials) > MANY_TRIALS
        results = spread(_folds, tasks, len(plan), workers, "folds", long)
        for parts, (name, some) in zip(results, plan):
            for fold, part in zip(some, parts):
                if isinstance(part, str):
                    missing.setdefault(name, part)
                    continue
                rows = np.flatnonzero(folds == fold)
                for row, ties in zip(rows, part.descriptions):
                    found[name].descriptions[row] = ties
                found[name].log_probability[rows] = part.log_probability
                found[name] = found[name]._replace(adaptive=part.adaptive)
        if len(trials) > MANY_TRIALS and plan and workers != 1:
            dismiss_workers()
    return {name: answers for name, answers in found.items() if name not in missing}, missing


def _plans(
    speakers: Mapping[str, Factory], folds: Array, jobs: int | None
) -> list[list[tuple[str, list[int]]]]:
    """Batches of tasks, which are each a speaker and some folds.

    A fitted speaker's small folds stay in one process, since compiling its likelihood takes longer
    than fitting one. Large folds go in short batches, so that workers do not pile up memory.
    """
    names, numbers = list(speakers), np.unique(folds).tolist()
    fitted = [n for n in names if getattr(speakers[n], "func", None) is FittedSpeaker]
    if len(folds) > MANY_TRIALS:
        plans = []
        for group in filter(None, (fitted, [name for name in names if name not in fitted])):
            size = ceil(worker_count(jobs) / len(group))  # enough folds to keep all workers busy
            rounds = (numbers[start : start + size] for start in range(0, len(numbers), size))
            plans += [[(name, [fold]) for fold in own for name in group] for own in rounds]
        return plans
    together = fitted if len(folds) < FEW_TRIALS else []
    apart = [(name, [fold]) for fold in numbers for name in names if name not in together]
    return [[*((name, numbers) for name in together), *apart]]


def _folds(
    name: str,
    factory: Factory,
    trials: Corpus,
    folds: Array,
    tested: list[int],
    training: Corpus | None,
) -> list[HeldOut | str]:
    splits = (
        (training or trials.select(folds != f).described(), trials.select(folds == f))
        for f in tested
    )
    return [_one_fold(name, factory, *split) for split in splits]


def _one_fold(name: str, factory: Factory, training: Corpus, tested: Corpus) -> HeldOut | str:
    unseen = tested.without_descriptions()
    log_probability = np.full(len(tested), np.nan)
    with users_code(name):
        try:
            speaker: Any = factory()
            speaker.fit(training)
            descriptions = _checked(list(speaker.describe(unseen)), unseen)
            if hasattr(speaker, "log_probability"):
                said = [distinct(words) for words in tested.column("description")]
                log_probability[:] = np.reshape(speaker.log_probability(unseen, said), len(tested))
        except OverLimitError as error:
            return str(error)
    return HeldOut(descriptions, log_probability, bool(getattr(speaker, "adaptive", False)))


def _checked(answers: list[Any], trials: Corpus) -> list[Ties]:
    """Any form that the protocol allows, as tied tuples of the corpus's words."""
    if len(answers) != len(trials):
        raise PipelineError(f"describe gave {len(answers)} answers for {len(trials)} trials")
    vocabulary = Vocabulary(trials.attributes)
    parse, spell = cache(vocabulary.parse), cache(vocabulary.parse_item)
    spell_all = cache(lambda words: sum(map(spell, words), ()))
    shared: dict[tuple[Description, ...], Ties] = {}  # equal answers take memory once
    targets = cache(trials.targets)

    def one(answer: Any, index: int) -> Description:
        words = parse(answer) if isinstance(answer, str) else spell_all(tuple(answer))
        return words if all(":" in w for w in words) else fill(words, targets()[index])

    checked = []
    for index, answer in enumerate(answers):
        if not isinstance(answer, Collection) or isinstance(answer, Mapping):
            raise PipelineError(f"describe gave {answer!r}; give text or a list of words")
        single = isinstance(answer, str) or all(isinstance(word, str) for word in answer)
        ties = [one(tied, index) for tied in ([answer] if single else answer)]
        checked.append(shared.setdefault(tuple(ties), ties))
    return checked
