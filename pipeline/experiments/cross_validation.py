"""Fit each speaker on all folds but one, and let it describe that one unseen."""

import traceback
from collections.abc import Collection, Mapping
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pipeline.errors import PipelineError
from pipeline.limits import OverLimitError
from pipeline.parallel import may_leave_process, spread
from pipeline.speakers.protocol import Ties
from pipeline.speakers.registry import Factory, is_built_in
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.spelling import Vocabulary, fill
from pipeline.trials.trial import Description, distinct


class HeldOut(NamedTuple):
    descriptions: list[Ties]
    log_probability: Array  # NaN where the speaker gives none
    adaptive: bool = False


def cross_validate(
    speakers: Mapping[str, Factory], trials: Corpus, folds: Array, jobs: int | None
) -> tuple[dict[str, HeldOut], dict[str, str]]:
    """Each speaker's held-out answers; and why any that is over one of its limits has none."""
    found = {name: HeldOut([[]] * len(trials), np.full(len(trials), np.nan)) for name in speakers}
    missing: dict[str, str] = {}
    ours = [n for n, f in speakers.items() if is_built_in(f) or may_leave_process(f, jobs)]
    for names, workers in ((ours, jobs), ([name for name in speakers if name not in ours], 1)):
        plan = list(product(np.unique(folds), names))
        tasks = (
            (n, speakers[n], trials.select(folds != f).described(), trials.select(folds == f))
            for f, n in plan
        )
        for part, (fold, name) in zip(spread(_one_fold, tasks, len(plan), workers, "folds"), plan):
            if isinstance(part, str):
                missing.setdefault(name, part)
                continue
            rows = np.flatnonzero(folds == fold)
            for row, ties in zip(rows, part.descriptions):
                found[name].descriptions[row] = ties
            found[name].log_probability[rows] = part.log_probability
            found[name] = found[name]._replace(adaptive=part.adaptive)
    return {name: answers for name, answers in found.items() if name not in missing}, missing


def _one_fold(name: str, factory: Factory, training: Corpus, tested: Corpus) -> HeldOut | str:
    unseen = tested.without_descriptions()
    log_probability = np.full(len(tested), np.nan)
    try:
        speaker: Any = factory()
        speaker.fit(training)
        descriptions = _checked(list(speaker.describe(unseen)), unseen)
        if hasattr(speaker, "log_probability"):
            said = [distinct(words) for words in tested.column("description")]
            log_probability[:] = np.reshape(speaker.log_probability(unseen, said), len(tested))
    except OverLimitError as error:
        return str(error)
    except PipelineError as error:
        raise PipelineError(f"{name}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # a user's speaker may raise anything
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise PipelineError(
            f"{name}: {type(error).__name__} in {place.filename}, line {place.lineno}: {error}"
        ) from error
    return HeldOut(descriptions, log_probability, bool(getattr(speaker, "adaptive", False)))


def _checked(answers: list[Any], trials: Corpus) -> list[Ties]:
    """Any form that the protocol allows, as tied tuples of the corpus's words."""
    if len(answers) != len(trials):
        raise PipelineError(f"describe gave {len(answers)} answers for {len(trials)} trials")
    vocabulary = Vocabulary(trials.attributes)
    parse, spell = cache(vocabulary.parse), cache(vocabulary.parse_item)

    def one(answer: Any, index: int) -> Description:
        words = parse(answer) if isinstance(answer, str) else sum(map(spell, answer), ())
        return words if all(":" in w for w in words) else fill(words, trials[index].target)

    checked = []
    for index, answer in enumerate(answers):
        if not isinstance(answer, Collection) or isinstance(answer, Mapping):
            raise PipelineError(f"describe gave {answer!r}; give text or a list of words")
        single = isinstance(answer, str) or all(isinstance(word, str) for word in answer)
        checked.append([one(tied, index) for tied in ([answer] if single else answer)])
    return checked
