"""Print the tables of a game in a TOML file, and draw its word-by-word tree."""

import argparse
from collections.abc import Iterator, Sequence

import pandas as pd

from pipeline import cli
from pipeline.errors import PipelineError
from pipeline.games.ambiguity import AmbiguityGame
from pipeline.games.files import AnyGame, example_names, load_game
from pipeline.games.game import Game
from pipeline.games.word_by_word import SPEAKERS
from pipeline.reporting.atomic import replace_file


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = cli.make_parser("solve", __doc__, 'tall-cup --hear "tall pitcher" --tree tree.png')
    add = parser.add_argument
    add("game", help=f"a TOML file, or one of the examples: {', '.join(example_names())}")
    add("--hear", metavar="UTTERANCE", help="also print the belief after each of its words")
    add("--tree", type=cli.path, metavar="FILE", help="draw the tree as .png, .svg or .pdf")
    add("--referent", metavar="NAME", help="whose tree to draw (default: the first)")
    add("--least", type=float, default=0, metavar="P", help="draw no branch less probable")
    return parser.parse_args(arguments)


def tables(game: AnyGame) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(game, AmbiguityGame):
        yield "Literal listener", game.literal_listener()
        yield "Speaker", game.speaker()
        yield "Pragmatic listener", game.pragmatic_listener()
        return
    if isinstance(game, Game):
        yield "Literal listener", game.literal_listener()
        yield "Global speaker (GP)", game.global_speaker()
        yield "Incremental speaker (IP)", game.incremental_speaker()
        yield "Pragmatic listener", game.pragmatic_listener()
        if game.latent:
            yield "Its belief in each latent value", game.latent_listener()
    yield "Word speaker, first word", game.word_speaker()
    optima = {s: ["; ".join(game.optima(name, s)) for name in game.referents] for s in SPEAKERS}
    yield "Optimal utterances", pd.DataFrame(optima, game.referents)


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    game = load_game(options.game)
    shown = list(tables(game))
    if isinstance(game, AmbiguityGame):
        if options.hear or options.tree:
            raise PipelineError(f"{options.game}: its utterances have parses, not words to follow")
    else:
        if options.hear:
            shown.append(("Belief after each word", game.beliefs(options.hear)))
        if options.tree:
            from pipeline.drawing.style import render

            figure = game.plot_tree(options.referent or game.referents[0], options.least)
            replace_file(options.tree, render(figure, options.tree.suffix[1:].lower()))
    for title, table in shown:
        print(f"{title}\n{table.to_string(float_format='{:.3f}'.format, na_rep='-')}\n")
    if options.tree:
        print(f"Wrote {options.tree}")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
