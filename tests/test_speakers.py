"""Speakers get the settings that they are named for, and keep to their protocol."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pipeline import (
    Corpus,
    FittedSpeaker,
    PipelineError,
    RationalSpeaker,
    Trial,
    limits,
    read_corpus,
)
from pipeline.speakers import mentions
from pipeline.speakers.classic import Greedy, MostFrequent
from pipeline.speakers.rational import Estimates
from pipeline.speakers.registry import built_in, resolve
from pipeline.speakers.scenes import Scenes


def cups(*said, **columns):
    table = {"trial": range(len(said)), "target": 1, "size": "big", "colour": "red", "type": "cup"}
    return read_corpus(pd.DataFrame(table | columns | {"description": said}))


def test_each_name_makes_the_speaker_that_it_says():
    groups = built_in("kind", ["size"], "probable")
    for name, make in resolve([*groups], groups).items():
        speaker, parts = make(), name.split("-")
        if parts[0] in ("GP", "IP"):
            usual = "attribute sets" if "fitted" in parts else "attested"
            kind = next((own for own in ("grammar", "attested") if own in parts), usual)
            graded = bool({"graded", "fitted"} & {*parts})
            assert (speaker.model, speaker.utterances, speaker.graded) == (parts[0], kind, graded)
            assert speaker.noun == "kind" or kind != "grammar"
        elif parts[0] == "learned":
            assert [speaker.incremental, speaker.adaptive, not speaker.pragmatic] == [
                part in parts for part in ("incremental", "adaptive", "literal")
            ]
            assert speaker.decoding == "probable"
        elif name != "most-frequent":
            assert speaker.noun == "kind"
            assert bool(speaker.preference) == (name in ("greedy", "incremental-algorithm"))


def test_a_noun_is_required_only_if_most_descriptions_have_it():
    assert mentions.usual_noun(cups("type", "type", "size"), "type") == "type"
    assert mentions.usual_noun(cups("type", "size"), "type") is None


def test_attributes_are_ordered_by_their_share_of_the_way_through_a_description():
    """Size comes 1/2 of the way through, type (1/6 + 3/4) / 2, and colour (1/2 + 1/4) / 2."""
    trials = cups("size", "type colour shape", "colour type", shape="round")
    assert mentions.spoken_order(trials) == ["colour", "type", "size", "shape"]


def test_a_domain_has_its_own_model_and_a_new_one_gets_the_nearest():
    def trials(*listed):
        return Corpus.from_trials(
            Trial(domain, (dict.fromkeys(names, "x"),), (), (f"{names[0]}:x",), domain=domain)
            for domain, names in listed
        )

    speaker = MostFrequent().fit(trials(("one", "abc"), ("two", "cd")))
    described = speaker.describe(trials(("two", "abc"), ("near one", "abc"), ("near two", "acd")))
    assert described[:2] == [[("c:x",)], [("a:x",)]]
    assert speaker.describe(trials(("new", "dc"))) == [[("c:x",)]]
    with pytest.raises(PipelineError, match=r"'new' has none of the attributes.*\(a, b, c\)"):
        speaker.describe(trials(("new", "z")))


def test_an_attribute_that_training_never_met_is_the_last_resort():
    target = {"aaa": "x", "size": "big"}
    scene = Corpus.from_trials([Trial("t", (target,), ({"aaa": "y", "size": "small"},))])
    assert Greedy(None).fit(cups("size")).describe(scene) == [[("size:big",)]]


def test_a_speaker_says_what_it_was_not_given():
    trials, speaker = cups("type", "size type"), RationalSpeaker()
    with pytest.raises(PipelineError, match="has not been fitted"):
        speaker.describe(trials)
    for descriptions in ([["type:cup"]], ["type:cup"] * 2):
        with pytest.raises(PipelineError, match="a description for each trial"):
            speaker.fit(trials).log_probability(trials, descriptions)
    with pytest.raises(PipelineError, match="describe one target"):
        speaker.describe(Corpus.from_trials([replace(trials[0], targets=trials[0].targets * 2)]))
    with pytest.raises(PipelineError, match="alpha must"):
        RationalSpeaker(alpha=-1)
    for utterances in ("attested", "grammar"):
        with pytest.raises(PipelineError, match="decoding for Dice needs"):
            FittedSpeaker(decoding="dice", utterances=utterances)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reliability": {"size": 0.2}}, "reliability size must"),
        ({"alternatives": [["colour"]]}, "lists of the model's attributes"),
        ({"alternatives": [["size"], ["size"]]}, "must be distinct"),
    ],
)
def test_estimates_that_no_fit_could_give_are_refused(change, message):
    whole = Estimates(1, {"size": 0}, {"size": 0.9}, [["size:big"]])
    whole.check()
    with pytest.raises(PipelineError, match=message):
        replace(whole, **change).check()


@pytest.mark.parametrize(
    ("decoding", "best"), [("probable", ["size"]), ("dice", ["size", "colour"])]
)
def test_a_fitted_speaker_decodes_as_it_is_asked(decoding, best):
    """The three have 0.38, 0.34 and 0.28; their expected Dice are 0.57, 0.53 and 0.76."""
    speaker, trials = FittedSpeaker("GP", decoding=decoding), cups("size")
    sets = [["size"], ["colour"], ["size", "colour"]]
    speaker.models["all"] = Estimates(1, {"size": 0.2, "colour": 0.3}, {}, sets)
    speaker.attributes["all"] = ["size", "colour"]
    assert [word.split(":")[0] for word in speaker.describe(trials)[0][0]] == best
    assert speaker.weights().to_dict("list") == {
        "domain": ["all"] * 3,
        "parameter": ["alpha", "cost", "cost"],
        "attribute": ["", "size", "colour"],
        "estimate": [1, 0.2, 0.3],
    }


@pytest.mark.parametrize(("utterances", "count"), [("attested", 2), ("templates", 1)])
def test_a_false_description_is_attested_but_makes_no_template(utterances, count):
    problem = FittedSpeaker(utterances=utterances).problem(cups("type", "size:small type"))
    assert (len(problem.unfitted.alternatives), len(problem.trials)) == (count, 1)


def test_a_fitted_grammar_without_a_noun_has_every_set_but_the_empty_one():
    speaker = FittedSpeaker(utterances="grammar", noun=None)
    listed = speaker.problem(cups("size type")).utterances.listed().templates.listed
    assert sorted(listed) == [(0,), (0, 1), (1,)]


def test_a_grammar_over_a_limit_does_fewer_games_at_once_or_gives_no_probability(
    sample, monkeypatch
):
    trials = next(sample.domains())[2]
    speaker = RationalSpeaker("GP", utterances="grammar").fit(trials)
    expected = speaker.describe(trials)
    monkeypatch.setattr(limits, "SEARCH_CELLS", 1_000)
    assert speaker.describe(trials) == expected
    monkeypatch.setattr(limits, "SEARCH_CELLS", 1)
    with pytest.raises(PipelineError, match="an exact answer would have to hold"):
        speaker.describe(trials)
    monkeypatch.setattr(limits, "NORMALISED_ATTRIBUTES", 1)
    assert np.isnan(speaker.log_probability(trials)).all()


def test_a_scene_counts_its_values_where_an_object_lacks_one():
    scene = {"size": "big", "type": "cup"}, {"size": "small"}, {"size": "tiny", "type": "cup"}
    trials = Corpus.from_trials([Trial("t", scene[:1], scene[1:])])
    assert Scenes.of(trials, ["size", "type"]).values.tolist() == [[3], [1]]


def test_only_equal_scenes_share_an_answer():
    [target], rivals = cups("type")[0].targets, ["size", "colour", "size"]
    trials = Corpus.from_trials(
        Trial(str(n), (target,), (target | {name: "other"},)) for n, name in enumerate(rivals)
    )
    described = RationalSpeaker("GP").fit(cups("size", "colour")).describe(trials)
    assert [word.split(":")[0] for [[word]] in described] == rivals


@pytest.mark.parametrize("model", ["GP", "IP"])
def test_a_fit_predicts_its_likelihood_and_ignores_what_its_grammar_cannot_say(model):
    speaker = FittedSpeaker(model, utterances="templates")
    problem = speaker.problem(cups("size type", "type", "type"))
    point = problem.likelihood.point({"log alpha": 0, "scaled cost": np.log(3), "reliability": 0.9})
    assert problem.likelihood.by_trial(point[None])[0] == pytest.approx(
        np.log(problem.responses.observed @ problem.probabilities(point))
    )
    grammar = FittedSpeaker(model, utterances="grammar").problem(cups("size type", "type", "size"))
    assert (grammar.likelihood.by_trial(point[None])[0] < 0).tolist() == [True, True, False]
