from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from pipeline import (
    Corpus,
    FittedSpeaker,
    GrammarGame,
    LearnedSpeaker,
    PipelineError,
    Trial,
    fit_speakers,
    load_model,
    read_corpus,
    run_leaderboard,
    save_model,
)
from pipeline.fitting import optimiser, uncertainty
from pipeline.fitting.likelihood import Free, Likelihood, marking

NAMES = ["size", "colour", "shape"]
ALPHA = 3.0
COST = {"size": 0.5, "colour": 0.2, "shape": 0.35}
RELIABILITY = {"size": 0.75, "colour": 0.95, "shape": 0.85}


def truthful_probabilities(scene, model):
    """From the library's own game, with the speaker kept to the target's words."""
    game = GrammarGame(
        dict(enumerate(scene)), NAMES, None, word_cost=COST, alpha=ALPHA, reliability=RELIABILITY
    )
    own = [scene[0][name] for name in NAMES]
    utterances = [words for size in (1, 2, 3) for words in combinations(own, size)]
    if model == "GP":
        weights = np.array([game.probability(0, words, "global") for words in utterances])
        return utterances, weights / weights.sum()
    steps = {p: game.word_speaker(p).loc[0].filter([*own, "STOP"]) for p in [(), *utterances]}
    return utterances, [
        np.prod([steps[u[:n]][w] / steps[u[:n]].sum() for n, w in enumerate((*u, "STOP"))])
        for u in utterances
    ]


def simulate(model, scenes, repeats, seed=0):
    rng, trials = np.random.default_rng(seed), []
    for index in range(scenes):
        scene = [{n: f"{n}{rng.integers(2)}" for n in NAMES} for _ in range(rng.integers(2, 9))]
        utterances, probabilities = truthful_probabilities(scene, model)
        for speaker, pick in enumerate(rng.choice(len(utterances), repeats, p=probabilities)):
            said = tuple(f"{value[:-1]}:{value}" for value in utterances[pick])
            name = f"synthetic-{index}-{speaker}"
            trials.append(
                Trial(name, (scene[0],), tuple(scene[1:]), said, speaker=str(speaker % 40))
            )
    return Corpus.from_trials(trials)


@pytest.mark.parametrize(("model", "rival"), [("GP", "IP"), ("IP", "GP")])
def test_known_parameters_are_recovered_from_simulated_speakers(model, rival):
    corpus = simulate(model, scenes=30, repeats=600)
    found = FittedSpeaker(model).fit(corpus).models["all"]
    assert found.alpha == pytest.approx(ALPHA, rel=0.1)
    assert found.cost == pytest.approx(COST, abs=0.05)
    assert found.reliability == pytest.approx(RELIABILITY, abs=0.03)
    result = fit_speakers(corpus.select(slice(None, None, 6)), [model, rival], 0, jobs=1)
    assert result.held_out_pairs["low"].item() > 0


def test_intervals_cover_the_truth_and_are_as_wide_as_the_estimates_vary():
    corpora = (simulate("GP", scenes=30, repeats=120, seed=seed) for seed in range(8))
    tables = [fit_speakers(corpus, ["GP"], 100, jobs=1).parameters for corpus in corpora]
    estimate, low, high = np.transpose([t[["estimate", "low", "high"]] for t in tables], (2, 0, 1))
    truth = np.array([ALPHA, *COST.values(), *RELIABILITY.values()])
    assert ((low < truth) & (truth < high)).mean() > 0.8
    errors_in_standard_errors = (estimate - truth) / (high - low) * 2 * 1.96
    assert 0.7 < np.sqrt(np.mean(errors_in_standard_errors**2)) < 1.4


def test_degen_and_colleagues_needless_colour_and_size(shared):
    result = fit_speakers(read_corpus(shared / "degen_2020" / "trials.csv"), ["GP", "IP"], 0)
    for _, rows in result.predicted.query("measure == 'said when needless'").groupby("model"):
        rates = rows.set_index("attributes").loc[["color", "size"]]
        assert rates["observed"].tolist() == pytest.approx([0.428, 0.059], abs=0.0005)
        assert rates["predicted"].tolist() == pytest.approx([0.428, 0.059], abs=0.03)
    flagged = result.parameters.query("note != ''")
    assert flagged[["parameter", "attribute"]].to_numpy().tolist() == [["reliability", "type"]] * 2


def test_bounds_and_flat_directions_are_named_and_workers_change_nothing(sample):
    furniture = next(sample.domains())[2]
    one, two = (fit_speakers(furniture, ["GP"], 10, jobs=jobs).parameters for jobs in (1, 2))
    assert one.equals(two)
    assert "on a bound" in set(one["note"])
    alone = Corpus.from_trials(replace(trial, distractors=()) for trial in furniture)
    with pytest.raises(PipelineError, match="identify no parameter"):
        fit_speakers(alone, ["GP"], 5)


def test_an_interval_holds_its_estimate_or_is_not_given(shared):
    table = fit_speakers(read_corpus(shared / "inputs" / "all-minimal.csv"), ["GP"]).parameters
    assert not ((table["estimate"] < table["low"]) | (table["estimate"] > table["high"])).any()
    two = fit_speakers(read_corpus(shared / "inputs" / "two-speakers.csv"), ["GP"]).parameters
    assert two["low"].isna().all()


