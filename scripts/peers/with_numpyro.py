"""The typicality model as one would write it in JAX, with chains in parallel and float64."""

import sys
from pathlib import Path

import jax
import numpy as np
import numpyro
import pandas as pd
from arviz_stats.base import array_stats
from numpyro.distributions import Uniform
from numpyro.infer import MCMC, NUTS

RANGES = {"alpha": (0, 20), "color": (0.5, 1), "type": (0.5, 1), "weight": (0, 5), "mix": (0, 1)}


def arrays(folder: Path) -> list[np.ndarray]:
    """[trial, utterance, object], with repeated utterances masked, and what was said."""
    norms = pd.read_csv(folder / "typicality.csv").set_index(["utterance", "color", "type"])
    rating, rows = norms["typicality"].to_dict(), []
    for _, trial in pd.read_csv(folder / "trials.csv").groupby("trial"):
        trial = trial.sort_values("target", ascending=False)
        objects = list(zip(trial["color"], trial["type"]))
        options = [pair for c, t in objects for pair in ((c, ""), ("", t), (c, t))]
        text, (colour, kind) = trial["description"].iloc[0], objects[0]
        rows.append(
            (
                [[[word == value for word, value in zip(u, o)] for o in objects] for u in options],
                [[[bool(word) for word in u]] for u in options],
                [[rating.get((" ".join(u).strip(), *o), 0) for o in objects] for u in options],
                [u not in options[:n] for n, u in enumerate(options)],
                options.index((colour * ("color" in text), kind * ("type" in text))),
            )
        )
    return [np.array(column) for column in zip(*rows)]


def main() -> None:
    folder, mass, out = sys.argv[1:]
    numpyro.set_host_device_count(4)
    numpyro.enable_x64()
    true, has_word, typicality, distinct, said = arrays(Path(folder))
    jnp = jax.numpy

    def model() -> None:
        p = {name: numpyro.sample(name, Uniform(*ends)) for name, ends in RANGES.items()}
        colour, kind = (
            jnp.where(has_word[..., n], jnp.where(true[..., n], p[a], 1 - p[a]), 1)
            for n, a in enumerate(("color", "type"))
        )
        meaning = p["weight"] * (p["mix"] * colour * kind + (1 - p["mix"]) * typicality)
        utility = p["alpha"] * jax.nn.log_softmax(meaning, 2)[..., 0]
        speaker = jax.nn.log_softmax(jnp.where(distinct, utility, -jnp.inf), 1)
        numpyro.factor("said", speaker[np.arange(len(said)), said].sum())

    kernel = NUTS(model, dense_mass=mass == "dense")
    mcmc = MCMC(kernel, num_warmup=500, num_samples=1000, num_chains=4, progress_bar=False)
    mcmc.run(jax.random.key(0))
    draws = np.stack([mcmc.get_samples(group_by_chain=True)[name] for name in RANGES], -1)
    summary = {"estimate": draws.mean((0, 1)), "ess": array_stats.ess(draws, 0, 1)}
    pd.DataFrame(summary).to_csv(Path(out, "parameters.csv"))


if __name__ == "__main__":
    main()
