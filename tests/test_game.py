import json
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle, floats, optima, random_game

from pipeline import Game, PipelineError, UndefinedWarning, load_game

pytestmark = pytest.mark.filterwarnings("ignore::pipeline.UndefinedWarning")

DRESSES = {
    "referents": {
        "R1": ["red", "dress", "object"],
        "R2": ["dress", "object"],
        "R3": ["red", "object"],
    },
    "utterances": ["dress", "red dress", "red object"],
}


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-100)


def test_figure_1_has_its_exact_values():
    game = load_game("figure1")
    assert game.global_speaker().loc["R1"].tolist() == close([1 / 4, 1 / 2, 1 / 4])
    assert game.pragmatic_listener().loc["dress"].tolist() == close([0.2, 0.8, 0])
    assert game.word_speaker().loc["R1", "red"] == close(4 / 7)
    assert game.word_listener("red")["R3"] == close(7 / 11)
    assert game.incremental_speaker().loc["R1"].tolist() == close([3 / 7, 8 / 21, 4 / 21])
    assert game.word_literal_listener("red").tolist() == close([2 / 3, 0, 1 / 3])


def test_figure_3_has_its_exact_values():
    game = load_game("figure3")
    assert game.incremental_speaker().loc["W1"].tolist() == close([0.4, 0, 0.3, 0.3])
    assert game.global_speaker().loc["W1"].tolist() == close([1 / 3, 0, 1 / 3, 1 / 3])
    tree = game.tree("W1")
    assert tree["word"].tolist() == ["A", "A", "STOP", "B", "A", "STOP", "B", "STOP"]
    assert tree["step"].tolist() == close([0.4, 1, 1, 0.6, 0.5, 1, 0.5, 1])


def test_the_listener_carries_its_belief_and_equation_6_alone_does_not():
    game = load_game("tall-cup")
    expected = np.array([[0.25] * 4, [0.6, 0, 0.4, 0], [0, 0, 1, 0]])
    assert game.beliefs("tall pitcher").to_numpy() == close(expected)
    assert game.one_step_listener("tall pitcher")["key"] == close(0.25)


def test_every_webppl_case(shared):
    cases = json.loads((shared / "expected" / "webppl_cases.json").read_text())
    assert len(cases) == 15
    for case in cases:
        _, speaker, target, expected = map(case.pop, ["id", "speaker", "target", "probabilities"])
        found = getattr(Game(**case), f"{speaker}_speaker")().loc[target]
        assert found.tolist() == pytest.approx(expected, rel=0, abs=1e-12)


@pytest.mark.parametrize("seed", range(80))
def test_random_games_agree_with_the_oracle(seed):
    rng = random.Random(seed)
    spec = random_game(rng)
    game, oracle = Game(**spec), Oracle(**spec)
    utterance = rng.choice(spec["utterances"])
    prefix = utterance[: rng.randint(1, len(utterance))]
    first = {r: oracle.global_speaker(r) for r in game.referents}
    for name in game.referents:
        incremental = oracle.incremental_speaker(name)
        assert game.global_speaker().fillna(0).loc[name].tolist() == close(floats(first[name]))
        assert game.incremental_speaker().fillna(0).loc[name].tolist() == close(floats(incremental))
        assert game.optima(name) == optima(incremental)
        assert game.optima(name, "global") == optima(first[name])
        assert game.prefix_meaning(prefix)[name] == close(
            float(oracle.prefix_meaning(prefix, name))
        )
        if spec["alpha"] < 100:
            second = oracle.global_speaker(name, lambda u, r: first[r][u])
            assert game.global_speaker(2).fillna(0).loc[name].tolist() == close(floats(second))
        if any(incremental.values()):
            steps = {word: float(p) for word, p in oracle.word_speaker(prefix, name).items()}
            assert game.word_speaker(prefix).loc[name].to_dict() == close(steps)
    heard = oracle.listen(lambda r: oracle.reach(prefix, r))
    assert game.word_listener(prefix).fillna(0).tolist() == close(floats(heard))
    pragmatic = oracle.listen(lambda r: first[r][utterance])
    assert game.pragmatic_listener().fillna(0).loc[" ".join(utterance)].tolist() == close(
        floats(pragmatic)
    )


def test_greedy_unrolling_is_true_and_weakly_informative():
    rng, checked = random.Random(0), 0
    for _ in range(300):
        spec = random_game(rng, boolean=True)
        game = Game(spec["referents"], spec["utterances"])
        for name, words in spec["referents"].items():
            if game.optima(name):
                said = game.greedy(name)
                assert set(said.split()) <= set(words)
                assert game.literal_listener().loc[said, name] >= 1 / len(game.referents) - 1e-12
                checked += 1
    assert checked > 300


