"""Score the text models with their settings chosen inside each training fold.

The defaults were developed on TUNA, so its held-out scores may flatter them. Here every setting
is cross-validated within each fold's training trials, and only the winner meets its held-out ones.
"""

import argparse
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from pipeline import Annotator, Corpus, TextModel, read_corpus, score_listeners, score_speakers
from pipeline.experiments.text_trials import TextTrials
from pipeline.reporting.tables import markdown
from pipeline.scoring.scores import agreement

Settings = dict[str, Any]


def with_settings(model: Any, settings: Settings) -> Any:
    vars(model).update(settings)
    return model


def listen(settings: Settings, training: Corpus, test: Corpus) -> pd.DataFrame:
    model = with_settings(TextModel(), settings)
    table = score_listeners(training, model, ["literal"], test=test, jobs=1).listeners
    return table.query("model == 'literal'")[["domain", "trials", "accuracy"]]


def say(settings: Settings, training: Corpus, test: Corpus) -> pd.DataFrame:
    model = with_settings(TextModel(), settings)
    table = score_speakers(training, model, ["global"], test=test, jobs=1).texts
    return table.query("model == 'global'")[["domain", "trials", "edit_distance", "identified"]]


def annotate(settings: Settings, training: Corpus, test: Corpus) -> pd.DataFrame:
    read = with_settings(Annotator(), settings).fit(training).annotate(test)["description"]
    dice = [agreement(*pair)[0] for pair in zip(read, test.column("description"))]
    by_domain = pd.Series(dice).groupby(test.column("domain"))
    return by_domain.agg(trials="size", dice="mean").rename_axis("domain").reset_index()


class Task(NamedTuple):
    score: Callable[[Settings, Corpus, Corpus], pd.DataFrame]
    measure: str
    sign: int  # -1 where lower is better
    grid: dict[str, tuple[Any, ...]]


TASKS = {
    "listen": Task(listen, "accuracy", 1, {"lexicon_weight": (0, 0.5), "shuffled": (0, 0.6, 1)}),
    "say": Task(say, "edit_distance", -1, {"general_samples": (1, 40, 160)}),
    "annotate": Task(
        annotate, "dice", 1, {"least_probability": (0.1, 0.2, 0.35, 0.5), "penalty": (0.05, 0.2, 1)}
    ),
}


def one_fold(name: str, data: TextTrials, fold: int) -> pd.DataFrame:
    task, select = TASKS[name], data.trials.select
    tested = data.folds == fold
    inner = [data.folds == other for other in np.unique(data.folds[~tested])]

    def merit(settings: Settings) -> float:
        table = pd.concat(
            task.score(settings, select(~tested & ~own), select(own)) for own in inner
        )
        return task.sign * np.average(table[task.measure], weights=table["trials"])

    best = max((dict(zip(task.grid, values)) for values in product(*task.grid.values())), key=merit)
    chosen = " and ".join(f"{value:g}" for value in best.values())
    return task.score(best, select(~tested), select(tested)).assign(chosen=chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    data = TextTrials.of(read_corpus(parser.parse_args().corpus), "speaker", 0, None)
    rows = []
    for name, task in TASKS.items():
        folds = Parallel(-1)(delayed(one_fold)(name, data, n) for n in np.unique(data.folds))
        for score in folds[0].columns[2:-1]:
            means = (
                f"{np.average(own[score], weights=own['trials']):.4f} ({domain})"
                for domain, own in pd.concat(folds).groupby("domain")
            )
            chosen = "; ".join(fold["chosen"].iloc[0] for fold in folds)
            rows.append((name, score, ", ".join(means), " and ".join(task.grid), chosen))
    columns = ["task", "score", "held out", "settings", "chosen in each fold"]
    print(markdown(pd.DataFrame(rows, columns=columns)))


if __name__ == "__main__":
    main()
