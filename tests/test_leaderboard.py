import random
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline import (
    Corpus,
    LearnedSpeaker,
    PipelineError,
    RationalSpeaker,
    Trial,
    read_corpus,
    run_leaderboard,
)
from pipeline.reporting.tables import latex, markdown
from pipeline.resampling import mean_with_interval
from pipeline.scoring.folds import assign_folds
from pipeline.scoring.scores import Judge, agreement
from pipeline.speakers import classic
from pipeline.trials.distinguishing import shortest_descriptions

CUPS = Trial(
    "t",
    targets=({"type": "cup", "colour": "red", "size": "big"},),
    distractors=(
        {"type": "cup", "colour": "red", "size": "small"},
        {"type": "cup", "colour": "blue", "size": "small"},
    ),
    description=("colour:red", "size:big", "type:cup"),
)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["colour:red size:big type:cup"], [1, 1, 1, 1, 0, 3, 1, 1, 0]),
        (["size:big type:cup"], [0.8, 4 / 9, 0, 1, 0, 2, 1, 0, 1]),
        (["size:big"], [0.5, 2 / 9, 0, 1, 1, 1, 0, 0, 1]),
        (["size:big colour:blue"], [0.4, 1 / 12, 0, 0, 0, 2, 0, 0, 0]),
        (["size:big", "colour:red"], [0.5, 2 / 9, 0, 0.5, 0.5, 1, 0, 0, 0.5]),
        ([], [0] * 9),
    ],
)
def test_scores_worked_on_paper(said, expected):
    assert Judge(CUPS, "type").score([tuple(s.split()) for s in said]) == pytest.approx(expected)


def test_names_alone_are_compared_with_their_repeats():
    said = ("colour:blue", "colour:green", "type:cup")
    assert Judge(CUPS, "type", names_only=True).score([said])[0] == pytest.approx(2 / 3)


def test_shortest_descriptions_against_trying_every_set():
    rng = random.Random(0)
    for _ in range(200):
        scene = [{a: rng.choice("xy") for a in "abcde"} for _ in range(rng.randint(1, 8))]
        trial = Trial("t", (scene[0],), tuple(scene[1:]))
        sets = [s for n in range(6) for s in combinations("abcde", n)]
        left = {s: sum(all(e[a] == scene[0][a] for a in s) for e in scene) for s in sets}
        best = min((left[s], len(s)) for s in sets)
        expected = [
            tuple(f"{a}:{scene[0][a]}" for a in s) for s in sets if (left[s], len(s)) == best
        ]
        assert shortest_descriptions(trial) == sorted(expected)


def test_the_classic_algorithms():
    trials = Corpus.from_trials([CUPS])
    for speaker, said in (
        (classic.FullBrevity(), "size:big type:cup"),
        (classic.Greedy(), "size:big type:cup"),
        (classic.IncrementalAlgorithm(), "colour:red size:big type:cup"),
        (classic.IncrementalAlgorithm(noun=None, preference=["size"]), "size:big"),
        (classic.MostFrequent(), "colour:red size:big type:cup"),
    ):
        assert speaker.fit(trials).describe(trials) == [[tuple(said.split())]]


def test_the_classic_algorithms_learn_what_people_mention_most():
    said = ["colour:red", "size:big type:cup", "type:cup size:big", "size:big"]
    trials = Corpus.from_trials(
        [replace(CUPS, id=str(n), description=tuple(own.split())) for n, own in enumerate(said)]
    )
    [frequent], *_ = classic.MostFrequent().fit(trials).describe(trials)
    assert set(frequent) == {"size:big", "type:cup"}
    assert classic.IncrementalAlgorithm(None).fit(trials).describe(trials)[0] == [("size:big",)]


def test_greedy_goes_on_until_the_target_stands_alone():
    [target] = CUPS.targets
    rivals = target | {"size": "small"}, target | {"colour": "blue"}
    trials = Corpus.from_trials([replace(CUPS, distractors=rivals)])
    assert classic.Greedy(None).fit(trials).describe(trials) == [[("colour:red", "size:big")]]


