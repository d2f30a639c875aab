"""Speakers of text, and other systems' texts, scored against what people typed."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_names, choice, number
from pipeline.experiments import text_trials
from pipeline.experiments.text_trials import TextTrials
from pipeline.scoring import texts as text_scores
from pipeline.scoring.folds import NOBODY_KNOWN, knows_speakers
from pipeline.scoring.scores import SCORES, Judge
from pipeline.scoring.standings import HUMANS, check_names
from pipeline.trials.columns import require_noun
from pipeline.trials.corpus import LABELLED_BY, MODEL, Array, Corpus
from pipeline.trials.sheet import SheetSource
from pipeline.trials.spelling import typed_form
from pipeline.words import talking, tokens
from pipeline.words.annotator import Annotator
from pipeline.words.clarity import matching_alpha
from pipeline.words.learned import Reader, TextModel
from pipeline.words.plugged import as_language
from pipeline.words.talking import ADAPTIVE, DECODINGS, SPEAKERS, picks_target

MOST_FREQUENT = "most-frequent"
ONLY_LEARNED_ADAPT = "a plugged-in language model does not know who speaks; leave this one out"
ATTRIBUTE_SCORES = {
    "dice": "dice",
    "uniqueness": "uniqueness",
    "over_specification": "over_specification_without_noun",
}
COMPARED = ("edit_distance", "identified", "dice", "uniqueness")


@dataclass(frozen=True)
class SayingResult:
    texts: pd.DataFrame
    text_pairs: pd.DataFrame
    said: pd.DataFrame
    """Every text and, where trials are annotated, its model-labelled description."""
    counts: dict[str, int]
    bleu_signature: str


def score_speakers(
    corpus: Corpus,
    model: Any = None,
    speakers: Sequence[str] | None = None,
    *,
    folds: SheetSource = "speaker",
    test: Corpus | None = None,
    predictions: SheetSource | None = None,
    alpha: float | None = None,
    decoding: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> SayingResult:
    """Describe each trial's target in words, and score that against the person's text.

    Args:
        corpus: the trials.
        model: a `TextModel`, whose settings are fitted afresh to each fold; or a `LanguageModel`.
        speakers: any of "literal", "global", "incremental" and "global-adaptive". By default all
            that apply, or none if `predictions` are given.
        folds: "speaker", "scene", "trial", or a table of `trial` and `fold`.
        test: trials to score in place of folds; all of `corpus` is then for training.
        predictions: a table of `model`, `trial` and `text` to score as well.
        alpha: the rationality of the global and incremental speakers. By default a `TextModel`'s is
            fitted to each domain's training trials, and a `LanguageModel`'s is 1.5.
        decoding: "closest" to what people would type, which is a `TextModel`'s default, or the
            most "probable".
        seed: for folds, intervals and the reader, and for the default model.
        jobs: worker processes; by default, as many as pay.
    """
    language = as_language(TextModel(seed=seed) if model is None else model)
    learns = isinstance(language, TextModel)
    alpha = alpha if alpha is None else number(alpha, "alpha", 0)
    decoding = choice(decoding or language.decoding, DECODINGS, "decoding")
    data = TextTrials.of(corpus, folds, seed, test)
    trials, noun = data.trials, require_noun(corpus)
    can_adapt = learns and knows_speakers(trials, data.folds, data.training)
    if speakers is None:
        speakers = [name for name in SPEAKERS if can_adapt or name != ADAPTIVE]
        speakers *= predictions is None
    names = [choice(name, SPEAKERS, "speaker") for name in as_names(speakers, "speakers")]
    if ADAPTIVE in names and not can_adapt:
        raise PipelineError(f"{ADAPTIVE}: {NOBODY_KNOWN if learns else ONLY_LEARNED_ADAPT}")
    given = {} if predictions is None else text_scores.read_texts(predictions, trials, data.whole)
    check_names([*names, *given, MOST_FREQUENT, HUMANS])
    if not learns:
        each = [(name, language.speaking_alpha if alpha is None else alpha) for name in names]
        spoken = talking.say(language, trials.without_descriptions(), each, decoding)
        given = {name: np.array(texts, object) for name, texts in zip(names, spoken)} | given

    settings = language if isinstance(language, TextModel) else TextModel(seed=seed)
    work = partial(_say_and_read, settings, names * learns, alpha, decoding, list(given))
    parts = data.each_split(work, jobs, *given.values())
    said = pd.concat([own.assign(row=rows[own["row"]]) for rows, own in parts], ignore_index=True)
    peoples = tokens.of_trials(trials, settings.unit)
    said["tokens"] = [tokens.split(text, settings.unit) for text in said["text"]]
    said["reference"] = [peoples[row] for row in said["row"]]
    said = said.assign(**_scores(said, trials, noun))

    order = list(dict.fromkeys([*names, *given, MOST_FREQUENT, HUMANS]))
    scores = {
        name: said.pivot(index="row", columns="model", values=name).reindex(range(len(trials)))[
            order
        ]
        for name in (
            "edit_distance",
            "accuracy",
            "identified",
            "belief",
            "length",
            *ATTRIBUTE_SCORES,
        )
        if name in said
    }
    table = text_trials.standings(trials, scores, seed)
    bleu, signature = _bleu(table, said, trials)
    table.insert(table.columns.get_loc("identified"), "bleu", bleu)
    alphas = said.groupby([trials.column("domain")[said["row"]], "model"])["alpha"].mean()
    table = table.join(alphas, on=["domain", "model"])
    shown = said[said["model"] != HUMANS].assign(
        trial=lambda own: trials.column("trial")[own["row"]]
    )
    if "description" in shown:  # a fold with no annotated trial to learn from has none
        shown["description"] = shown["description"].map(typed_form, na_action="ignore")
        shown[LABELLED_BY] = np.where(shown["description"].notna(), MODEL, "")
    return SayingResult(
        texts=table,
        text_pairs=text_trials.pairs(trials, {n: scores[n] for n in COMPARED if n in scores}, seed),
        said=data.as_in_file(
            shown.filter(
                ["model", "trial", "text", "alpha", "identified", "description", LABELLED_BY]
            )
        ),
        counts=data.counts(),
        bleu_signature=signature,
    )


def _say_and_read(
    model: TextModel,
    names: list[str],
    alpha: float | None,
    decoding: str,
    others: list[str],
    training: Corpus,
    tested: Corpus,
    jobs: int | None,
    *their_texts: Array,
) -> pd.DataFrame:
    """A row per model and trial: its text, and what a reader and an annotator make of it."""
    unseen, texts = tested.without_descriptions(), dict[str, Any](zip(others, their_texts))
    # It takes most memory while it learns, so it learns before the networks have taken theirs.
    annotator = Annotator(unit=model.unit).fit(training) if len(training.described()) else None
    alphas = np.full(len(tested), np.nan)
    if names:
        spoken, alphas = _say(
            copy(model).fit(training, jobs), training, unseen, names, alpha, decoding
        )
        texts |= dict(zip(names, spoken))
    texts |= {MOST_FREQUENT: _most_frequent(training, unseen, model), HUMANS: tested.column("text")}
    said = pd.DataFrame(texts, dtype=object).rename_axis("row").reset_index()
    said = said.melt("row", var_name="model", value_name="text").dropna().reset_index(drop=True)
    said["alpha"] = np.where(
        said["model"].isin({*names} - {"literal"}), alphas[said["row"]], np.nan
    )
    scenes = unseen.select(said["row"].to_numpy()).with_columns(text=said["text"].tolist())

    reader = Reader(model.unit, model.circular, model.seed).fit(training, 1)
    beliefs = talking.literal_beliefs(reader, scenes, scenes.column("text"))
    said["identified"], said["belief"] = [*map(picks_target, beliefs)], [own[0] for own in beliefs]
    if annotator:
        said["description"] = annotator.annotate(scenes)["description"].to_numpy()
    return said


def _say(
    fitted: TextModel,
    training: Corpus,
    unseen: Corpus,
    names: list[str],
    alpha: float | None,
    decoding: str,
) -> tuple[Array, Array]:
    """The texts [speaker, trial], and each trial's alpha."""
    texts, alphas = np.empty((len(names), len(unseen)), object), np.empty(len(unseen))
    known = {domain: part for domain, _, part in training.domains()}
    for domain, rows, part in unseen.domains():
        own = 1.0 if alpha is None else alpha
        if alpha is None and names != ["literal"]:
            own = matching_alpha(fitted, known.get(domain, training), decoding)
        texts[:, rows] = talking.say(fitted, part, [(name, own) for name in names], decoding)
        alphas[rows] = own
    return texts, alphas


