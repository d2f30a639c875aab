"""Write a model's probability of each response in each trial (responses.csv)."""

from collections.abc import Sequence

from pipeline import cli, corpus_cli, model_cli

FILE = "responses.csv"


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("predict", __doc__, "--model fitted/mine.model.json --corpus new.csv")
    model_cli.add_model_options(parser)
    options = parser.parse_args(arguments)
    [model] = model_cli.load_models([options.model], options)
    with model_cli.start(options, [model], "predict", [], [FILE]) as job:
        table = model.predict(job.corpus)
        predicted = table["trial"].nunique()
        counts = {"read": len(job.corpus), "predicted": predicted}
        counts["left out, the model has no response"] = len(job.corpus) - predicted
        settings = {"model": model.name, "set": options.set}
        job.runs["predict"] = corpus_cli.Run(settings, counts, {}, {FILE: table})
        corpus_cli.print_findings([], counts)


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
