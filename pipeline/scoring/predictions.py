"""Descriptions from other systems: a table of model, trial and description."""

from functools import cache
from pathlib import Path

from pipeline.errors import PipelineError, refuse, some
from pipeline.scoring.folds import match_trials
from pipeline.trials.corpus import Corpus
from pipeline.trials.header import Headings
from pipeline.trials.sheet import SheetSource, read_sheet
from pipeline.trials.spelling import Vocabulary, fill
from pipeline.trials.trial import Description

Predictions = dict[str, list[list[Description]]]


def read_predictions(source: SheetSource, trials: Corpus, whole: Corpus) -> Predictions:
    """Each model's tied descriptions for each trial. Every described trial needs a row.

    A trial has one row per model, unless a `tie` column tells its rows apart.
    """
    sheet = read_sheet(source, Headings(("trial",), any_of=("description", "text")))
    if "description" not in sheet.columns:
        raise PipelineError(f"{sheet.name}: it has text but no description; add --task say")
    problems = sheet.blanks("model") if "model" in sheet.columns else []
    positions = match_trials(sheet, trials, whole, problems)
    defaults = {"model": Path(sheet.name).stem, "tie": "", "description": ""}
    columns = [
        sheet.texts(name) if name in sheet.columns else [default] * len(positions)
        for name, default in defaults.items()
    ]
    listed, parse = list(trials), cache(Vocabulary(whole.attributes).parse)
    found: Predictions = {model: [[] for _ in listed] for model in dict.fromkeys(columns[0])}
    seen: dict[tuple[str, int, str], int] = {}
    for row, (position, model, tie, text) in enumerate(zip(positions.tolist(), *columns)):
        if position < 0:
            continue
        trial, first = listed[position], seen.setdefault((model, position, tie), row)
        if first != row:
            problems.append(
                f"{sheet.place(row)}: repeated trial {trial.id!r} for {model}, as in row "
                f"{sheet.rows[first]}; keep one, or number tied descriptions in a `tie` column"
            )
        try:
            found[model][position].append(fill(parse(text), trial.target))
        except PipelineError as error:
            found[model][position].append(())
            problems.append(f"{sheet.place(row)}, description: {error}")
    for model, answers in found.items():
        if missing := [t.id for t, ties in zip(listed, answers) if t.description and not ties]:
            problems.insert(
                0,
                f"{sheet.name}: {model} is missing {len(missing):,} trial(s): {some(missing, 5)}; "
                "add a row for each, with an empty description where it said nothing",
            )
    refuse(problems)
    return found
