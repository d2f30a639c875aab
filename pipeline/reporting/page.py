"""One self-contained HTML page from a results folder."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.drawing.style import render
from pipeline.experiments import printed
from pipeline.reporting import gallery
from pipeline.reporting.findings import findings
from pipeline.reporting.folder import Results
from pipeline.reporting.leaderboard_table import footnotes, readable
from pipeline.trials.trial import make_word


def render_page(results: Results, views: Iterable[dict[str, Any]], all_trials: int) -> str:
    """`views` are the explorer's trials, out of `all_trials` that the experiment used."""
    tables = {name: table for run in results.runs for name, table in results.tables(run).items()}
    synthetic = results.corpus["synthetic"]
    shown = {}
    missing = results.runs.get("benchmark", {}).get("settings", {}).get("missing", {})
    settings = results.runs.get("evaluate", {}).get("settings", {})
    if results.corpus["tuna"] and printed.are_the_papers(settings):
        shown["paper"] = printed.beside_two_word_optima(tables["summary"]).round(3)
    if "leaderboard" in tables:
        shown["leaderboard"] = readable(tables["leaderboard"])
    if "parameters" in tables:
        estimates = tables["parameters"].drop(columns="data", errors="ignore").round(3)
        shown["parameters"] = estimates.astype(object).where(estimates.notna(), "")
    environment = Environment(
        loader=PackageLoader(__package__, "page_parts"), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html").render(
        corpus=results.corpus,
        runs={name: run for name, run in results.runs.items() if run.get("settings")},
        findings=list(findings(tables)),
        figures=[
            (plate.title, base64.b64encode(render(figure, "png")).decode())
            for plate, figure in gallery.draw(tables, synthetic)
        ],
        tables=shown,
        reason=printed.TWO_WORD_OPTIMA_REASON,
        notes=footnotes(tables["leaderboard"], synthetic, missing)
        if "leaderboard" in tables
        else [],
        explorer=_packed(views),
        all_trials=all_trials,
    )


def _packed(views: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Words as numbers, which keeps the page small."""
    number: dict[str, int] = defaultdict(count().__next__)

    def numbered(words: Iterable[str]) -> list[int]:
        return [number[word] for word in words]

    trials = [
        {
            "id": (trial := view["trial"]).id,
            "domain": trial.domain,
            "condition": trial.condition,
            "text": trial.text,
            "said": numbered(trial.description),
            "objects": [numbered(make_word(*pair) for pair in e.items()) for e in trial.entities],
            "trueUtterances": view["true_utterances"],
            "utterances": [(numbered(words), *rest) for words, *rest in view["utterances"]],
            "reach": [(numbered(words), value) for words, value in view["reach"].items()],
            "beliefs": [(numbered(words), rows) for words, rows in view["beliefs"]],
        }
        for view in views
    ]
    return {"words": list(number), "trials": sorted(trials, key=lambda trial: trial["id"])}