def test_sampling_is_seeded_and_follows_the_speaker():
    game = Game(**DRESSES)
    drawn = game.sample("R1", 20_000, seed=1)
    assert drawn == game.sample("R1", 20_000, seed=1) != game.sample("R1", 20_000, seed=2)
    shares = [Counter(drawn)[utterance] / len(drawn) for utterance in game.utterances]
    assert shares == pytest.approx([3 / 7, 8 / 21, 4 / 21], abs=0.015)


def test_what_is_undefined_says_so_and_spares_other_rows():
    game = Game({"a": ["x"], "mute": []}, ["x", "y"])
    with pytest.warns(UndefinedWarning, match="referent 'mute'"):
        assert game.incremental_speaker().fillna(-1).to_numpy().tolist() == [[1, 0], [-1, -1]]
    with pytest.warns(UndefinedWarning, match="utterance 'y'"):
        assert game.literal_listener().loc["x"].tolist() == [1, 0]
    assert game.optima("mute") == []
    with pytest.raises(PipelineError, match="no utterance is true of it"):
        game.greedy("mute")


def test_costs_per_utterance_and_from_functions():
    by_word = Game(**DRESSES, word_cost={"red": 2})
    for other in (
        Game(**DRESSES, word_cost=lambda before, word: 2 * (word == "red")),
        Game(**DRESSES, utterance_cost={"red dress": 2, "red object": 2}),
        Game(**DRESSES, utterance_cost=lambda text: 5 + 2 * text.startswith("red")),
    ):
        pd.testing.assert_frame_equal(other.global_speaker(), by_word.global_speaker())
        pd.testing.assert_frame_equal(other.incremental_speaker(), by_word.incremental_speaker())
    late = Game(**DRESSES, stop_cost=lambda words: 50 * (words == ("red", "dress")))
    assert late.optima("R1", "global") == ["dress", "red object"]


def test_units_may_be_characters_or_phrases():
    letters = Game(meanings={tuple("cat"): {"a": 1, "b": 0}, tuple("cow"): {"a": 1, "b": 1}})
    assert letters.word_speaker(["c"]).loc["a"].tolist() == close([2 / 3, 1 / 3])
    phrases = Game(
        {"a": ["the big", "dog"], "b": ["the", "big dog"]}, [["the big", "dog"], ["the", "big dog"]]
    )
    assert phrases.word_listener("the big").tolist() == [1, 0]
    assert phrases.probability("b", phrases.greedy("b")) == 1


def test_a_table_of_meanings_gives_the_same_game():
    game = Game(**DRESSES)
    for table in (game.meanings(), game.meanings().astype(bool)):
        pd.testing.assert_frame_equal(
            Game(meanings=table).incremental_speaker(), game.incremental_speaker()
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prior": {"R1": -1, "R2": 1, "R3": 1}}, "prior of 'R1' must be a number from 0"),
        ({"prior": {"R1": 0, "R2": 0, "R3": 0}}, "all zero"),
        ({"prior": {"R1": 1}}, "no value for the referent R2, R3"),
        ({"prior": {"R4": 1}}, "unknown referent 'R4'"),
        ({"reliability": {"red": 1.2}}, "reliability of 'red' must be a number from 0 to 1"),
        ({"word_cost": {"rde": 1}}, "unknown word 'rde'; did you mean 'red'"),
        ({"alpha": float("nan")}, "alpha .* not NaN"),
        ({"word_cost": lambda before, word: float("nan")}, "cost of 'dress'.*NaN"),
        ({"utterances": ["dress", " dress"]}, "repeated utterance 'dress'"),
        ({"utterances": ["dress", ""]}, "empty"),
        ({"utterances": ["STOP"]}, "marks the end"),
    ],
)
def test_mistakes_in_a_game_are_named(change, message):
    with pytest.raises(PipelineError, match=message):
        Game(**DRESSES | change)


def test_mistakes_in_a_question_are_named():
    game = Game(**DRESSES)
    with pytest.raises(PipelineError, match="no utterance has the prefix 'object'"):
        game.word_listener("object")
    with pytest.raises(PipelineError, match="unknown word 'reddish'"):
        game.word_speaker("reddish")
    with pytest.raises(PipelineError, match="unknown referent 'R9'"):
        game.greedy("R9")


def test_the_time_course_plots_the_beliefs():
    lines = load_game("tall-cup").plot_beliefs("tall pitcher").axes[0].lines
    assert list(lines[0].get_ydata()) == close([0.25, 0.6, 0])


def test_importing_prints_nothing_and_leaves_matplotlib_alone():
    code = (
        "import sys, pipeline; assert 'matplotlib' not in sys.modules;"
        "import matplotlib; matplotlib.use('pdf');"
        "pipeline.load_game('figure1').plot_tree('R1')._repr_png_();"
        "assert 'matplotlib.pyplot' not in sys.modules and matplotlib.get_backend() == 'pdf'"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
