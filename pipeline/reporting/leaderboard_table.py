"""The leaderboard in the short form that people read: terminal, Markdown, LaTeX and page."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from pipeline.reporting.findings import Difference, pairs_of
from pipeline.reporting.tables import rounded, with_interval
from pipeline.scoring.standings import HUMANS

ADAPTIVE_MARK = "†"
ADAPTIVE_NOTE = f"{ADAPTIVE_MARK} has seen the same speaker's other descriptions: not an equal."
BEHIND = "behind the best [95%]"
COLUMNS = {
    "masi": "MASI",
    "accuracy": "accuracy",
    "uniqueness": "unique",
    "minimality_without_noun": "minimal",
    "length": "length",
    "over_specification_without_noun": "over-spec.",
    "log_likelihood": "log-lik.",
}


def readable(leaderboard: pd.DataFrame) -> pd.DataFrame:
    """Best Dice first, then people, then adaptive models apart. All cells are text."""
    rows = leaderboard.assign(people=leaderboard["model"] == HUMANS).sort_values(
        ["domain", "adaptive", "people", "dice"], ascending=[True, True, True, False]
    )
    marks = rows["adaptive"].map({True: f" {ADAPTIVE_MARK}", False: ""})
    table = pd.DataFrame({"domain": rows["domain"], "model": rows["model"] + marks})
    table["Dice [95%]"] = list(
        map(with_interval, rows["dice"], rows["dice_low"], rows["dice_high"])
    )
    for name in rows.filter(COLUMNS):
        table[COLUMNS[name]] = [rounded(value, 2) for value in rows[name]]
    table["impossible"] = [rounded(value, 0) for value in rows["cannot_produce"]]
    return table


def behind_the_best(
    rows: pd.DataFrame, pairs: pd.DataFrame | None, score: str, lower_is_better: bool = False
) -> pd.Series:
    """Each row's paired difference from the best of its equals, as text. People are no rival."""
    rivals = rows[rows["model"] != HUMANS].dropna(subset=score)
    found = pd.Series("", rows.index, object)
    for (domain, *_), equals in rivals.groupby(list(rivals.filter(["domain", "adaptive"]))):
        best = equals.sort_values(score, ascending=lower_is_better, kind="stable")["model"].iloc[0]
        own = pairs_of(pairs, domain, score if pairs is not None and "score" in pairs else None)
        for index, model in equals["model"].items():
            gap = Difference.of(own, model, best)
            found[index] = (
                f"{gap}{', a tie' * gap.is_tie}" if gap else "0, the best" * (model == best)
            )
    return found


def footnotes(leaderboard: pd.DataFrame, synthetic: bool, missing: Mapping[str, str]) -> list[str]:
    notes = [
        "Minimal and over-specified leave the noun aside. Log-likelihood is the mean over the "
        "descriptions that every model can produce; impossible counts those that this one cannot."
    ]
    if leaderboard.loc[leaderboard["model"] == HUMANS, "dice"].notna().any():
        notes.append(
            "People's Dice, MASI and accuracy are with others who described the same scene."
        )
    notes += [ADAPTIVE_NOTE] * bool(leaderboard["adaptive"].any())
    return notes + not_scored(missing) + ["These scores are on synthetic data."] * synthetic


def not_scored(missing: Mapping[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for model, reason in missing.items():
        by_reason[reason].append(model)
    return [
        f"{', '.join(models)} {'are' if models[1:] else 'is'} not scored: {reason}."
        for reason, models in by_reason.items()
    ]
