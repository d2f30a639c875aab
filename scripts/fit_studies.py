"""Time each shipped study's posterior on its authors' data, as a whole process.

Then compare the incremental speaker with the global one, language by language.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from pipeline import load_model, open_results, read_corpus, save_model
from pipeline.reporting.tables import markdown
from pipeline.resampling import mean_with_interval, speaker_numbers

INCREMENTAL, GLOBAL = "waldon-degen-2021", "waldon-degen-2021-global"
FOLDERS = {
    "degen-2020-size-colour": "degen_2020",
    "degen-2020-typicality": "degen_2020_typicality",
    "degen-2020-nominal": "degen_2020_nominal",
    "frank-2016": "frank_2016",
    "kreiss-degen-2020": "kreiss_degen_2020",
    INCREMENTAL: "waldon_degen_2021",
    f"{INCREMENTAL},{GLOBAL}": "waldon_degen_2021",
}


def timed_posterior(models: str, trials: Path, out: Path) -> dict[str, object]:
    arguments = ["--model", models, "--corpus", trials, "--out", out, "--method", "posterior"]
    start = time.perf_counter()
    subprocess.check_output([sys.executable, "-m", "pipeline.fit", *map(str, arguments)])
    seconds, results = time.perf_counter() - start, open_results(out)
    return {
        "model": Path(models).name,
        "seconds": round(seconds),
        "fewest effective samples": round(results.table("parameters")["ess"].min()),
        "verdict": " / ".join(results.table("fits")["verdict"]),
    }


def by_language(trials: Path, out: Path) -> pd.DataFrame:
    """Leave-one-out log-likelihood a trial, with intervals from resampling speakers."""
    corpus = read_corpus(trials)
    names = corpus.column("trial")
    table = pd.read_csv(out / "trial_likelihoods.csv")
    left_out = table.pivot_table("left_out", "trial", "model").loc[names]
    left_out["difference"] = left_out[INCREMENTAL] - left_out[GLOBAL]
    language = pd.read_csv(trials).groupby("trial")["language"].first()[names].to_numpy()
    groups = {own: language == own for own in sorted(set(language))} | {"both": language != ""}
    rows = []
    for name, kept in groups.items():
        speakers = speaker_numbers(corpus.select(kept))
        ends = mean_with_interval(left_out[kept].to_numpy(), speakers, seed=0).T
        cells = ("{:.3f} [{:.3f}, {:.3f}]".format(*own) for own in ends)
        rows.append({"language": name, "trials": kept.sum(), **dict(zip(left_out, cells))})
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each study's folder, with its trials.csv")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        rows, pooled = [], Path(scratch, "random-effect.model.json")
        model = load_model(INCREMENTAL)
        cost = {
            "prior": model.keys["parameters"]["color_cost"],
            "by": "speaker",
            "spread": "halfnormal(1)",
        }
        save_model(model.replace(color_cost=cost, name="random-effect"), pooled)
        for number, (models, folder) in enumerate(
            ({str(pooled): FOLDERS[INCREMENTAL]} | FOLDERS).items()
        ):
            trials, out = data / folder / "trials.csv", Path(scratch, str(number))
            rows.append(timed_posterior(models, trials, out))
        print(markdown(pd.DataFrame(rows)), markdown(by_language(trials, out)), sep="\n\n")


if __name__ == "__main__":
    main()