def test_a_held_out_description_changes_no_prediction_for_its_fold(sample):
    corpus = sample.select(np.arange(52))
    folds = pd.DataFrame({"trial": corpus.column("trial"), "fold": np.arange(52) % 2})
    changed = Corpus.from_trials(
        replace(t, description=t.true_words()[::-1][:4]) if n % 2 else t
        for n, t in enumerate(corpus)
    )
    before, after = (run_leaderboard(c, folds=folds, jobs=1).predictions for c in (corpus, changed))

    def of_fold(table, fold):
        return table[table["trial"].isin(folds["trial"][fold::2])].to_numpy().tolist()

    assert before["model"].nunique() == 18
    assert of_fold(before, 1) == of_fold(after, 1)
    assert of_fold(before, 0) != of_fold(after, 0)


@pytest.mark.parametrize("scheme", ["speaker", "scene"])
def test_folds_keep_a_group_together(sample, scheme):
    folds = pd.Series(assign_folds(sample, scheme, 3, sample))
    assert folds.nunique() == 5
    assert folds.groupby(sample.column(scheme)).nunique().max() == 1


def test_intervals_resample_speakers_and_not_trials():
    means = np.random.default_rng(0).normal(size=200)
    values, speakers = np.repeat(means, 20)[:, None], np.repeat(np.arange(200), 20)
    mean, low, high = mean_with_interval(values, speakers, seed=0)[:, 0]
    assert mean == pytest.approx(means.mean())
    assert high - low == pytest.approx(2 * 1.96 * means.std() / np.sqrt(200), rel=0.08)


def test_monroe_and_potts_predictions(tuna, shared):
    result = run_leaderboard(tuna, predictions=shared / "monroe_potts_2015" / "predictions.csv")
    expected = pd.read_csv(shared / "expected" / "monroe_potts_scores.csv", index_col=[0, 1])
    found = result.leaderboard.set_index(["model", "domain"]).loc[expected.index, expected.columns]
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), rel=0, abs=1e-6)


def test_the_van_deemter_subset(tuna):
    board = run_leaderboard(tuna, "incremental-algorithm,full-brevity", subset="van-deemter")
    assert board.leaderboard.groupby("domain")["trials"].max().tolist() == [156, 132]
    assert board.leaderboard["dice"][:2].tolist() == pytest.approx([0.917, 0.841], abs=0.005)


def test_saved_predictions_score_the_same_again(sample, command):
    command("benchmark", "--models", "GP,full-brevity", "--out", "a", "--no-figures")
    text = Path("a/predictions.csv").read_text()
    Path("p.csv").write_text(
        "My run\r\n\r\n" + text.replace(",", ";").upper().replace("\n", "\r\n")
    )
    command("benchmark", "--predictions", "p.csv", "--out", "b", "--no-figures")
    first, second = (
        pd.read_csv(f"{name}/leaderboard.csv").loc[:, "trials":"length"] for name in "ab"
    )
    pd.testing.assert_frame_equal(first, second)


def test_missing_repeated_and_unknown_trials_are_all_reported(sample):
    names = list(sample.column("trial"))
    rows = pd.DataFrame({"trial": [*names[1:], names[2], "nobody"], "description": "type"})
    with pytest.raises(
        PipelineError, match=r"(?s)missing 1 trial.*unknown trial 'nobody'.*repeated"
    ):
        run_leaderboard(sample, predictions=rows.assign(model="m"))
    with pytest.raises(PipelineError, match=r"(?s)no fold for.*unknown trial 'nobody'.*repeated"):
        run_leaderboard(sample, "GP", folds=rows.assign(fold=1))


def test_a_stray_word_is_not_a_fold(sample):
    folds = pd.DataFrame({"trial": sample.column("trial"), "fold": ["n/a", *"012" * 43]})
    with pytest.raises(PipelineError, match="row 1: the fold 'n/a' is not a number"):
        run_leaderboard(sample, "GP", folds)


