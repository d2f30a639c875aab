"""The trial table, with a row per object, to a `Corpus`."""

import re

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, refuse
from pipeline.text import fold
from pipeline.trials.corpus import LABELS, Array, Corpus, make_table
from pipeline.trials.sheet import Sheet, SheetSource, read_sheet
from pipeline.trials.spelling import MERGED_NOTE, Vocabulary, fill
from pipeline.trials.trial import NEGATION, Description, Trial

RESERVED = ("trial", "target", "description", *LABELS)
TARGET_MARKS = frozenset({"1", "yes", "y", "true", "t", "x", "target"})
DISTRACTOR_MARKS = frozenset({"0", "no", "n", "false", "f", "-", "distractor"})
_EXPONENT_ZERO = re.compile(r"(?<=\d)(\.0*)?e[+-]?0+$")  # numpy writes 1 as 1.000e+00


def read_table(source: SheetSource) -> Corpus:
    sheet = read_sheet(source, ("trial", "target"), limits.OBJECTS_PER_TRIAL)
    attributes = _attributes(sheet)
    refuse(sheet.blanks("trial"))
    trial = sheet.columns["trial"].codes
    names = sheet.columns["trial"].categories.to_numpy(dtype=object)
    sizes = np.bincount(trial)
    largest = f"{sheet.name}: objects in trial {names[sizes.argmax()]!r}"
    limits.check(sizes.max(), limits.OBJECTS_PER_TRIAL, largest, "give each trial its own name")

    problems: list[str] = []
    target = _targets(sheet, problems)
    order = np.lexsort((~target, trial))
    lead = order[np.cumsum(sizes) - sizes]  # each trial's target, or else its first row
    problems += [
        f"{sheet.place(lead[index])}: trial {names[index]!r} has no target; "
        "put 1 in the target column of one of its rows"
        for index in np.flatnonzero(~target[lead])
    ]
    labels = {label: _one_per_trial(sheet, label, problems) for label in LABELS}
    labels["domain"][labels["domain"] == ""] = Trial.domain
    typed = _one_per_trial(sheet, "description", problems)
    said = _descriptions(sheet, typed, lead, attributes, problems)
    refuse(problems)
    table = make_table(sizes, np.bincount(trial, target), trial=names, description=said, **labels)
    ordered = {name: column[order] for name, column in attributes.items()}
    return Corpus(table, ordered, notes={MERGED_NOTE: sheet.merged_spellings})


def _attributes(sheet: Sheet) -> dict[str, pd.Categorical]:
    names = sorted(name for name in sheet.columns if name not in RESERVED)
    limits.check(len(names), limits.ATTRIBUTES, f"{sheet.name}: attributes", "keep fewer columns")
    if not names:
        raise PipelineError(f"{sheet.name}: no attribute column; add one, such as colour or size")
    refuse(
        [
            f"{sheet.name}: the column {name!r} cannot be an attribute; "
            f"rename it without ':', '\"' or a leading '{NEGATION}'"
            for name in names
            if ":" in name or '"' in name or name.startswith(NEGATION)
        ]
    )
    return {name: sheet.columns[name] for name in names}


def _targets(sheet: Sheet, problems: list[str]) -> Array:
    column = sheet.columns["target"]
    marks = [_EXPONENT_ZERO.sub("", fold(mark)) for mark in column.categories]
    strange = [mark not in TARGET_MARKS | DISTRACTOR_MARKS for mark in marks]
    problems += [
        f"{sheet.place(index)}: target is {column[index]!r}; "
        "write 1, yes, TRUE or x for the target, and 0 or nothing for the others"
        for index in np.flatnonzero(np.array([*strange, False])[column.codes])[:1000]
    ]
    return np.array([*(mark in TARGET_MARKS for mark in marks), False])[column.codes]


def _one_per_trial(sheet: Sheet, name: str, problems: list[str]) -> Array:
    """A label of the whole trial, which may stand on any or all of its rows."""
    trial = sheet.columns["trial"]
    if name not in sheet.columns:
        return np.full(len(trial.categories), "", dtype=object)
    column = sheet.columns[name]
    if name == "description" and "NA" in column.categories and "na" not in sheet.columns:
        column = column.remove_categories("NA")  # R's empty cell, and here it names no attribute
    filled = np.flatnonzero(column.codes >= 0)[::-1]
    chosen = np.full(len(trial.categories), -1)
    chosen[trial.codes[filled]] = column.codes[filled]
    texts = np.array([*column.categories, ""], dtype=object)[chosen]
    clashes = filled[chosen[trial.codes[filled]] != column.codes[filled]][::-1]
    _, firsts = np.unique(trial.codes[clashes], return_index=True)
    problems += [
        f"{sheet.place(index)}: trial {trial[index]!r} has the {name} {column[index]!r} here but "
        f"{texts[trial.codes[index]]!r} above; give each trial its own name and one {name}"
        for index in clashes[firsts[:1000]]
    ]
    return texts


def _descriptions(
    sheet: Sheet,
    typed: Array,
    lead: Array,
    attributes: dict[str, pd.Categorical],
    problems: list[str],
) -> list[Description]:
    vocabulary = Vocabulary(attributes)
    values = {name: column.categories.tolist() for name, column in attributes.items()}
    codes = {name: column.codes[lead] for name, column in attributes.items()}
    parsed: dict[str, tuple[Description, list[str]]] = {}
    shared: dict[Description, Description] = {}
    said = []
    for index, text in enumerate(typed):
        try:
            if text not in parsed:
                words = vocabulary.parse(text)
                parsed[text] = words, [word for word in words if word in attributes]
            words, bare = parsed[text]
            if bare:
                target = {n: values[n][code] for n in bare if (code := codes[n][index]) >= 0}
                words = fill(words, target)
            said.append(shared.setdefault(words, words))
        except PipelineError as error:
            problems.append(f"{sheet.place(lead[index])}, description: {error}")
            if len(problems) > 1000:
                break
    return said