def _most_frequent(training: Corpus, unseen: Corpus, model: TextModel) -> list[str]:
    """A floor: the commonest text of the domain, whatever the target."""
    seen = Counter(zip(training.column("domain"), tokens.of_trials(training, model.unit)))
    usual = dict(sorted(seen, key=lambda key: (seen[key], key)))  # the last of a domain stays
    return [model.join(usual.get(domain, ())) for domain in unseen.column("domain")]


def _scores(said: pd.DataFrame, trials: Corpus, noun: str | None) -> dict[str, Array]:
    distance = text_scores.edit_distances(said["tokens"], said["reference"])
    found = {
        "edit_distance": distance,
        "accuracy": 1.0 * (distance == 0),
        "length": said["tokens"].map(len).to_numpy(),
    }
    if "description" in said:
        values = np.full((len(said), len(SCORES)), np.nan)
        descriptions, places = said["description"].to_numpy(), said.groupby("row").indices
        for row, trial in enumerate(trials):
            judge = Judge(trial, noun)
            for place in places[row] if trial.description else ():
                if isinstance(descriptions[place], tuple):  # its fold had an annotator
                    values[place] = judge.score([descriptions[place]])
        found |= {name: values[:, SCORES.index(own)] for name, own in ATTRIBUTE_SCORES.items()}
    for name in found.keys() & {"edit_distance", "accuracy", "dice"}:
        found[name][said["model"] == HUMANS] = np.nan  # people agree with themselves
    return found


def _bleu(table: pd.DataFrame, said: pd.DataFrame, trials: Corpus) -> tuple[list[float], str]:
    values = []
    groups = said.groupby([trials.column("domain")[said["row"]], "model"])
    for domain, model in zip(table["domain"], table["model"]):
        own = groups.get_group((domain, model))
        value, signature = text_scores.bleu(own["tokens"], own["reference"])
        values.append(np.nan if model == HUMANS else value)
    return values, signature
