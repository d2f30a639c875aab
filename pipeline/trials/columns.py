"""What each column of a trial table is: an attribute, the noun, the speaker, or none of these.

Exports hold much that is no attribute. An image's name or a click would pass for a perfect
description, so a column counts only on evidence, and the reader asks where it has none.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, some, unknown
from pipeline.text import spelling_key
from pipeline.trials.corpus import KEPT_ASIDE, LABELS, LISTENING, Array, Corpus
from pipeline.trials.sheet import Sheet
from pipeline.trials.spelling import Vocabulary
from pipeline.trials.trial import DEFAULT_NOUN, TUNA_ATTRIBUTES, name_of

RESERVED = ("trial", "target", "description", "text", *KEPT_ASIDE, *LABELS, *LISTENING)
NO_NOUN = "none"
NOUNS = (DEFAULT_NOUN, "noun", "category", "kind", "object", "shape", "gender")
ADJECTIVES = {*map(str.lower, TUNA_ATTRIBUTES), "color", "material", "pattern"} - {DEFAULT_NOUN}
USUAL_ATTRIBUTES = ADJECTIVES | {DEFAULT_NOUN, "noun", "shape"}
MANY_DESCRIPTIONS = 30  # among fewer, an attribute may well go unmentioned
_SPEAKER = re.compile(r"(speaker|participant|subj(ect)?|worker|prolific|ppt?|p|s)?[ ._-]?(p?id)?")


class Objects(NamedTuple):
    """What is known of each row."""

    trial: Array
    is_target: Array
    lead: Array  # [trial]: the row of its first target


class Roles(NamedTuple):
    attributes: list[str]
    speaker: str
    set_aside: list[str]
    of_trial: list[str]


def assign_roles(
    sheet: Sheet,
    objects: Objects,
    mentioned: Collection[str],
    descriptions: int,
    declared: Sequence[str] | None,
    covariates: Collection[str],
) -> Roles:
    others = sorted(name for name in sheet.columns if name not in RESERVED)
    unsaid = [name for name in others if name not in mentioned]
    of_trial = [name for name in unsaid if _is_of_the_trial(sheet.columns[name], objects)]
    known = [name for name in unsaid if re.sub(r"\W", "_", name).lower() in covariates]
    if declared is None:
        aside = [name for name in of_trial if not _is_usual(name, sheet.columns[name])]
        if not descriptions:  # new scenes for a saved speaker, which may know any attribute
            aside = [name for name in aside if _SPEAKER.fullmatch(name.lower())]
        aside += known
        aside += [name for name in unsaid if _counts_rows(sheet.columns[name], objects)]
        doubtful = [
            name
            for name in unsaid
            if name not in aside and _is_doubtful(name, sheet.columns[name], objects, descriptions)
        ]
        if not descriptions and sheet.filled("text").any():
            doubtful = [
                n for n in unsaid if n not in aside and _marks_targets(sheet.columns[n], objects)
            ]
        if doubtful:
            raise PipelineError(
                f"{sheet.name}: no description mentions the column {some(map(repr, doubtful))}, so "
                f"it may be no attribute. Leave it out with --drop {_option(doubtful)}, or keep "
                f"it with --attributes {_option([n for n in others if n not in aside])}"
            )
    else:
        aside = _undeclared(sheet.name, others, declared, mentioned)
    speaker = _speaker(
        sheet, [name for name in of_trial if name in aside and name not in known], descriptions
    )
    attributes = [name for name in others if name not in aside]
    return Roles(
        attributes,
        speaker,
        [name for name in others if name in aside and name != speaker],
        of_trial,
    )


def with_noun(corpus: Corpus, noun: str | None) -> Corpus:
    """The corpus with the noun that its user names, if they name one."""
    if noun is None:
        return corpus
    return replace(
        corpus, noun=noun if noun == NO_NOUN else Vocabulary(corpus.attributes).name(noun)
    )


def find_noun(corpus: Corpus) -> tuple[str | None, list[str]]:
    """The attribute that is the noun; or, where that is in doubt, those that might be."""
    if corpus.noun is not None:
        return None if corpus.noun == NO_NOUN else corpus.noun, []
    said: Counter[str] = Counter()
    for words, count in Counter(corpus.column("description")).items():
        said.update(dict.fromkeys(map(name_of, words), count))
    for name in NOUNS[:2]:
        if name in corpus.attributes and (said[name] or not said):
            return name, []
    most = len(corpus.described()) / 2
    usual = [n for n in corpus.attributes if said[n] > most and n.lower() not in ADJECTIVES]
    nouns = [name for name in usual if name in NOUNS]
    if not usual:  # speakers often drop the noun, and a heading may still tell
        nouns = [name for name in NOUNS[:-1] if said[name]]
        usual = nouns
    return (nouns[0], []) if len(nouns) == 1 else (None, usual)


def require_noun(corpus: Corpus) -> str | None:
    noun, candidates = find_noun(corpus)
    if candidates:
        raise PipelineError(
            f"{corpus.name}: the column {some(map(repr, candidates))} may be the noun, and the "
            f"scores depend on that; give --noun {_option(candidates[:1])}, or --noun {NO_NOUN}"
        )
    return noun


def _is_of_the_trial(column: pd.Categorical, objects: Objects) -> bool:
    """The same on all of a trial's rows, or given on the target's alone, as a response time is."""
    codes = column.codes
    same = codes == codes[objects.lead][objects.trial]
    return bool(same.all() or (codes[~objects.is_target] < 0).all())


def _is_usual(name: str, column: pd.Categorical) -> bool:
    speakers_age = name == "age" and all(map(str.isdigit, column.categories))
    return name.lower() in USUAL_ATTRIBUTES and not speakers_age


def _counts_rows(column: pd.Categorical, objects: Objects) -> bool:
    if len(objects.lead) < 2 or not all(map(str.isdecimal, column.categories)):
        return False
    numbers = np.array([*map(float, column.categories), np.nan])[column.codes]
    return bool((np.diff(numbers) == 1).mean() > 0.99)


def _is_doubtful(name: str, column: pd.Categorical, objects: Objects, descriptions: int) -> bool:
    """Two signs of three: a strange name, a long silence, and giving the target away."""
    twins = np.bincount(objects.trial, column.codes == column.codes[objects.lead][objects.trial])
    alone = (twins == 1) & (np.bincount(objects.trial) > 1)
    signs = not _is_usual(name, column), descriptions >= MANY_DESCRIPTIONS, alone.mean() > 2 / 3
    return descriptions > 0 and sum(map(int, signs)) >= 2


def _marks_targets(column: pd.Categorical, objects: Objects) -> bool:
    """Most targets have one value that few distractors have, as in a column of clicks."""
    usual = (
        column.codes == np.bincount(column.codes[objects.is_target] + 1, minlength=1).argmax() - 1
    )
    enough = min(objects.is_target.sum(), (~objects.is_target).sum()) >= MANY_DESCRIPTIONS
    return enough and usual[objects.is_target].mean() - usual[~objects.is_target].mean() > 0.5


def _undeclared(
    table: str, others: list[str], declared: Sequence[str], mentioned: Collection[str]
) -> list[str]:
    spelled = {spelling_key(name): name for name in others}
    for name in declared:
        if spelling_key(name) not in spelled:
            raise PipelineError(f"{table}: {unknown('attribute column', name, others)}")
    kept = {spelled[spelling_key(name)] for name in declared}
    if lacking := sorted(set(mentioned) - kept):
        raise PipelineError(f"{table}: descriptions mention {some(lacking)}; add to --attributes")
    return [name for name in others if name not in kept]


def _speaker(sheet: Sheet, of_trial: list[str], descriptions: int) -> str:
    if sheet.filled("speaker", "listener").any():
        return "speaker"
    named = [name for name in of_trial if _SPEAKER.fullmatch(name.lower()) and name != "id"]
    if len(named) == 1:
        return named[0]
    grouping = [n for n in of_trial if 1 < len(sheet.columns[n].categories) <= descriptions / 2]
    if candidates := named or grouping:
        raise PipelineError(
            f"{sheet.name}: there is no speaker column, and intervals depend on who spoke. If "
            f"the column {some(map(repr, candidates))} says so, give --rename "
            f"{_option([candidates[0] + '=speaker'])}; if not, --drop {_option(candidates)}"
        )
    return "speaker"


def _option(names: Sequence[str]) -> str:
    joined = ",".join(names)
    return f'"{joined}"' if " " in joined else joined
