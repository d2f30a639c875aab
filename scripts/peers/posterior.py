"""Time `fit --method posterior` beside the same model in plain JAX with NumPyro's NUTS.

Both are whole processes, with 4 chains of 1,000 draws. Pass the folder with the trials and norms
of experiment 2 of Degen et al. (2020), or none for the synthetic example.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from pipeline.models.files import studies

MODEL = "degen-2020-typicality"


def timed(name: str, arguments: list[object], out: Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    seconds, table = time.perf_counter() - start, pd.read_csv(out / "parameters.csv")
    rate = table["ess"].min() / seconds
    means = ", ".join(f"{mean:.2f}" for mean in table["estimate"])
    print(
        f"{name}: {seconds:.1f} s, {table['ess'].min():.0f} effective, {rate:.1f} a second; {means}"
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=studies()[MODEL].parent)
    folder = parser.parse_args().folder
    script = Path(__file__).with_name("with_numpyro.py")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        fit = ["-m", "pipeline.fit", "--model", MODEL, "--method", "posterior"]
        ours = timed("ours", [*fit, "--corpus", folder / "trials.csv", "--out", out], out)
        peers = [
            timed(f"NumPyro, {mass} mass", [script, folder, mass, out], out)
            for mass in ("diagonal", "dense")
        ]
    print(f"Ours is {ours / peers[0]:.1f} and {ours / peers[1]:.1f} times those.")


if __name__ == "__main__":
    main()
