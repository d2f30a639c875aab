import pytest

from pipeline import AmbiguityGame, PipelineError, load_game

PRIOR = {"w1": 0.5, "w2": 0.25, "w3": 0.25}
UTTERANCES = {"vague": {"a": ["w1"], "b": ["w1", "w2"], "c": ["w2", "w3"]}, "plain": {"a": ["w2"]}}


def test_the_papers_listeners():
    positive, negative = load_game("scope-positive"), load_game("scope-negative")
    assert positive.literal_listener().loc["announced", "w1"] == pytest.approx(0.765)
    assert negative.literal_listener().loc["hid", "w1"] == pytest.approx(0.71)
    assert positive.pragmatic_listener().iloc[0, 0] == pytest.approx(0.2544 / 0.4001)
    assert negative.judgment("hid", "w2") == pytest.approx(0.2088 / 0.3936)
    swept = positive.sweep("announced", "low").loc[0.5:, ("literal", "w1")]
    assert (swept.min(), swept.max()) == pytest.approx((0.53, 0.765))


@pytest.mark.parametrize("belief", [0.01, 0.42, 0.99])
def test_under_the_question_the_negative_sentence_is_true_whatever_the_belief(belief):
    game = AmbiguityGame({"w1": belief, "w2": 1 - belief}, {"hid": {"high": ["w1", "w2"]}})
    assert game.judgment("hid", "w2") == pytest.approx(1 - belief)
    assert game.judgment("hid", "w2", {"w1": "no", "w2": "no"}) == pytest.approx(1)


def test_three_parses_and_an_alternative_worked_on_paper():
    game = AmbiguityGame(PRIOR, UTTERANCES, {"vague": {"a": 2, "b": 3, "c": 5}}, alpha=2)
    assert game.literal_listener().loc["vague"].tolist() == pytest.approx([0.4, 0.35, 0.25])
    vague = 0.35**2 / (0.35**2 + 1)
    assert game.speaker()["vague"].tolist() == pytest.approx([1, vague, 1])
    assert game.judgment("vague", "w2") == pytest.approx(vague / (3 + vague))
    assert game.sweep("vague", "a", [0.2, 1])["literal", "w1"].tolist() == pytest.approx([0.4, 1])


def test_mistakes_are_named():
    with pytest.raises(PipelineError, match="unknown state 'w9'"):
        AmbiguityGame(PRIOR, {"u": {"a": ["w9"]}})
    with pytest.raises(PipelineError, match="no production rates"):
        AmbiguityGame(PRIOR, UTTERANCES).pragmatic_listener(measured=True)
    with pytest.raises(PipelineError, match="no answer for the state w2, w3"):
        AmbiguityGame(PRIOR, UTTERANCES).judgment("vague", "w1", {"w1": "yes"})
