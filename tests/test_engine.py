import random

import numpy as np
import pytest
from oracle import Oracle, floats, optima, random_game

from pipeline import Game
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN
from pipeline.rsa.shared_tree import SharedTree
from pipeline.rsa.tree import STOP, padded

WORDS = ["a", "ab", "b", "c", "d"]


@pytest.mark.parametrize("seed", range(60))
def test_games_that_share_a_tree_agree_with_the_oracle(seed):
    rng = random.Random(seed)
    first = random_game(rng, boolean=True) | {"prior": None}
    games = [first | {"referents": random_game(rng)["referents"]} for _ in range(4)]
    truth = np.zeros((len(WORDS), max(len(g["referents"]) for g in games), len(games)), dtype=bool)
    for g, game in enumerate(games):
        for r, words in enumerate(game["referents"].values()):
            truth[:, r, g] = [word in words for word in WORDS]
    words = padded([[*map(WORDS.index, u)] for u in first["utterances"]])
    for incremental, literal in (
        (False, Oracle.global_speaker),
        (True, Oracle.incremental_speaker),
    ):
        costs = [
            *(first["word_cost"].get(word, 0) for word in WORDS),
            first["stop_cost"] * incremental,
        ]
        tree = SharedTree(words, incremental)
        heard = tree.listener(truth, agents.EVERY_REFERENT)
        found = tree.speaker(heard, np.array(costs)[words], first["alpha"])
        for g, game in enumerate(games):
            expected = [literal(Oracle(**game), name) for name in game["referents"]]
            for r, row in enumerate(expected):
                assert found[:, r, g] == pytest.approx(floats(row), rel=1e-9, abs=1e-100)
            assert not found[:, len(expected) :, g].any()
            best = np.flatnonzero(agents.optimal(found[:, 0, g]))
            assert sorted(" ".join(first["utterances"][u]) for u in best) == optima(expected[0])


@pytest.mark.parametrize("speaker", ["global_speaker", "incremental_speaker"])
@pytest.mark.parametrize("alpha", [1, 10_000])
def test_long_graded_utterances_stay_finite(speaker, alpha):
    utterances, reliability = [["a"] * 2000, ["a"] * 2000 + ["b"]], {"a": 0.99, "b": 0.9}
    game = Game({"x": ["b"], "y": []}, utterances, 1, alpha=alpha, reliability=reliability)
    longer = np.exp(alpha * (np.log(0.9 / 0.5) - 1))
    expected = [1 / (1 + longer), longer / (1 + longer)]
    assert getattr(game, speaker)().loc["x"].tolist() == pytest.approx(expected)


def test_counts_do_not_overflow_their_integer_type():
    words = padded([(0, word) for word in range(1, 301)] + [(1,)])
    truth = np.ones((301, 300, 1), dtype=bool)
    tree = SharedTree(words, True)
    found = tree.speaker(tree.listener(truth, agents.EVERY_REFERENT), 0.0 * (words != STOP), 2)
    assert found[:, 7, 0] == pytest.approx([0.5 / 300] * 300 + [0.5])


def test_ties_are_relative_and_an_empty_row_has_no_optimum():
    probability = np.array([[1e-20, 0], [1e-20 * (1 - 1e-10), 0], [1e-20 * (1 - 1e-8), 0]])
    assert agents.optimal(probability).tolist() == [[True, False], [True, False], [False, False]]


@pytest.mark.parametrize("alpha", [0, 1, 2, 3.5])
@pytest.mark.parametrize("kind", [np.uint8, float])
def test_both_arithmetics_raise_to_a_power_and_keep_zero_at_zero(alpha, kind):
    weights, expected = np.array([0, 1, 3], kind), [0, 1, 3**alpha]
    assert PLAIN.power(weights, alpha) == pytest.approx(expected)
    assert LOG.numbers(LOG.power(LOG.lift(weights), alpha)) == pytest.approx(expected)
