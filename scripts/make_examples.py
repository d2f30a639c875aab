"""Write the small synthetic tables that lie beside the shipped models."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pipeline import load_model
from pipeline.models.files import studies

Scene = list[dict[str, Any]]

COLOURS = ["red", "green", "yellow"]
FRUIT = {"cherry": "red", "lime": "green", "lemon": "yellow"}
KINDS = {"poodle": "dog", "terrier": "dog", "robin": "bird", "kayak": "boat"}
CLASSES = {"dog": "animal", "bird": "animal", "boat": "vehicle"}
GRADED = {"size_reliability": 0.8, "color_reliability": 0.95, "size_cost": 0.1, "color_cost": 0.1}


def design(scenes: list[tuple[dict[str, str], Scene]], who: str = "speaker") -> pd.DataFrame:
    """A scene's first object is a speaker's target."""
    rows = [
        {"trial": number + 1, who: "p", **labels, **own}
        | ({"target": int(not index)} if who == "speaker" else {})
        for number, (labels, scene) in enumerate(scenes)
        for index, own in enumerate(scene)
    ]
    return pd.DataFrame(rows)


def pins(language: str | None = None) -> list[tuple[dict[str, str], Scene]]:
    others = {
        "size is enough": ["big blue", "big red"],
        "color is enough": ["small red", "big red"],
    }
    return [
        (
            {"condition": condition}
            | ({"language": language, "speaker": language} if language else {}),
            [
                dict(zip(("size", "color", "type"), f"{pin} pin".split()))
                for pin in ["small blue", *rest, *rest[1:] * extra]
            ],
        )
        for (condition, rest), extra in product(others.items(), range(3))
    ]


def write(
    name: str, trials: pd.DataFrame, repeats: int, values: dict[str, float], **tables: pd.DataFrame
) -> None:
    folder = studies()[name].parent
    for table, rows in tables.items():
        rows.to_csv(folder / f"{table}.csv", index=False, lineterminator="\n")
    simulated = load_model(name).replace(**values).simulate(trials, repeats)
    simulated.to_csv(folder / "trials.csv", index=False, lineterminator="\n")


def main() -> None:
    rng = np.random.default_rng(0)
    write("degen-2020-size-colour", design(pins()), 20, GRADED | {"alpha": 20})
    write("waldon-degen-2021", design(pins("english") + pins("spanish")), 10, GRADED | {"alpha": 7})

    fruit = [{"color": colour, "type": kind} for kind, colour in product(FRUIT, COLOURS)]
    scenes = [
        (
            {"condition": "typical" if FRUIT[f["type"]] == f["color"] else "atypical"},
            [f, *(fruit[(n + k) % 9] for k in (4, 6 - n % 2 * 5))],
        )
        for n, f in enumerate(fruit)
    ]
    norms = [
        {"utterance": said, **f, "typicality": rating}
        for f in fruit
        for said, rating in (
            (f["color"], 0.6),
            (f["type"], 0.4 + 0.5 * (FRUIT[f["type"]] == f["color"])),
            (f"{f['color']} {f['type']}", 0.9),
        )
    ]
    values = {
        "alpha": 8,
        "color_reliability": 0.9,
        "type_reliability": 0.95,
        "weight": 2,
        "mix": 0.5,
    }
    write("degen-2020-typicality", design(scenes), 14, values, typicality=pd.DataFrame(norms))

    names = [
        {"utterance": said, "item": item, "typicality": round(rng.uniform(*span), 2), "truth": 1}
        for item, kind in KINDS.items()
        for said, span in ((item, (0.8, 1)), (kind, (0.5, 0.9)), (CLASSES[kind], (0.3, 0.6)))
    ]
    words = sorted({str(row["utterance"]) for row in names})
    costs = pd.DataFrame({"utterance": words, "length": [len(word) / 10 for word in words]})
    costs["rarity"] = rng.uniform(size=len(words)).round(2)
    pairs = [
        (
            {"condition": "same kind" if KINDS[a] == KINDS[b] else "other kind"},
            [{"item": a}, {"item": b}],
        )
        for a, b in product(KINDS, KINDS)
        if a != b
    ]
    values = {"alpha": 6, "length_cost": 2, "rarity_cost": 0.5, "weight": 1.5, "mix": 0.3}
    write(
        "degen-2020-nominal", design(pairs), 12, values, typicality=pd.DataFrame(names), costs=costs
    )

    faces = [{"mustache": "yes"}, {"glasses": "yes"}, {"glasses": "yes", "hat": "yes"}]
    saliences = {
        "even": (0.33, 0.33, 0.34),
        "hat stands out": (0.2, 0.2, 0.6),
        "glasses stand out": (0.2, 0.6, 0.2),
    }
    choices = [
        (
            {"condition": condition, "heard": f"{word}:yes"},
            [face | {"salience": s} for face, s in zip(faces, own)],
        )
        for (condition, own), word in product(saliences.items(), ("glasses", "hat"))
    ]
    write("frank-2016", design(choices, "listener"), 25, {"alpha": 2.5, "lapse": 0.15})

    shown = {"target": "yellow cup", "competitor": "yellow hat", "distractor": "green key"}
    clicks = [
        (
            {"condition": condition, "heard": "color:yellow"},
            [
                dict(zip(("role", "color", "type"), (role, *thing.split())))
                for role, thing in (shown | {"contrast": other}).items()
            ],
        )
        for condition, other in (("contrast", "red cup"), ("no contrast", "red pen"))
    ]
    rates = [
        ("contrast", "target", 0.95),
        ("no contrast", "target", 0.4),
        ("contrast", "competitor", 0.4),
        ("no contrast", "competitor", 0.4),
    ]
    production = pd.DataFrame(rates, columns=["condition", "role", "color_rate"])
    write(
        "kreiss-degen-2020",
        design(clicks, "listener"),
        50,
        {"alpha": 1, "lapse": 0.05},
        production=production,
    )


if __name__ == "__main__":
    main()
