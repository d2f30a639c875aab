import random

import numpy as np
import pytest
from oracle import Oracle, floats, optima, random_game

from pipeline.rsa import agents, listed
from pipeline.rsa.listed import Inventory, ListedSpeaker

WORDS = ["a", "ab", "b", "c", "d"]


def arrays(games):
    """Games that share their utterances, padded to the largest number of referents."""
    shape = (len(WORDS), max(len(game["referents"]) for game in games), len(games))
    meaning, prior = np.zeros(shape), np.ones(shape[1:])
    for g, game in enumerate(games):
        for r, name in enumerate(game["referents"]):
            meaning[:, r, g] = [Oracle(**game).meaning([word], name) for word in WORDS]
            prior[r, g] = game["prior"][name] if game["prior"] else 1
    return meaning if games[0]["reliability"] else meaning.astype(bool), prior


@pytest.mark.parametrize("seed", range(60))
def test_a_ragged_batch_agrees_with_the_oracle(seed, monkeypatch):
    monkeypatch.setattr(listed, "CHUNK_CELLS", 100)
    rng = random.Random(seed)
    first = random_game(rng)
    scenes = [random_game(rng) for _ in range(4)]
    games = [
        first | {"referents": s["referents"], "prior": s["prior"] if seed % 2 else None}
        for s in scenes
    ]
    meaning, prior = arrays(games)
    inventory = Inventory([tuple(map(WORDS.index, u)) for u in first["utterances"]])
    word_cost = np.array([first["word_cost"].get(word, 0) for word in WORDS])
    costs = inventory.step_costs(word_cost, first["stop_cost"])
    for build, literal in (
        (ListedSpeaker.global_, Oracle.global_speaker),
        (ListedSpeaker.incremental, Oracle.incremental_speaker),
    ):
        speaker = build(inventory, costs, first["alpha"])
        found = speaker.probabilities(meaning, prior if seed % 2 else None)
        utterance, in_game, _ = speaker.optima(meaning)
        for g, game in enumerate(games):
            expected = [literal(Oracle(**game), name) for name in game["referents"]]
            for r, row in enumerate(expected):
                assert found[:, r, g] == pytest.approx(floats(row), rel=1e-9, abs=1e-100)
            assert not found[:, len(expected) :, g].any()
            if not seed % 2:
                best = (" ".join(first["utterances"][u]) for u in utterance[in_game == g])
                assert sorted(best) == optima(expected[0])


@pytest.mark.parametrize("build", [ListedSpeaker.global_, ListedSpeaker.incremental])
@pytest.mark.parametrize("alpha", [1, 10_000])
def test_long_graded_utterances_stay_finite(build, alpha):
    inventory = Inventory([(0,) * 2000, (0,) * 2000 + (1,)])
    meaning = np.array([[0.01, 0.01], [0.9, 0.1]])[..., None]
    found = build(inventory, inventory.step_costs(1.0, 0), alpha).probabilities(meaning)
    longer = np.exp(alpha * (np.log(0.9 / 0.5) - 1))
    assert found[:, 0, 0] == pytest.approx([1 / (1 + longer), longer / (1 + longer)])


def test_counts_do_not_overflow_their_integer_type():
    inventory = Inventory([(0, word) for word in range(1, 301)] + [(1,)])
    truth = np.ones((301, 300, 1), dtype=bool)
    found = ListedSpeaker.incremental(inventory, inventory.step_costs(0, 0), 2).probabilities(truth)
    assert found[:, 7, 0] == pytest.approx([0.5 / 300] * 300 + [0.5])


def test_ties_are_relative_and_an_empty_row_has_no_optimum():
    probability = np.array([[1e-20, 0], [1e-20 * (1 - 1e-10), 0], [1e-20 * (1 - 1e-8), 0]])
    assert agents.optimal(probability).tolist() == [[True, False], [True, False], [False, False]]
