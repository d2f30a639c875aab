"""The leaderboard in the short form that people read: terminal, Markdown, LaTeX and page."""

from collections.abc import Mapping

import pandas as pd

ADAPTIVE_MARK = "†"
ADAPTIVE_NOTE = f"{ADAPTIVE_MARK} has seen the same speaker's other descriptions: not an equal."
COLUMNS = {
    "masi": "MASI",
    "accuracy": "accuracy",
    "uniqueness": "unique",
    "minimality": "minimal",
    "length": "length",
    "over_specification_without_noun": "over-spec.",
    "log_likelihood": "log-lik.",
}


def readable(leaderboard: pd.DataFrame) -> pd.DataFrame:
    """Best Dice first, then people, then adaptive models apart. All cells are text."""
    rows = leaderboard.sort_values(["domain", "adaptive", "dice"], ascending=[True, True, False])
    marks = rows["adaptive"].map({True: f" {ADAPTIVE_MARK}", False: ""})
    dice = zip(*(map(_number, rows[name]) for name in ("dice", "dice_low", "dice_high")))
    table = pd.DataFrame({"domain": rows["domain"], "model": rows["model"] + marks})
    table["Dice [95%]"] = [f"{mean} [{low}, {high}]" if low else mean for mean, low, high in dice]
    for name, title in COLUMNS.items():
        table[title] = [_number(value, 2) for value in rows[name]]
    table["impossible"] = [_number(value, 0) for value in rows["cannot_produce"]]
    return table.reset_index(drop=True)


def footnotes(leaderboard: pd.DataFrame, synthetic: bool, missing: Mapping[str, str]) -> list[str]:
    notes = [
        "Over-specification leaves the noun aside. Log-likelihood is the mean over the "
        "descriptions that every model can produce; impossible counts those that this one cannot."
    ]
    notes += [ADAPTIVE_NOTE] * bool(leaderboard["adaptive"].any())
    notes += [f"{model} is not scored: {reason}." for model, reason in missing.items()]
    return notes + ["These scores are on synthetic data."] * synthetic


def _number(value: float, digits: int = 3) -> str:
    return "" if pd.isna(value) else f"{value:.{digits}f}"
