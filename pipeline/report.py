"""Make one self-contained HTML page, report.html, from a results folder."""

import json
from collections.abc import Sequence

from pipeline import cli, corpus_cli
from pipeline.experiments.explorer import EXPLORER_FILE, explore
from pipeline.experiments.two_word import Settings
from pipeline.reporting.folder import open_results
from pipeline.reporting.saving import REPORT, update_files


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("report", __doc__, "results")
    corpus_cli.add_results_argument(parser)
    results = open_results(parser.parse_args(arguments).folder)
    from pipeline.reporting.page import render_page

    with results.reading():
        views, all_trials = [], 0
        if results.has(EXPLORER_FILE):
            saved = json.loads((results.folder / EXPLORER_FILE).read_bytes())
            views = list(explore(saved, Settings(**results.runs["evaluate"]["settings"])))
            all_trials = saved["all_trials"]
        page = render_page(results, views, all_trials)
    kept = update_files(results, {REPORT: {"report.html": page}})
    print(f"Wrote {results.folder / 'report.html'}")
    corpus_cli.print_kept(kept)
    if results.corpus["tuna"] and views:
        print("It holds TUNA trials, which state no right to redistribute.")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
