import random
from itertools import permutations
from math import factorial

import numpy as np
import pandas as pd
import pytest
from oracle import grammar_utterances

from pipeline import Game, GrammarGame, PipelineError

pytestmark = pytest.mark.filterwarnings("ignore::pipeline.UndefinedWarning")


def twins(rng):
    """One random game, from its grammar and with that grammar's utterances listed."""
    attributes = rng.sample("abcd", rng.randint(1, 4))
    referents = {
        f"r{n}": {a: f"{a}{rng.randrange(2)}" for a in attributes if not n or rng.random() < 0.8}
        for n in range(rng.randint(1, 5))
    }
    words = sorted({value for entity in referents.values() for value in entity.values()})
    noun, any_order = rng.choice([None, *attributes]), rng.random() < 0.5
    settings = {
        "word_cost": rng.choice([0, 1, {w: rng.choice([0, 0.4, 1, -0.3]) for w in words}]),
        "stop_cost": rng.choice([0, 0, 1.5]),
        "alpha": rng.choice([0, 1, 1, 4, 10_000]),
        "reliability": rng.choice([None, {w: rng.choice([0.3, 0.8, 0.95, 1]) for w in words}]),
        "prior": rng.choice([None, {r: rng.choice([1, 3]) for r in referents}]),
    }
    listed = Game(
        {name: list(entity.values()) for name, entity in referents.items()},
        grammar_utterances(referents, attributes, any_order, noun),
        **settings,
    )
    return GrammarGame(referents, "any" if any_order else attributes, noun, **settings), listed


@pytest.mark.parametrize("seed", range(150))
def test_the_grammar_equals_its_listed_utterances(seed):
    rng = random.Random(seed)
    grammar, listed = twins(rng)
    said = rng.sample(listed.utterances, min(3, len(listed.utterances)))
    prefix = said[0].split()[: rng.randint(0, 3)]
    for method in ("word_speaker", "beliefs"):
        found, expected = getattr(grammar, method)(prefix), getattr(listed, method)(prefix)
        pd.testing.assert_frame_equal(found, expected, rtol=1e-8, atol=1e-100)
    for name in listed.referents:
        for speaker in ("global", "incremental"):
            best = listed.optima(name, speaker)
            assert grammar.optima(name, speaker) == best
            if best:
                assert grammar.best(name, speaker) in best
                for utterance in (best[0], *said):
                    expected = listed.probability(name, utterance, speaker)
                    found = grammar.probability(name, utterance, speaker)
                    assert found == pytest.approx(expected, rel=1e-8, abs=1e-100)
        if best:
            assert grammar.greedy(name) == listed.greedy(name)
            assert grammar.sample(name, 4, seed) == listed.sample(name, 4, seed)


@pytest.mark.parametrize("attributes", [5, 50, 100])
def test_orderings_are_counted_exactly_however_many_there_are(attributes):
    def orderings(n):
        return sum(factorial(n) // factorial(n - k) for k in range(n + 1))

    full = {f"a{n}": f"v{n}" for n in range(attributes)}
    game = GrammarGame({"full": full, "half": dict(list(full.items())[::2])}, "any", noun=None)
    belief = game.word_literal_listener("v0")
    expected = orderings((attributes + 1) // 2 - 1) / orderings(attributes - 1)
    assert belief["half"] / belief["full"] == pytest.approx(expected, rel=1e-10, abs=0)
    alone = GrammarGame({"full": full}, "any", noun=None)
    log_share = alone.log_probability("full", "v0", "global")
    assert log_share == pytest.approx(-np.log(float(orderings(attributes) - 1)), rel=1e-12)


def test_the_noun_goes_where_the_language_puts_it():
    scene = {"a": {"type": "dress", "colour": "red"}, "b": {"type": "dress", "colour": "blue"}}
    assert GrammarGame(scene).best("a") == "red dress"
    assert GrammarGame(scene, "noun-first").best("a") == "dress red"
    assert GrammarGame(scene, noun_required=False, word_cost=1).best("a", "global") == "red"
    assert GrammarGame(scene).probability("a", "dress red") == 0
    with pytest.raises(PipelineError, match="order leaves out colour"):
        GrammarGame(scene, ["type"])


def test_too_many_tied_optima_are_refused_but_one_is_found():
    scene = {name: {f"a{n}": name for n in range(40)} for name in "xy"}
    game = GrammarGame(scene, noun=None)
    assert game.best("x", "global") == "a0:x"
    with pytest.raises(PipelineError, match="over the limit"):
        game.optima("x", "global")


def test_no_answer_depends_on_the_order_of_referents():
    scene = {
        "plain": {"colour": "blue", "type": "pin"},
        "target": {"size": "small", "colour": "red", "type": "pin"},
        "other": {"size": "big", "colour": "red", "type": "pin"},
        "odd": {"type": "pin", "pattern": "dotted"},
    }
    games = [GrammarGame(dict(listed), reliability=0.9) for listed in permutations(scene.items())]
    assert {tuple(game.attributes) for game in games} == {("pattern", "size", "colour", "type")}
    assert len({game.best("other") for game in games}) == 1
    with pytest.raises(PipelineError, match="list colour, size in different orders; give `order`"):
        GrammarGame(scene | {"contrary": {"colour": "red", "size": "big"}})
