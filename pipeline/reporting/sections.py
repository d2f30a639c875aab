"""A report's sections: for each run, its findings, tables and notes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from pipeline.experiments import printed
from pipeline.reporting import findings, glossary
from pipeline.reporting.findings import Tables
from pipeline.reporting.folder import Results
from pipeline.reporting.leaderboard_table import (
    ADAPTIVE_MARK,
    BEHIND,
    behind_the_best,
    footnotes,
    readable,
)
from pipeline.reporting.tables import rounded, with_interval, with_intervals
from pipeline.trials.corpus import MODEL_LABELLED_NOTE
from pipeline.trials.trial import Trial

MOST_ROWS = 1_000
TITLES = {
    "two_word_optima": "two-word optima",
    "two_word_share": "share of trials",
    "dice": "Dice",
    "bleu": "BLEU",
    "uniqueness": "unique",
    "over_specification": "over-spec.",
}


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[tuple[str, str]]]  # each cell's text, and what explains it
    domains: list[str]  # of each row
    folded: bool


@dataclass
class Section:
    run: str
    title: str
    about: str
    findings: list[str]
    tables: list[Table]
    notes: list[str] = field(default_factory=list)
    covers: str = ""
    figures: list[Any] = field(default_factory=list)

    @property
    def terms(self) -> dict[str, str]:
        columns = (column for table in self.tables for column in table.columns)
        return {name: glossary.SCORES[name] for name in columns if name in glossary.SCORES}


def sections(results: Results) -> Iterator[tuple[Section, Tables]]:
    """The paper's experiment leads on TUNA, and a fit on anything else."""
    makers: dict[str, Callable[[Tables, Results], Section]] = {
        "fit": _fit,
        "benchmark": _leaderboard,
        "listen": _listening,
        "say": _saying,
        "annotation": _annotation,
        "evaluate": _two_word,
        "sensitivity": _sensitivity,
    }
    order = [*["evaluate", "sensitivity", "benchmark"] * results.corpus["tuna"], *makers]
    for run in (name for name in dict.fromkeys(order) if name in results.runs):
        tables = glossary.with_full_names(results.tables(run))
        section = makers[run](tables, results)
        section.covers = _covered(results, run)
        yield section, tables


def _covered(results: Results, run: str) -> str:
    record, settings = results.runs[run], results.settings(run)
    sentences = [findings.covered(record.get("trials", {}))]
    if "test" in settings:
        kind = "the synthetic ones" if "test_synthetic" in settings else "those"
        sentences.append(f"The scored trials are {kind} of {settings['test']}.")
    if labelled := record.get("reader", {}).get(MODEL_LABELLED_NOTE):
        sentences.append(f"{labelled:,} of their descriptions are model-labelled.")
    return " ".join(sentences)


def _two_word(tables: Tables, results: Results) -> Section:
    summary, notes = tables["summary"], []
    if results.corpus["tuna"] and printed.are_the_papers(results.settings("evaluate")):
        summary = printed.beside_two_word_optima(summary)
        notes = [
            "The counts differ from those that Cohn-Gordon, Goodman and Potts print. "
            + printed.TWO_WORD_OPTIMA_REASON
        ]
    about = (
        "The global speaker (GP) chooses a whole utterance, and the incremental speaker (IP) one "
        "word at a time. Both choose among the descriptions that people used, and neither is "
        "fitted. An optimum is a most probable utterance. Whose are longer?"
    )
    shown = [_table("Optima", summary)] * bool(findings.has_two_word_question(tables))
    return Section("evaluate", "Best utterances", about, [*findings.two_word(tables)], shown, notes)


def _sensitivity(tables: Tables, results: Results) -> Section:
    about = "The comparison of best utterances, repeated over costs, rationality and word order."
    return Section("sensitivity", "Other settings", about, [], [])


def _leaderboard(tables: Tables, results: Results) -> Section:
    board, shown = tables["leaderboard"], readable(tables["leaderboard"])
    shown.insert(3, BEHIND, behind_the_best(board, tables["comparisons"], "dice"))
    missing = results.settings("benchmark").get("missing", {})
    return Section(
        "benchmark",
        "Leaderboard",
        "Each model chooses attributes for trials that it has not seen, and is compared with the "
        "person who described them.",
        [*findings.leaderboard(tables)],
        [_table("Speakers of attributes", shown, glossary.explain_speaker)],
        footnotes(board, results.is_synthetic("benchmark"), missing),
    )


