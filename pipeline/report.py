"""Make one self-contained HTML page, report.html, from a results folder."""

from collections.abc import Sequence

from pipeline import cli, corpus_cli
from pipeline.reporting.folder import open_results
from pipeline.reporting.saving import REPORT, update_files


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("report", __doc__, "results")
    corpus_cli.add_results_argument(parser)
    results = open_results(parser.parse_args(arguments).folder)
    from pipeline.reporting.page import render_page

    with results.reading():
        page = render_page(results)
    kept = update_files(results, {REPORT: {"report.html": page}})
    print(f"Wrote {results.folder / 'report.html'}")
    corpus_cli.print_kept(kept)
    if results.corpus["tuna"]:
        print("It holds TUNA trials, which state no right to redistribute.")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
