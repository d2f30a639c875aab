"""How often 95% intervals hold the true values, over simulated experiments.

In each, 40 synthetic speakers describe the same 30 random scenes of two to eight objects.
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from pipeline import Model, fit_models, fit_speakers, read_corpus

NAMES = ["size", "colour", "pattern"]
TRUTH = {"alpha": 3.0}
TRUTH |= {f"{name}_cost": cost for name, cost in zip(NAMES, (0.5, 0.2, 0.35))}
TRUTH |= {f"{name}_reliability": v for name, v in zip(NAMES, (0.75, 0.95, 0.85))}
PRIORS = {"alpha": "uniform(0, 20)", "cost": "uniform(-1, 2)", "reliability": "uniform(0.5, 1)"}
MODEL = Model(
    "global speaker",
    {"grammar": NAMES},
    {name: PRIORS[name.split("_")[-1]] for name in TRUTH},
    reliability={name: f"{name}_reliability" for name in NAMES},
    word_cost={name: f"{name}_cost" for name in NAMES},
    truthful=True,  # as the built-in GP is
)
KINDS = ("built-in", "likelihood", "posterior")


def experiment(seed: int, kinds: list[str]) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    design = [
        {"trial": scene, "speaker": "p", "target": int(not index)}
        | {name: f"{name}{rng.integers(2)}" for name in NAMES}
        for scene in range(30)
        for index in range(rng.integers(2, 9))
    ]
    trials = read_corpus(MODEL.replace(**TRUTH).simulate(pd.DataFrame(design), 40, seed))
    tables = []
    for kind in kinds:
        if kind == "built-in":
            table = fit_speakers(trials, ["GP"], seed=seed, jobs=1).parameters
            table["parameter"] = (table["attribute"] + "_" + table["parameter"]).str.lstrip("_")
        else:
            table = fit_models(
                trials, MODEL, kind, chains=2, draws=500, seed=seed, jobs=1
            ).parameters
        truth = table["parameter"].map(TRUTH)
        held = (table["low"] <= truth) & (truth <= table["high"])  # no interval counts as a miss
        tables.append(table[["parameter"]].assign(kind=kind, held=held))
    return pd.concat(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=100)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    tasks = (delayed(experiment)(seed, options.kinds) for seed in range(options.experiments))
    held = pd.concat(Parallel(-1)(tasks))
    print(held.pivot_table("held", "parameter", "kind", margins=True).round(3))


if __name__ == "__main__":
    main()
