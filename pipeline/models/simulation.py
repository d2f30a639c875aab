"""A design's trials, with responses that are drawn from a model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, some, whole
from pipeline.models import utterances as said
from pipeline.models.formulas import formula_name
from pipeline.models.problem import ModelProblem
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import PLAIN
from pipeline.trials.corpus import LABELS, LISTENING, SYNTHETIC_PREFIX, Corpus
from pipeline.trials.spelling import typed_form
from pipeline.trials.trial import Trial, make_word, split_word

FIRST_COLUMNS = ("trial", *LABELS, *LISTENING, "target", "chosen", "description", "text")


def repeated(design: Corpus, repeats: int) -> Corpus:
    """Each time with new people, and named as synthetic."""
    repeats = whole(repeats, "repeats", 1)
    limits.check(
        repeats * len(design), limits.SIMULATED_TRIALS, "trials to simulate", "repeat less"
    )
    copies = design.select(np.tile(np.arange(len(design)), repeats))
    endings = np.array([f"-{n + 1}" * (repeats > 1) for n in range(repeats)], object)
    run = endings.repeat(len(design))
    names = [SYNTHETIC_PREFIX + n.removeprefix(SYNTHETIC_PREFIX) for n in copies.column("trial")]
    people = {
        who: np.where(copies.column(who) == "", "", copies.column(who) + run)
        for who in ("speaker", "listener")
    }
    return replace(copies, table=copies.table.assign(trial=np.array(names, object) + run, **people))


def with_responses(problem: ModelProblem, rng: np.random.Generator) -> pd.DataFrame:
    """A trial table. The model has no free parameter."""
    trials, frame, table = problem.trials, problem.trials.full_frame(), problem.predicted()
    trial, probability = table["trial"].to_numpy(), table["probability"].to_numpy()
    if (lost := np.bincount(trial, probability, len(trials)) < 0.5).any():
        raise PipelineError(
            f"{trials.name}: the model has no response in the trial "
            f"{some(trials.column('trial')[lost], 5)}; allow more utterances, or a lapse"
        )
    if problem.model.listens:
        shares = agents.normalise(probability.reshape(len(trials), -1), 1, PLAIN)
        counts = rng.multinomial(np.maximum(problem.chosen.sum(0).round(), 1).astype(int), shares)
        frame["chosen"] = pd.Series(counts.ravel(), table["object"]).drop(-1, errors="ignore")
    else:  # the largest of p over an exponential is a draw from p
        race = probability / rng.exponential(size=len(table))
        spoken = table["utterance"][pd.Series(race).groupby(trial).idxmax()].tolist()
        if all(map(said.is_structured, spoken)):
            names = {formula_name(name): name for name in frame}
            frame.loc[frame["target"], "description"] = [
                typed_form(tuple(make_word(names[n], v, no) for n, v, no in map(split_word, words)))
                for words in spoken
            ]
        else:
            frame.loc[frame["target"], "text"] = [*map(said.spoken, spoken)]
    frame["target"] = frame["target"].astype(int)
    blank = [name for name in frame if frame[name].isin(["", Trial.domain]).all()]
    blank += ["target"] * (not frame["target"].any())
    first = [name for name in FIRST_COLUMNS if name in frame]
    return frame[[*first, *frame.columns.drop(first)]].drop(columns=blank)
