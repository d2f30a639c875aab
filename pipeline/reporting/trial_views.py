"""Every trial of a results folder, with what each run made of it, as the report's data."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any

import pandas as pd

from pipeline.experiments.explorer import explore, restored_trials, trials_file
from pipeline.experiments.two_word import Settings
from pipeline.reporting.folder import Results
from pipeline.reporting.glossary import fitted_ending
from pipeline.trials.corpus import LABELLED_BY
from pipeline.trials.trial import Trial, make_word

View = dict[str, Any]

RUNS = ("evaluate", "benchmark", "fit", "listen", "say")


class Views:
    """Words, texts and names are numbered, which keeps the page small."""

    def __init__(self, results: Results) -> None:
        self._results, self._number = results, defaultdict[str, int](count().__next__)
        self._views: dict[tuple[str, str], View] = {}  # by the test table, if any, and the trial
        self._placeholders: set[str] = set()
        for run in (name for name in RUNS if results.has(trials_file(name))):
            saved = json.loads((results.folder / trials_file(run)).read_bytes())
            trials = restored_trials(saved)
            self._placeholders |= trials.placeholders
            for trial, record in zip(trials, saved["trials"]):
                if (key := (self._source(run), trial.id)) not in self._views:
                    mark = {"modelLabelled": True} if LABELLED_BY in record else {}
                    self._views[key] = self._scene(trial) | mark
            if run == "evaluate":
                self._add_two_word(explore(trials, saved["inventories"], self._settings()))
        self._add("benchmark", "predictions", "described", "description")
        self._add("say", "said", "typed", "text")
        self._add_likelihoods()
        self._add_beliefs()

    def data(self) -> dict[str, Any]:
        names = [name for _, name in self._views]
        clash = len(set(names)) < len(names)
        trials = [
            view | {"id": f"{name} ({source})" if clash and source else name}
            for (source, name), view in self._views.items()
        ]
        most = self._settings().max_words if "evaluate" in self._results.runs else None
        return {
            "words": list(self._number),
            "placeholders": sorted(self._placeholders),
            "mostWords": most,
            "trials": trials,
        }

    def _settings(self) -> Settings:
        return Settings(**self._results.settings("evaluate"))

    def _source(self, run: str) -> str:
        return self._results.settings(run).get("test", "")

    def _numbered(self, words: Iterable[str]) -> list[int]:
        return [self._number[word] for word in words]

    def _scene(self, trial: Trial) -> View:
        objects = [self._numbered(make_word(*pair) for pair in e.items()) for e in trial.entities]
        labels = {name: getattr(trial, name) for name in ("domain", "condition", "text")}
        return labels | {"said": self._numbered(trial.description), "objects": objects}

    def _add_two_word(self, views: Iterable[View]) -> None:
        for view in views:
            self._views["", view["trial"].id]["game"] = {
                "trueUtterances": view["true_utterances"],
                "utterances": [
                    (self._numbered(words), *rest) for words, *rest in view["utterances"]
                ],
                "reach": [(self._numbered(words), value) for words, value in view["reach"].items()],
                "beliefs": [(self._numbered(words), *rest) for words, *rest in view["beliefs"]],
            }

    def _rows(self, run: str, name: str) -> Iterable[tuple[View, dict[str, Any]]]:
        """The rows of a per-trial table that are about a trial which is shown."""
        if not self._results.has(f"{name}.csv"):
            return []
        table, source = self._results.table(name), self._source(run)
        shown = table[table["trial"].isin([trial for own, trial in self._views if own == source])]
        return ((self._views[source, row["trial"]], row) for row in shown.to_dict("records"))

    def _add(self, run: str, table: str, key: str, column: str) -> None:
        for view, row in self._rows(run, table):
            view.setdefault(key, []).append(self._numbered([row["model"], row[column]]))

    def _add_likelihoods(self) -> None:
        ending = fitted_ending(self._results.runs.get("fit", {}).get("tables", ()))
        for view, row in self._rows("fit", "trial_likelihoods"):
            name, value = self._number[row["model"] + ending], row["log_likelihood"]
            view.setdefault("fitted", []).append((name, round(max(value, -1e9), 3)))

    def _add_beliefs(self) -> None:
        for view, row in self._rows("listen", "beliefs"):
            values = [v for k, v in row.items() if k == "target" or k.startswith("object ")]
            beliefs = [round(value, 2) for value in values if pd.notna(value)]
            history = view.setdefault("heard", {}).setdefault(row["model"], [])
            history.append((self._number[row["word"]], beliefs))
