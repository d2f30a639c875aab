"""The trial table, with a row per object, to a `Corpus`."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, refuse
from pipeline.text import spelling_key
from pipeline.trials.columns import (
    RESERVED,
    USUAL_ATTRIBUTES,
    Objects,
    assign_roles,
)
from pipeline.trials.corpus import (
    KEPT_ASIDE,
    LABELS,
    LISTENING,
    MODEL_LABELLED_NOTE,
    Array,
    Corpus,
    make_table,
)
from pipeline.trials.header import Headings
from pipeline.trials.sheet import NOT_AVAILABLE, Sheet, SheetSource, read_sheet
from pipeline.trials.spelling import Vocabulary, fill
from pipeline.trials.trial import (
    NEGATION,
    TUNA_ATTRIBUTES,
    TUNA_PLACEHOLDERS,
    Description,
    Trial,
    make_word,
    name_of,
)

# With TRUE and FALSE as Excel translates them.
_TRUE = "true wahr vrai verdadero verdadeiro vero waar sant sann sand tosi prawda pravda igaz"
_FALSE = "false falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis"
TARGET_MARKS = frozenset(f"1 yes y t x target {_TRUE} doğru истина".split())
DISTRACTOR_MARKS = frozenset(f"0 no n f - distractor {_FALSE} yanliş yanlış ложь".split())
_ZERO_DECIMALS = re.compile(r"(?<=\d)([.,]0*)?(e[+-]?0+)?$")  # numpy writes 1 as 1.000e+00


def read_trial_table(
    source: SheetSource,
    attributes: Sequence[str] | None,
    rename: Mapping[str, str],
    drop: Sequence[str],
    covariates: Collection[str],
) -> Corpus:
    sheet = read_sheet(source, Headings(("trial",), rename, drop, ("target", "heard")))
    sheet, mentioned = _find_mentions(sheet, rename)
    sheet = _without_idle_rows(sheet, mentioned)
    refuse(sheet.blanks("trial"))
    trial, found = pd.factorize(sheet.columns["trial"])  # in the order of the file
    names, sizes = np.asarray(found, dtype=object), np.bincount(trial)
    largest = f"{sheet.name}: objects in trial {names[sizes.argmax()]!r}"
    mend = "give each trial its own name"
    limits.check(int(sizes.max()), limits.OBJECTS_PER_TRIAL, largest, mend)

    problems: list[str] = []
    target = yes_or_no(sheet, "target", problems)
    order = np.lexsort((~target, trial))
    lead = order[np.cumsum(sizes) - sizes]  # each trial's target, or else its first row
    labels = {
        n: _one_per_trial(sheet, trial, n, problems)
        for n in (*LABELS, *LISTENING, "text", "description")
    }
    problems += [
        f"{sheet.place(lead[index])}: trial {names[index]!r} has no target; "
        "put 1 in the target column of one of its rows"
        for index in np.flatnonzero(~target[lead] & (labels["heard"] == ""))
    ]
    labels["domain"][labels["domain"] == ""] = Trial.domain
    said = _descriptions(sheet, labels.pop("description"), lead, rename, problems)
    refuse(problems)

    described = sum(map(bool, said))
    roles = assign_roles(
        sheet, Objects(trial, target, lead), mentioned, described, attributes, covariates
    )
    _check_attributes(sheet.name, roles.attributes, needed=not roles.set_aside or not covariates)
    if roles.speaker != "speaker":
        labels["speaker"] = _one_per_trial(sheet, trial, roles.speaker, problems)
    is_tunas = "x-dimension" in roles.attributes and {*map(str.lower, roles.attributes)} <= {
        *map(str.lower, TUNA_ATTRIBUTES)
    }
    corpus = Corpus(
        make_table(sizes, np.bincount(trial, target), trial=names, description=said, **labels),
        {name: sheet.columns[name][order] for name in roles.attributes},
        notes=sheet.notes,
        set_aside={
            n: sheet.columns[n][lead[trial][order] if n in roles.of_trial else order]
            for n in (*roles.set_aside, *sheet.columns.keys() & {*KEPT_ASIDE})
        },
        placeholders=TUNA_PLACEHOLDERS if is_tunas else frozenset(),
    )
    labelled = {MODEL_LABELLED_NOTE: int(corpus.model_labelled().sum())}
    return replace(corpus, notes={**corpus.notes, **labelled})


def _other_columns(sheet: Sheet) -> dict[str, pd.Categorical]:
    return {name: column for name, column in sheet.columns.items() if name not in RESERVED}


def _find_mentions(sheet: Sheet, rename: Mapping[str, str]) -> tuple[Sheet, set[str]]:
    """The columns that descriptions mention. Where they mention its NA, that is a value."""
    if not (worded := [name for name in ("description", "heard") if name in sheet.columns]):
        return sheet, set()
    vocabulary, typed = Vocabulary(_other_columns(sheet), rename), sheet.columns[worded[0]]
    parsed: list[Description] = [()] * len(typed.categories)
    for index, text in enumerate(typed.categories):
        with suppress(PipelineError):  # reported later, with its row
            parsed[index] = vocabulary.parse(text)
    words = {word.removeprefix(NEGATION) for said in parsed for word in said}
    target = yes_or_no(sheet, "target", [])
    for name in sheet.not_available.keys() - RESERVED:
        bare = np.array([*(name in said for said in parsed), False])[typed.codes]
        named = make_word(name, NOT_AVAILABLE.lower()) in words
        named &= NOT_AVAILABLE.lower() not in map(str.lower, sheet.columns[name].categories)
        if named or (bare & target & sheet.not_available[name]).any():
            sheet = sheet.with_na_as_a_value(name)
    return sheet, set(map(name_of, words)) & sheet.columns.keys()


def _without_idle_rows(sheet: Sheet, mentioned: set[str]) -> Sheet:
    """Leave out rows such as instructions: neither they nor their trial show any object."""
    others = _other_columns(sheet)
    attributes = [name for name in others if name in mentioned or name.lower() in USUAL_ATTRIBUTES]
    shows = sheet.filled("target", "chosen", *(attributes or others))
    # A sentence in a cell that is merged across the table fills every column.
    marks = sheet.columns["target" if "target" in sheet.columns else "heard"]
    for row in np.flatnonzero(marks.isin([mark for mark in marks.categories if len(mark) > 10])):
        shows[row] = marks[row] != sheet.columns["trial"][row]
    trial = sheet.columns["trial"].codes
    kept = shows | np.isin(trial, trial[shows & (trial >= 0)])
    notes = {**sheet.notes, "rows passed over that belong to no trial": int((~kept).sum())}
    return replace(sheet.select(kept), notes=notes)


def _check_attributes(table: str, names: list[str], needed: bool) -> None:
    limits.check(len(names), limits.ATTRIBUTES, f"{table}: attributes", "--drop some")
    if needed and not names:
        raise PipelineError(f"{table}: no attribute column; add one, or name it in --attributes")
    refuse(
        [
            f"{table}: the column {name!r} cannot be an attribute; --drop it, or "
            f"--rename it without ':', '\"' or a leading '{NEGATION}'"
            for name in names
            if ":" in name or '"' in name or name.startswith(NEGATION)
        ]
    )


def yes_or_no(sheet: Sheet, name: str, problems: list[str]) -> Array:
    if name not in sheet.columns:
        return np.zeros(len(sheet.rows), dtype=bool)
    column = sheet.columns[name]
    marks = [
        _ZERO_DECIMALS.sub("", spelling_key(normalize("NFKC", mark))) for mark in column.categories
    ]
    strange = [mark not in TARGET_MARKS | DISTRACTOR_MARKS for mark in marks]
    problems += [
        f"{sheet.place(index)}: {name} is {column[index]!r}; "
        f"write 1, yes, TRUE or x for the {name} ones, and 0 or nothing for the others"
        for index in np.flatnonzero(np.array([*strange, False])[column.codes])[:1000]
    ]
    return np.array([*(mark in TARGET_MARKS for mark in marks), False])[column.codes]


def _one_per_trial(sheet: Sheet, trial: Array, name: str, problems: list[str]) -> Array:
    """A label of the whole trial, which may stand on any or all of its rows."""
    chosen = np.full(trial.max() + 1, -1)
    if name not in sheet.columns:
        return np.full(len(chosen), "", dtype=object)
    column = sheet.columns[name]
    filled = np.flatnonzero(column.codes >= 0)[::-1]
    chosen[trial[filled]] = column.codes[filled]
    texts = np.array([*column.categories, ""], dtype=object)[chosen]
    clashes = filled[chosen[trial[filled]] != column.codes[filled]][::-1]
    _, firsts = np.unique(trial[clashes], return_index=True)
    problems += [
        f"{sheet.place(index)}: trial {sheet.columns['trial'][index]!r} has the {name} "
        f"{column[index]!r} here but {texts[trial[index]]!r} above; "
        f"give each trial its own name and one {name}"
        for index in clashes[firsts[:1000]]
    ]
    return texts


def _descriptions(
    sheet: Sheet,
    typed: Array,
    lead: Array,
    rename: Mapping[str, str],
    problems: list[str],
) -> list[Description]:
    attributes = _other_columns(sheet)
    vocabulary = Vocabulary(attributes, rename)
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
