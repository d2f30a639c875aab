"""One self-contained HTML page from a results folder."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.drawing.style import render
from pipeline.experiments.explorer import MOST_TRIALS
from pipeline.reporting import gallery
from pipeline.reporting.folder import Results
from pipeline.reporting.sections import sections
from pipeline.reporting.trial_views import Views


def render_page(results: Results) -> str:
    shown, data = [], Views(results).data()
    for section, tables in sections(results):
        for plate, figures in gallery.draw_apart(tables, results.is_synthetic(section.run)):
            pictures = [
                (figure.get_figwidth(), base64.b64encode(render(figure, "png")).decode())
                for figure in figures
            ]
            section.figures.append((plate.title, pictures))
        shown.append(section)
    environment = Environment(
        loader=PackageLoader(__package__, "page_parts"), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html").render(
        corpus=results.corpus,
        runs={name: run for name, run in results.runs.items() if run.get("settings")},
        sections=shown,
        explorer=data,
        trials_read=max(run.get("trials", {}).get("read", 0) for run in results.runs.values()),
        most_trials=MOST_TRIALS,
    )
