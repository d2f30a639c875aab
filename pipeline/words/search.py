"""Texts from a speaker who cannot list them all: the best by beam search, or some at random."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.rsa.agents import FIRST_REFERENT
from pipeline.rsa.arithmetic import Array, Runs
from pipeline.words.language import END_NUMBER
from pipeline.words.reasoning import OPTIONS, Options, Said

SAMPLED_OPTIONS = 40  # fewer would make sampled texts shorter and duller than people's
LONGEST = 30  # tokens in a generated text

Text = tuple[int, ...]


class Found(NamedTuple):
    """Each game's best texts. Where there are too few, the rest are empty and impossible."""

    texts: list[list[Text]]  # [game][option]
    log_probability: Array  # [option, game], for the speaker who searched
    options: Options


def search(said: Said, width: int, alpha: float | None) -> Found:
    """Beam search for the literal speaker or, given an alpha, for the incremental one."""
    referents, games = said.absent.shape
    best, *arrays = (
        np.full(s, -np.inf) for s in ((width, games), (width, 1, games), (width, referents, games))
    )
    found = Found([[()] * width for _ in range(games)], best, Options(*arrays))
    game, tokens = np.arange(games), np.zeros((games, 0), int)
    score, literal, so_far = np.zeros(games), np.zeros(games), said.absent
    while len(game):
        following = _following(said, tokens, OPTIONS)
        log_say = steps = said.log_say(following)
        if alpha is not None:
            meaning = said.log_meaning(following)
            steps = Options(log_say, meaning).speaker(alpha, so_far, FIRST_REFERENT)
        scores, ends = score + steps[:, 0], following == END_NUMBER
        if tokens.size:  # a text has at least one token
            end = np.full((1, len(game)), END_NUMBER)
            whole = Options(literal + said.log_say(end), said.log_meaning(end))
            for beam, slot in _admit(best, game, np.where(ends, scores, -np.inf).max(0)):
                for kept, new in zip(found.options, whole):
                    kept[slot, :, game[beam]] = new[0, :, beam]
                for own, place, text in zip(game[beam], slot, tokens[beam].tolist()):
                    found.texts[own][place] = tuple(text)
        # No step raises a probability, so a prefix below the worst finished text is hopeless.
        option, beam = np.nonzero(~ends & (scores > best.min(0)[game]))
        order, rank = _ranked(game[beam], scores[option, beam])
        option, beam = option[order[rank < width]], beam[order[rank < width]]
        so_far = so_far if alpha is None else meaning[option, :, beam].T
        score, literal = scores[option, beam], literal[beam] + log_say[option, 0, beam]
        tokens = np.column_stack([tokens[beam], following[option, beam]])
        game, said = game[beam], said.advanced(beam, tokens[:, -1])
    return found


def sample(said: Said, count: int) -> list[list[Text]]:
    """Texts of the literal speaker for each game. All games share their random numbers."""
    games = said.absent.shape[1]
    luck = np.random.default_rng(0).random((LONGEST + 1, count))
    texts: list[list[Text]] = [[] for _ in range(games)]
    game, draw = np.divmod(np.arange(games * count), count)
    beam, tokens = game, np.zeros((len(game), 0), int)
    while len(game):
        following = np.sort(_following(said, tokens, SAMPLED_OPTIONS), axis=0)
        reach = np.cumsum(np.exp(said.log_say(following)[:, 0]), axis=0)[:, beam]
        chosen = following[(reach < luck[tokens.shape[1], draw] * reach[-1]).sum(0), beam]
        for own, text in zip(game[chosen == END_NUMBER], tokens[chosen == END_NUMBER].tolist()):
            texts[own].append(tuple(text))
        going = chosen != END_NUMBER
        # Draws that are alike so far share one prefix.
        pairs, beam = np.unique(np.array([beam, chosen])[:, going], axis=1, return_inverse=True)
        game, draw, tokens = game[going], draw[going], np.column_stack([tokens, chosen])[going]
        said = said.advanced(*pairs)
    return texts


def _following(said: Said, tokens: Array, count: int) -> Array:
    if tokens.shape[1] < LONGEST:
        return said.likeliest(count)
    return np.full((1, said.absent.shape[1]), END_NUMBER)


def _admit(best: Array, game: Array, scores: Array) -> Iterator[tuple[Array, Array]]:
    """Let finished texts replace each game's worst in `best`; yield them with their places."""
    order, rank = _ranked(game, scores)
    for turn in range(rank.max() + 1):
        beam = order[rank == turn]
        slot = best[:, game[beam]].argmin(0)
        gains = scores[beam] > best[slot, game[beam]]
        best[slot[gains], game[beam[gains]]] = scores[beam[gains]]
        yield beam[gains], slot[gains]


def _ranked(game: Array, scores: Array) -> tuple[Array, Array]:
    """Positions by game and then by falling score, and the rank of each in its game."""
    order = np.lexsort((-scores, game))
    run, starts = Runs.of(game[order])
    return order, np.arange(len(order)) - starts[run]
