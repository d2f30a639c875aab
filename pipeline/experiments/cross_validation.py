"""Fit each speaker on all folds but one, and let it describe that one unseen."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, users_code
from pipeline.fitting.one_thread import use_one_thread
from pipeline.limits import OverLimitError
from pipeline.parallel import FEW_TRIALS, MANY_TRIALS, may_leave_process, spread, spread_afresh
from pipeline.speakers.protocol import Ties
from pipeline.speakers.rational import FittedSpeaker
from pipeline.speakers.registry import Factory, is_built_in
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.spelling import Vocabulary, fill
from pipeline.trials.trial import Description, distinct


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
    for names, workers in ((ours, jobs), (theirs, 1)):
        own = {name: speakers[name] for name in names}
        for name, fold, part in _each_fold(own, trials, folds, workers, training):
            if isinstance(part, str):
                missing.setdefault(name, part)
                continue
            rows = np.flatnonzero(folds == fold)
            for row, ties in zip(rows, part.descriptions):
                found[name].descriptions[row] = ties
            found[name].log_probability[rows] = part.log_probability
            found[name] = found[name]._replace(adaptive=part.adaptive)
    return {name: answers for name, answers in found.items() if name not in missing}, missing


def held_out_likelihood(
    fit: Callable[[Corpus], Any], trials: Corpus, folds: Array, jobs: int | None
) -> pd.Series:
    """By trial, its log-probability under what `fit` makes of the other folds, if there are any."""
    if len(numbers := np.unique(folds)) < 2:
        return pd.Series(np.nan, trials.column("trial"))
    tasks = ((fit, trials.select(folds != n), trials.select(folds == n)) for n in numbers)
    found = spread(_likelihood, tasks, len(numbers), jobs, "folds", prepare=use_one_thread)
    return pd.concat(found)


def _likelihood(fit: Callable[[Corpus], Any], training: Corpus, tested: Corpus) -> pd.Series:
    return fit(training).log_probability(tested)


def _each_fold(
    speakers: Mapping[str, Factory],
    trials: Corpus,
    folds: Array,
    jobs: int | None,
    training: Corpus | None,
) -> Iterator[tuple[str, int, HeldOut | str]]:
    """A task is a speaker and some folds. A fitted speaker's small folds stay in one task, and so
    share its compiled likelihood.
    """
    numbers, work = np.unique(folds).tolist(), partial(_folds, trials, folds, training)
    fitted = [n for n, made in speakers.items() if getattr(made, "func", None) is FittedSpeaker]
    if len(trials) > MANY_TRIALS:  # only the fitted speakers' workers need hold JAX
        for group in filter(None, (fitted, [name for name in speakers if name not in fitted])):
            tasks = [(name, speakers[name], [fold]) for fold in numbers for name in group]
            yield from chain.from_iterable(spread_afresh(work, tasks, jobs, "folds", len(group)))
        return
    together = fitted if len(trials) < FEW_TRIALS else []
    tasks = [(name, speakers[name], numbers) for name in together]
    tasks += [(n, made, [f]) for f in numbers for n, made in speakers.items() if n not in together]
    long = len(together) > 1 and len(numbers) > 1
    yield from chain.from_iterable(spread(work, tasks, len(tasks), jobs, "folds", long))


def _folds(
    trials: Corpus,
    folds: Array,
    training: Corpus | None,
    name: str,
    factory: Factory,
    tested: list[int],
) -> list[tuple[str, int, HeldOut | str]]:
    found = []
    for fold in tested:
        seen = training or trials.select(folds != fold).described()
        found.append((name, fold, _one_fold(name, factory, seen, trials.select(folds == fold))))
    return found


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
