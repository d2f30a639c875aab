"""How a text compares with a person's, as in the TUNA shared task; and other systems' texts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.errors import refuse, some
from pipeline.scoring.folds import match_trials
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.header import Headings
from pipeline.trials.sheet import Sheet, SheetSource, read_sheet
from pipeline.trials.table import yes_or_no
from pipeline.words.tokens import Tokens


def edit_distances(texts: Sequence[Tokens], peoples: Sequence[Tokens]) -> Array:
    """In tokens: 1 to insert or delete, and so 2 to substitute."""
    from rapidfuzz.distance import Indel

    return np.array([Indel.distance(ours, theirs) for ours, theirs in zip(texts, peoples)], float)


def bleu(texts: Sequence[Tokens], peoples: Sequence[Tokens]) -> tuple[float, str]:
    """BLEU-3 from 0 to 1, against each trial's one text; and sacrebleu's signature."""
    from sacrebleu.metrics import BLEU

    metric = BLEU(max_ngram_order=3, tokenize="none", force=True)
    score = metric.corpus_score([*map(" ".join, texts)], [[*map(" ".join, peoples)]]).score
    return score / 100, str(metric.get_signature())


def read_texts(source: SheetSource, trials: Corpus, whole: Corpus) -> dict[str, Array]:
    """Each model's text for each trial, or None throughout a domain that it does not attempt."""
    sheet = read_sheet(source, Headings(("trial", "text")))
    return _by_model(sheet, "text", sheet.texts("text"), Path(sheet.name).stem, trials, whole)


def read_correct(source: SheetSource, trials: Corpus, whole: Corpus) -> dict[str, Array]:
    """Whether other listeners were right: a column `correct`, or one `NAME_correct` for each."""
    sheet, found = read_sheet(source, Headings(("trial",))), dict[str, Array]()
    columns = [name for name in sheet.columns if name.lower().endswith("correct")]
    problems = [f"{sheet.name}: no column `correct`; add one, with 1 or 0"] * (not columns)
    for name in columns:
        right = yes_or_no(sheet, name, problems)
        refuse(problems + sheet.blanks(name))
        label = f"{Path(sheet.name).stem} {name[: -len('correct')]}".strip(" _-.")
        found |= _by_model(sheet, name, right, label, trials, whole)
    refuse(problems)
    return found


def _by_model(
    sheet: Sheet, column: str, answers: Array, label: str, trials: Corpus, whole: Corpus
) -> dict[str, Array]:
    named = "model" in sheet.columns and column in ("text", "correct")
    problems = sheet.blanks("model") if named else []
    models = sheet.texts("model") if named else np.full(len(answers), label, object)
    positions, found = match_trials(sheet, trials, whole, problems), {}
    repeated = pd.DataFrame({"model": models, "at": positions}).duplicated() & (positions >= 0)
    problems += [
        f"{sheet.place(row)}: repeated trial {sheet.columns['trial'][row]!r}; keep one row for it"
        for row in np.flatnonzero(repeated)[:1000]
    ]
    domains = trials.table["domain"]
    for model in dict.fromkeys(models):
        own = (models == model) & (positions >= 0)
        found[model] = np.full(len(trials), None, object)
        found[model][positions[own]] = answers[own]
        attempted = domains.isin(domains[positions[own]]).to_numpy() | ~own.any()
        if len(missing := trials.column("trial")[attempted & pd.isna(found[model])]):
            problems.append(
                f"{sheet.name}: {model} is missing {len(missing):,} trial(s): {some(missing, 5)}; "
                "add a row for each trial of the domains that it attempts"
            )
    refuse(problems)
    return found
