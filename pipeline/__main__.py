"""`python -m pipeline`, or `tuna-rsa`: list the commands, or run one."""

from collections.abc import Sequence
from importlib import import_module

from pipeline import cli
from pipeline.errors import unknown
from pipeline.version import __version__

COMMANDS = {
    "download": "fetch the TUNA corpus",
    "evaluate": "count the two-word optima of the global and incremental speakers",
    "figures": "draw a results folder's figures again",
    "reproduce": "set each number printed in the two papers beside the computed one",
    "solve": "print the tables of one game, and draw its tree",
    "benchmark": "score speakers, listeners or your own system against people",
    "annotate": "fill in descriptions from typed text",
    "fit": "fit a model to speakers' descriptions or listeners' choices",
    "predict": "give a fitted model's probabilities in new scenes",
    "simulate": "run an experiment's design on a model",
    "export": "write the trials as a trial table or as JSON Lines",
    "report": "make one HTML page from a results folder",
}


def dispatch(arguments: Sequence[str]) -> int | None:
    name = arguments[0] if arguments else "--help"
    if name == "--version":
        print(f"tuna-rsa {__version__}")
    elif name in ("-h", "--help"):
        print("usage: tuna-rsa COMMAND [options], or python -m pipeline.COMMAND [options]\n")
        print("\n".join(f"  {command:<11}{purpose}" for command, purpose in COMMANDS.items()))
        print("\nexample:\n  tuna-rsa evaluate --help")
    elif name in COMMANDS:
        return import_module(f"pipeline.{name}").main(arguments[1:])
    else:
        raise unknown("command", name, COMMANDS)
    return None


def main() -> int:
    return cli.run(dispatch)


if __name__ == "__main__":
    raise SystemExit(main())
