"""A fit's games in arrays of standard sizes, since JAX compiles anew for each size."""

from collections.abc import Iterable

import numpy as np

from pipeline.rsa.arithmetic import Array, Runs
from pipeline.speakers.template_games import Failures, TemplateGames


def round_up(blocks: list[TemplateGames]) -> None:
    """Give all the blocks arrays of one size.

    A lone block gets a standard size, which its folds are likely to share. The cells that are
    added make a choice of their own, which no trial takes.
    """
    tables = [games.table for games in blocks if isinstance(games.table, Failures)]
    if len(tables) < len(blocks):
        return

    def size(lengths: Iterable[int], least: int) -> int:
        most = max(lengths, default=1)
        return most if len(blocks) > 1 else max(least, 1 << (most - 1).bit_length())

    lengths = [len(games.node) + 1 for games in blocks]
    cells = min(size(lengths, 2**14), 3 * size((-(-n // 3) for n in lengths), 2**10))  # half steps
    choices = size((len(games.rivals.starts) + 1 for games in blocks), 2**10)
    rows = size((len(games.evidence) for games in blocks), 2**9)
    nodes = size((len(games.added) for games in blocks), 2**8)
    failures, longest = (
        size((t.words.shape[n] for t in tables), least) for n, least in enumerate((2**8, 4))
    )
    for number, (games, (words,)) in enumerate(zip(blocks, tables)):
        run = np.append(games.rivals.run, np.uint32(len(games.rivals.starts)))
        starts = np.append(games.rivals.starts, len(games.node))
        blocks[number] = TemplateGames(
            Runs(_narrow(_grown(run, cells), choices), _grown(starts, choices)),
            _narrow(_grown(games.node, cells), nodes),
            _narrow(_grown(games.row, cells), rows),
            _grown(games.added, nodes),
            _narrow(_grown(games.evidence, rows), -failures - 2),
            Failures(
                _grown(np.pad(words, [(0, 0), (0, longest - words.shape[1])], "edge"), failures)
            ),
        )


def _narrow(positions: Array, furthest: int) -> Array:
    """These arrays are most of a large fit's memory, and JAX holds a copy of each."""
    return positions.astype(np.min_scalar_type(furthest))


def _grown(array: Array, length: int) -> Array:
    return array[np.minimum(np.arange(length), len(array) - 1)]