@pytest.mark.parametrize("utterances", ["attribute sets", "templates"])
def test_no_random_start_finds_a_better_fit_to_tunas_people(tuna, utterances):
    problem = FittedSpeaker("GP", utterances=utterances).problem(list(tuna.domains())[1][2])
    rng, found = np.random.default_rng(0), optimiser.maximise(problem.likelihood)
    for _ in range(8):
        start = {
            "log alpha": rng.uniform(0, 4),
            "scaled cost": 0,
            "reliability": rng.uniform(0.5, 1, 12),
        }
        other = optimiser.maximise(replace(problem.likelihood, starts=[start]))
        assert other.log_likelihood < found.log_likelihood + 0.01


def test_a_fit_that_does_not_converge_says_so(sample, monkeypatch):
    monkeypatch.setattr(optimiser, "MOST_ITERATIONS", 1)
    with pytest.raises(PipelineError, match="did not converge"):
        FittedSpeaker("GP").fit(sample)


def test_learned_speakers_reach_their_targets(tuna, shared):
    folds = shared / "monroe_potts_2015" / "folds.csv"
    dice = run_leaderboard(tuna, "learned,learned-adaptive", folds, jobs=1).leaderboard
    assert (dice.query("model != 'humans'")["dice"] >= [0.745, 0.845, 0.67, 0.77]).all()


@pytest.mark.parametrize("incremental", [False, True])
def test_learning_uses_no_names_and_a_new_speaker_gets_the_population(sample, incremental):
    renamed = Corpus.from_trials(
        replace(t, id=t.id + "!", scene="new", speaker="new") for t in sample
    )
    by_name = {trial.id[:-1]: index for index, trial in enumerate(renamed)}
    renamed = renamed.select([by_name[trial.id] for trial in sample])
    population = LearnedSpeaker(incremental).fit(sample)
    adaptive = LearnedSpeaker(incremental, adaptive=True).fit(sample)
    assert adaptive.describe(renamed) == population.describe(sample) != adaptive.describe(sample)


def test_learned_probabilities_sum_to_one_and_decoding_can_follow_them(sample):
    speaker = LearnedSpeaker(incremental=True, decoding="probable").fit(sample)
    sets = [s for n in range(1, 7) for s in combinations(sample[0].true_words(), n)]
    probabilities = np.exp(speaker.log_probability(sample.select([0] * len(sets)), sets)).to_numpy()
    assert probabilities.sum() == pytest.approx(1)
    assert set(speaker.describe(sample.select([0]))[0][0]) == set(sets[probabilities.argmax()])


@pytest.mark.parametrize("speaker", [FittedSpeaker(), LearnedSpeaker(adaptive=True)])
def test_a_saved_model_loads_and_describes_the_same(sample, speaker):
    save_model(speaker.fit(sample), "m.json")
    loaded = load_model("m.json")
    assert loaded.describe(sample) == speaker.describe(sample)
    assert loaded.weights().equals(speaker.weights())
    text = Path("m.json").read_text()
    for damaged, message in (
        (text[:500], "not a whole model"),
        (text.replace('"format_version": 2', '"format_version": 99'), "later release"),
    ):
        Path("m.json").write_text(damaged)
        with pytest.raises(PipelineError, match=message):
            load_model("m.json")


def test_an_interval_reaches_a_peak_that_only_resamples_prefer():
    """Two kinds of trial pull to the peaks at 1 and -1, and the first are a bare majority."""

    def log_probability(values, pull, log):
        return pull * values["x"] - (values["x"] ** 2 - 1) ** 2

    observed = marking(np.repeat([0, 1], [21, 19])[:, None], 2)
    free, pull = {"x": Free((), -2, 2)}, np.array([0.3, -0.3])
    likelihood = Likelihood(log_probability, free, [{"x": 0.0}] * 2, [pull], [observed])
    best = optimiser.maximise(likelihood)
    table, _ = uncertainty.bootstrap(likelihood, best, np.array, np.arange(40), 40, 0, 1)
    assert table.loc[0, ["estimate", "low", "high"]].tolist() == pytest.approx([1, -1, 1], abs=0.05)


def test_a_resample_without_any_mention_takes_the_cost_to_its_bound():
    """One of 40 people mentions an attribute, so the best cost is the log odds against that."""

    def log_probability(values, sign, log):
        return -log.xp.logaddexp(0, sign * values["cost"])

    observed, sign = marking(np.repeat([0, 1], [1, 39])[:, None], 2), np.array([1.0, -1.0])
    free = {"cost": Free((), -50, 50)}
    likelihood = Likelihood(log_probability, free, [{"cost": 0.0}], [sign], [observed])
    best = optimiser.maximise(likelihood).point
    peak = optimiser.Peak(best, optimiser.curvature(likelihood, best))
    weights = np.array([[mentions, *np.ones(39)] for mentions in (3, 1, 0.01, 0)])
    costs = optimiser.refit(likelihood, [peak], weights).ravel()
    assert costs == pytest.approx([np.log(13), np.log(39), np.log(3900), 50], abs=0.25)
