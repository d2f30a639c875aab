"""Run an experiment's design on a model, and write a synthetic trial table (simulated.csv)."""

from collections.abc import Sequence

from pipeline import cli, corpus_cli, model_cli

FILE = "simulated.csv"


def main(arguments: Sequence[str]) -> None:
    example = "--model mine.toml --set alpha=5 --corpus design.csv --repeats 40"
    parser = cli.make_parser("simulate", __doc__, example)
    model_cli.add_model_options(parser)
    add = parser.add_argument
    add(
        "--repeats",
        type=cli.whole_number(1),
        default=1,
        metavar="N",
        help="run the design N times, with new people (default: 1)",
    )
    add("--seed", type=cli.whole_number(0), default=0, metavar="N", help="(default: 0)")
    options = parser.parse_args(arguments)
    [model] = model_cli.load_models([options.model], options)
    with model_cli.start(options, [model], "simulate", [], [FILE]) as job:
        table = model.simulate(job.corpus, options.repeats, options.seed)
        simulated = table["trial"].nunique()
        counts = {"read": len(job.corpus), "simulated": simulated}
        counts["left out, nothing heard or no single target"] = (
            len(job.corpus) - simulated // options.repeats
        )
        settings = {name: getattr(options, name) for name in ("set", "repeats", "seed")}
        job.runs["simulate"] = corpus_cli.Run(
            {"model": model.name, **settings}, counts, {}, {FILE: table}
        )
        corpus_cli.print_findings([], counts)


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