def test_adaptive_models_are_marked_and_not_compared_as_equals(sample):
    class Knowing(classic.Greedy):
        adaptive = True

    models = {"plain": classic.Greedy, "floor": classic.MostFrequent, "knowing": Knowing}
    result = run_leaderboard(sample, models)
    assert result.leaderboard["adaptive"].tolist() == [False, False, True, False] * 2
    dice = result.comparisons.query("score == 'dice' and domain == 'people'")
    assert dice[["model", "baseline"]].to_numpy().tolist() == [
        ["plain", "floor"],
        *([name, "humans"] for name in models),
    ]
    people = result.leaderboard.query("domain == 'people'")["dice"].tolist()
    assert dice["difference"].iloc[0] == pytest.approx(people[0] - people[1])
    assert len(result.by_condition) == 2 * len(result.leaderboard)


def test_a_users_broken_speaker_is_one_message(command, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("faulty.py").write_text("class S:\n    def fit(self, trials):\n        return 1 / 0\n")
    printed = command("benchmark", "--models", "faulty:S", code=2)
    assert "faulty:S: ZeroDivisionError" in printed
    assert "line 3" in printed


def test_exported_tables_escape_text():
    table = pd.DataFrame({"model": ["a|b_$ <i> 5% †"]})
    assert r"| a\|b\_\$ \<i> 5% † |" in markdown(table)
    assert r"a|b\_\$ <i> 5\% \dag{} \\" in latex(table)


def test_no_score_depends_on_the_order_of_the_trials(sample):
    anonymous = Corpus.from_trials(replace(t, speaker="") if t.speaker < "5" else t for t in sample)
    shuffled = anonymous.select(np.random.default_rng(0).permutation(len(sample)))
    one, other = (run_leaderboard(c, "IP,greedy,learned") for c in (anonymous, shuffled))
    assert one.leaderboard.equals(other.leaderboard)
    greedy = other.predictions.query("model == 'greedy'")
    assert greedy["trial"].tolist() == [trial.id for trial in shuffled]


def test_results_are_labelled_by_trial_in_the_files_order():
    table = {"trial": [10, 10, 2, 2, 1, 1], "target": [1, 0] * 3, "size": [*"abbaaa"]}
    corpus = read_corpus(pd.DataFrame(table).assign(description="size"))
    speaker = RationalSpeaker().fit(corpus)
    assert speaker.log_probability(corpus).index.tolist() == ["10", "2", "1"]
    described = speaker.describe(corpus)
    assert described["2"] == described[1] == described.to_series()["2"] == [("size:b",)]


def test_fewer_than_five_speakers_give_no_interval():
    values = np.arange(20.0)[:, None]
    assert np.isnan(mean_with_interval(values, np.arange(20) % 4, 0)[1:]).all()
    assert not np.isnan(mean_with_interval(values, np.arange(20) % 5, 0)).any()


def test_a_placeholder_does_not_make_a_description_false():
    trial = replace(CUPS, placeholders=frozenset({"other"}))
    unique = [Judge(own, "type").score([("size:big", "type:other")])[3] for own in (trial, CUPS)]
    assert unique == [1, 0]


def random_trials(seed, count):
    rng = random.Random(seed)
    for number in range(count):
        target, *others = (
            {a: rng.choice("xyz") for a in ("a", "b", "c", "type")} for _ in range(5)
        )
        said = [f"{a}:{target[a]}" for a, p in zip(target, (0.3, 0.6, 0.5, 1)) if rng.random() < p]
        yield Trial(str(number), (target,), tuple(others), tuple(said))


def test_full_brevity_is_never_longer_than_greedy(sample):
    dog = Trial(
        "t",
        ({"type": "dog", "colour": "black"},),
        ({"type": "cat", "colour": "white"},),
        ("type:dog",),
    )
    for trials in (Corpus.from_trials([dog]), Corpus.from_trials(random_trials(0, 300)), sample):
        brief, greedy = (
            kind().fit(trials).describe(trials) for kind in (classic.FullBrevity, classic.Greedy)
        )
        assert all(
            len(words) <= len(other) for ties, [other] in zip(brief, greedy) for words in ties
        )


@pytest.mark.parametrize("seed", range(3))
def test_the_incremental_algorithm_finds_the_best_of_all_orders(seed):
    trials = Corpus.from_trials(random_trials(seed, 60))

    def dice(order):
        said = classic.IncrementalAlgorithm(preference=order).fit(trials).describe(trials)
        return np.mean([agreement(words, t.description)[0] for [words], t in zip(said, trials)])

    assert dice(()) == pytest.approx(max(map(dice, permutations(trials.attributes))))


def test_each_domain_may_have_its_own_preference(command):
    orders = (
        "--preference",
        "Furniture=x-dimension,y-dimension",
        "--preference",
        "people=y-dimension",
    )
    command("benchmark", "--models", "incremental-algorithm", *orders, "--out", "o", "--no-figures")
    first = (
        pd.read_csv("o/predictions.csv")
        .groupby("domain")["description"]
        .agg(lambda said: {*said.str[0]})
    )
    assert first.tolist() == [{"x"}, {"y"}]
    assert "unknown domain 'chairs'" in command("benchmark", "--preference", "chairs=size", code=2)


def test_folds_are_balanced_by_trials():
    sizes = [40, *[10] * 16]
    trials = Corpus.from_trials(
        replace(CUPS, id=f"{who}-{n}", speaker=str(who))
        for who, size in enumerate(sizes)
        for n in range(size)
    )
    loads = [np.bincount(assign_folds(trials, "speaker", seed, trials)) for seed in range(10)]
    assert all(np.ptp(np.sort(own)[:-1]) <= 10 for own in loads)
    assert any(np.ptp(own) == 0 for own in loads)  # dealing them round never gives that


def test_repeats_average_over_the_seeds(sample):
    def dice(**settings):
        return run_leaderboard(sample, "incremental-algorithm,IP", **settings).leaderboard["dice"]

    assert not dice(seed=4).equals(dice(seed=5))
    assert dice(seed=4, repeats=2).tolist() == pytest.approx((dice(seed=4) + dice(seed=5)) / 2)


def test_people_are_compared_with_other_people_in_the_same_scene():
    said = {"ann": "size:big type:cup", "bo": "size:big", "cy": "size:big type:cup"}
    trials = [
        replace(CUPS, id=who, speaker=who, scene="1", description=tuple(own.split()))
        for who, own in said.items()
    ]
    alone = replace(CUPS, id="again", speaker="ann", scene="2")
    board = run_leaderboard(Corpus.from_trials([*trials, alone]), "greedy").leaderboard
    assert board.iloc[-1][["dice", "accuracy"]].tolist() == pytest.approx([7 / 9, 1 / 3])


def test_adaptive_models_are_left_out_where_they_know_nobody(sample):
    result = run_leaderboard(sample, "greedy,learned-adaptive")
    assert set(result.leaderboard["model"]) == {"greedy", "humans"}
    assert "--folds trial" in result.missing["learned-adaptive"]


def test_one_scenes_habit_is_no_rule_for_a_new_scene():
    def trial(scene, number, kind, size, said):
        target = {"type": kind, "size": size, "colour": "red"}
        words = tuple(f"{name}:{target[name]}" for name in said)
        return Trial(f"{scene}-{number}", (target,), (target | {"type": "x"},), words, scene=scene)

    scenes = [
        ("1", "cup", "big", ["colour", "size", "type"]),
        *((f"{n}", f"k{n}", "small", ["type"]) for n in range(2, 6)),
    ]
    training = Corpus.from_trials(trial(s, n, *rest) for s, *rest in scenes for n in range(20))
    tested = Corpus.from_trials(
        [
            trial("1", 99, "cup", "big", []),
            trial("9", 0, "cup", "small", []),
        ]
    )
    described = LearnedSpeaker().fit(training).describe(tested)
    assert ["colour:red" in words for [words] in described] == [True, False]


def test_the_baselines_and_the_learned_speaker_on_tuna(tuna):
    for seed in range(10):
        board = run_leaderboard(tuna, "incremental-algorithm", seed=seed).leaderboard
        assert board["dice"][2] >= 0.6
    assert board["uniqueness"][1::2].tolist() == pytest.approx([0.78, 0.88], abs=0.005)
    board = run_leaderboard(tuna, "learned,incremental-algorithm", "scene").leaderboard
    dice = board.pivot(index="domain", columns="model", values="dice")
    assert (dice["learned"] > dice["incremental-algorithm"]).all()
