"""Time the engine beside JAX and memo on the same distinct games, and check the answers.

Needs `pip install ".[peers]"`. Pass a corpus to use its scenes and inventory.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import jax
import numpy as np
import pandas as pd
import with_jax
import with_memo

from pipeline import read_corpus, sample_corpus
from pipeline.experiments.two_word import TASK_OBJECTS, domain_games, select_trials
from pipeline.reporting.tables import markdown
from pipeline.rsa import agents
from pipeline.rsa.shared_tree import SharedTree
from pipeline.speakers.rational import MODELS

ROWS = {"target": agents.FIRST_REFERENT, "all": agents.EVERY_REFERENT}
TURNS = 5  # the rivals take turns, so that a machine's drift favours none
DENSE_BATCH = 20_000  # memo's dense arrays for more games than this take too many gigabytes


def distinct_games(truth: Any, words: list[str], count: int) -> Any:
    """Real scenes with the objects' positions shuffled again, as the corpus's own are."""
    rng = np.random.default_rng(0)
    games = truth[..., rng.integers(truth.shape[-1], size=3 * count)]
    cells = rng.random((15, 3 * count)).argsort(0)[: truth.shape[1]]
    for row, (name, _, value) in zip(games, (word.partition(":") for word in words)):
        if name in ("x-dimension", "y-dimension") and value.isdigit():
            row[:] = (cells % 5 if name[0] == "x" else cells // 5) + 1 == int(value)
    kept = first_of_each(games)[:count]
    if len(kept) < count:
        raise SystemExit(f"these scenes give only {len(kept):,} distinct games")
    return np.ascontiguousarray(games[..., kept])


def first_of_each(games: Any) -> Any:
    packed = np.packbits(games.reshape(-1, games.shape[-1]), axis=0).T.copy()
    return np.flatnonzero(~pd.Series(map(bytes, packed)).duplicated())


def seconds(run: Callable[[], Any]) -> float:
    """The best of at least two runs."""
    times: list[float] = []
    start = time.perf_counter()
    while len(times) < 2 or time.perf_counter() - start < 0.1:
        before = time.perf_counter()
        jax.block_until_ready(run())
        times.append(time.perf_counter() - before)
    return min(times)


def compare(speaker: with_jax.Speaker, truth: Any, rows: slice) -> dict[str, float]:
    """Games a second. Peers get their input in their own layout, already on their device."""
    shared = SharedTree(speaker.words, speaker.incremental)
    size = TASK_OBJECTS // truth.shape[1]
    batches = [truth[..., at : at + size].copy() for at in range(0, truth.shape[-1], size)]

    def solve(games: Any) -> Any:
        return shared.speaker(shared.listener(games, rows), speaker.step_costs, speaker.alpha)

    def ours() -> list[Any]:  # a batch at a time, as the commands take them
        return [*map(solve, batches)]

    def ours_in_one_array() -> Any:  # as the peers answer
        answer, end = np.empty(expected.shape), 0
        for part in batches:
            own = slice(end, end := end + part.shape[-1])
            answer[..., own] = solve(part)
        return answer

    expected, games_first = np.concatenate(ours(), -1), jax.device_put(truth.transpose(2, 0, 1))
    dense_batch = games_first[:DENSE_BATCH] if speaker.incremental else games_first
    peers = {
        "memo": partial(with_memo.build(speaker, rows, truth.shape[1]), dense_batch),
        "JAX": partial(with_jax.build(speaker, rows, False), games_first),
        "games last": partial(with_jax.build(speaker, rows, True), jax.device_put(truth)),
    }
    games = dict.fromkeys(["ours", "one array"], truth.shape[-1])
    for name, run in peers.items():
        answer = np.asarray(run())
        answer = answer if name == "games last" else answer.transpose(1, 2, 0)
        count = games[name] = answer.shape[-1]
        if answer.dtype != np.float64 or not np.allclose(answer, expected[..., :count], 1e-12, 0):
            raise SystemExit(f"{name} gives other answers")
    runs: dict[str, Callable[[], Any]] = {"ours": ours, "one array": ours_in_one_array, **peers}
    turns = [{name: seconds(run) for name, run in runs.items()} for _ in range(TURNS)]
    speed = {name: games[name] / min(turn[name] for turn in turns) for name in runs}
    speed["ours"] = max(speed["ours"], speed.pop("one array"))
    speed["JAX"] = max(speed["JAX"], speed.pop("games last"))
    return speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="default: the synthetic sample")
    parser.add_argument("--alpha", type=float, default=1)
    parser.add_argument("--games", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # one core each, as a worker has; before JAX counts them
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_enable_x64", True)
    corpus = read_corpus(options.corpus) if options.corpus else sample_corpus()
    rows = []
    for domain, trials, inventory in domain_games(select_trials(corpus, 2), "spoken"):
        games = distinct_games(trials.truth(inventory.words), inventory.words, max(options.games))
        words = inventory.numbered[SharedTree(inventory.numbered, incremental=True).best_order]
        speakers = {m: with_jax.Speaker(words, m == "IP", options.alpha) for m in MODELS}
        print(f"{corpus.name}, {domain}: {len(inventory)} utterances")
        for model, wanted, count in product(MODELS, ROWS, options.games):
            speed = compare(speakers[model], games[..., :count].copy(), ROWS[wanted])
            ours = speed.pop("ours")
            row = {"speaker": model, "rows": wanted, "domain": domain, "games": f"{count:,}"}
            peers = {peer: f"{rate / 1e6:.2f} ({ours / rate:.1f}x)" for peer, rate in speed.items()}
            rows.append({**row, "ours": f"{ours / 1e6:.2f}", **peers})
    print("\nMillions of games a second (and ours as a multiple):\n")
    print(markdown(pd.DataFrame(rows).sort_values(["speaker", "rows"], kind="stable")))


if __name__ == "__main__":
    main()