def _fit(tables: Tables, results: Results) -> Section:
    shown, explain = [], glossary.explain_speaker
    if len(held_out := tables.get("held_out", ())) > 1:
        own = with_intervals(held_out, ["domain", "model", "log_likelihood"], 1)
        own[BEHIND] = behind_the_best(held_out, tables.get("held_out_pairs"), "log_likelihood")
        shown.append(
            _table(
                "Comparison", own.rename(columns={"log_likelihood": "held-out log-lik."}), explain
            )
        )
    if "parameters" in tables:
        own = tables["parameters"]
        estimates = list(map(with_interval, own["estimate"], own["low"], own["high"]))
        own = own.assign(estimate=estimates).drop(columns=["low", "high"])
        shown.append(_table("Parameters, with 95% intervals", own, folded=len(own) > 16))
    if "rates" in tables:
        own = tables["rates"].filter(["domain", "model", "group", "response"])
        own = own.join(with_intervals(tables["rates"], ["observed", "predicted"], 2))
        shown.append(_table("Observed and predicted responses", own, folded=True))
    if "predicted" in tables:
        keys = ["domain", "measure", "attributes", "trials", "observed"]
        own = tables["predicted"].pivot_table("predicted", keys, "model", sort=False).reset_index()
        shown.append(_table("Observed rates, and each model's prediction", own, folded=True))
    if "weights" in tables:
        shown.append(_table("Learned weights", tables["weights"], folded=True))
    about = (
        "Each model's numbers are fitted to people's responses. Its rates are on those same trials."
    )
    return Section("fit", "Fitted models", about, [*findings.fit(tables)], shown)


def _listening(tables: Tables, results: Results) -> Section:
    shown = with_intervals(tables["listeners"], ["domain", "model", "accuracy", "perplexity"], 1)
    shown.insert(
        3, BEHIND, behind_the_best(tables["listeners"], tables["listener_pairs"], "accuracy")
    )
    about = "Each listener reads a text that it has not seen, and picks one of the scene's objects."
    table = _table("Listeners", shown, glossary.LISTENERS.get)
    return Section("listen", "Understanding text", about, [*findings.listening(tables)], [table])


def _saying(tables: Tables, results: Results) -> Section:
    scores = ["edit_distance", "accuracy", "bleu", "identified", "dice", "uniqueness", "length"]
    shown = with_intervals(tables["texts"], ["domain", "model", *scores], 1)
    shown.insert(3, BEHIND, behind_the_best(tables["texts"], tables["text_pairs"], scores[0], True))
    about = "Each speaker types a description of a target, which is compared with the person's."
    notes = ["Dice and unique rest on model-labelled attributes."] * ("dice" in shown)
    table = _table("Speakers of text", shown, glossary.TEXT_SPEAKERS.get)
    return Section("say", "Producing text", about, [*findings.saying(tables)], [table], notes)


def _annotation(tables: Tables, results: Results) -> Section:
    scores = ["trials", "dice", "accuracy"]
    shown = [
        _table(title, with_intervals(tables[name], ["domain", by, *scores], 2), folded=True)
        for name, by, title in (
            ("annotation", "annotated", "By the number of annotated training trials"),
            ("confidence", "least_confidence", "By the annotator's confidence"),
        )
    ]
    about = "A model reads the attributes in a text, and is compared with the given description."
    return Section("annotation", "Annotating text", about, [*findings.annotation(tables)], shown)


def _table(
    title: str,
    frame: pd.DataFrame,
    explain: Callable[[str], str | None] = lambda name: "",
    folded: bool = False,
) -> Table:
    if len(frame) > MOST_ROWS:
        title += f": the first {MOST_ROWS:,} of {len(frame):,} rows"
    domains, frame = (
        list(frame["domain"][:MOST_ROWS]),
        frame[:MOST_ROWS].drop(columns="data", errors="ignore"),
    )
    frame = frame.drop(columns=["domain"] * ({*domains} == {Trial.domain}))
    cells: Mapping[str, list[str]] = {
        name: [rounded(value) if isinstance(value, float) else str(value) for value in column]
        for name, column in frame.items()
    }
    cells = {name: column for name, column in cells.items() if any(column)}
    rows = [
        [
            (text, explain(text.removesuffix(f" {ADAPTIVE_MARK}")) or "" if name == "model" else "")
            for name, text in zip(cells, row)
        ]
        for row in zip(*cells.values())
    ]
    return Table(title, [TITLES.get(n, n.replace("_", " ")) for n in cells], rows, domains, folded)
