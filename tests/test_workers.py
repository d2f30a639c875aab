import os
import threading

import pandas as pd
import pytest
from joblib import parallel_config

from pipeline import PipelineError, limits, parallel, run_leaderboard, sample_corpus
from pipeline.fitting.one_thread import use_one_thread
from pipeline.speakers.classic import Greedy


@pytest.mark.parametrize("jobs", [None, 2])
def test_a_speaker_that_holds_a_lock_runs_however_slow_it_is(sample, monkeypatch, jobs):
    monkeypatch.setattr(parallel, "SECONDS_TO_MEASURE", 0)
    monkeypatch.setattr(parallel, "SECONDS_WORTH_SPREADING", 0)
    lock, processes = threading.Lock(), set()

    class Locking(Greedy):
        def fit(self, trials):
            with lock:
                processes.add(os.getpid())
            return super().fit(trials)

    board = run_leaderboard(sample, {"mine": Locking, "greedy": Greedy}, jobs=jobs).leaderboard
    assert board["dice"][0] == board["dice"][1]
    assert processes == {os.getpid()}


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
def test_any_joblib_backend_gives_the_same_scores(sample, backend):
    expected = run_leaderboard(sample, "GP,IP-fitted", jobs=1).leaderboard
    with parallel_config(backend, n_jobs=2):
        assert run_leaderboard(sample, "GP,IP-fitted").leaderboard.equals(expected)


def test_a_model_over_its_limit_is_left_out_with_the_reason(sample, command, monkeypatch):
    monkeypatch.setattr(limits, "ATTESTED_UTTERANCES", 3)
    result = run_leaderboard(sample, "GP,greedy", jobs=1)
    assert set(result.leaderboard["model"]) == {"greedy", "humans"}
    assert "over the limit of 3" in result.missing["GP"]
    assert "GP is not scored: utterances" in command(
        "benchmark", "--models", "GP,greedy", "--no-figures", "--jobs", 1
    )
    with pytest.raises(PipelineError, match="GP: utterances to list"):
        run_leaderboard(sample, "GP", jobs=1)


def test_a_large_corpus_gives_the_same_scores_though_its_workers_are_replaced(monkeypatch):
    corpus, models = sample_corpus(26), "GP,greedy"
    corpus = corpus.select(corpus.column("domain") == "furniture")
    expected = run_leaderboard(corpus, models, jobs=1).leaderboard
    monkeypatch.setattr("pipeline.experiments.cross_validation.MANY_TRIALS", 1)
    pd.testing.assert_frame_equal(run_leaderboard(corpus, models, jobs=2).leaderboard, expected)


def test_only_the_workers_of_a_fit_keep_jax_on_one_thread(monkeypatch):
    monkeypatch.delenv("PJRT_NPROC", raising=False)

    def settings():
        import jax

        return os.environ.get("PJRT_NPROC"), jax.config.read("jax_cpu_enable_async_dispatch")

    def found(jobs, prepare):
        return set(parallel.spread(settings, [()] * 2, 2, jobs, "", prepare=prepare))

    assert found(2, use_one_thread) == {("1", False)}
    assert found(2, None) == found(1, use_one_thread) == {(None, True)}
    with parallel_config("threading", n_jobs=2):
        assert found(None, use_one_thread) == {(None, True)}
