"""Draw a results folder's figures again from its tables."""

from collections.abc import Sequence

from pipeline import cli, corpus_cli
from pipeline.reporting.folder import open_results
from pipeline.reporting.saving import update_files


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("figures", __doc__, "results")
    corpus_cli.add_results_argument(parser)
    options = parser.parse_args(arguments)
    from pipeline.reporting.gallery import figure_files

    results = open_results(options.folder)
    with results.reading():
        files = {
            run: figure_files(results.tables(run), results.is_synthetic(run))
            for run in results.runs
        }
    kept = update_files(results, files)
    print(f"Drew {sum(map(len, files.values()))} figure files in {results.folder}")
    corpus_cli.print_kept(kept)


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
