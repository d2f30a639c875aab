"""The sentences that open the report, each computed from a saved table."""

from collections.abc import Iterator, Mapping

import pandas as pd

from pipeline.scoring.standings import HUMANS


def findings(tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    if "summary" in tables:
        yield from _two_word(tables["summary"])
    if "leaderboard" in tables:
        yield from _leaders(tables["leaderboard"], tables["comparisons"])
    if "held_out" in tables:
        for domain, rows in tables["held_out"].dropna(subset="log_likelihood").groupby("domain"):
            best = rows.loc[rows["log_likelihood"].idxmax()]
            yield (
                f"{domain}: of the fitted speakers, {best['model']} has the highest held-out "
                f"log-likelihood, {best['log_likelihood']:.3f} a trial."
            )


def _two_word(summary: pd.DataFrame) -> Iterator[str]:
    for domain, rows in summary.groupby("domain"):
        gp, ip = (rows[rows["model"] == model].iloc[0] for model in ("GP", "IP"))
        yield (
            f"{domain}: in {gp['trials']:,} trials the incremental speaker (IP) has "
            f"{ip['two_word_optima']:,} two-word optima and the global speaker (GP) "
            f"{gp['two_word_optima']:,}. Per trial, that is {ip['two_word_share']:.0%} and "
            f"{gp['two_word_share']:.0%} of their optima."
        )


def _leaders(leaderboard: pd.DataFrame, comparisons: pd.DataFrame) -> Iterator[str]:
    equals = leaderboard[~leaderboard["adaptive"] & (leaderboard["model"] != HUMANS)]
    for domain, rows in equals.groupby("domain"):
        best = rows.loc[rows["dice"].idxmax()]
        yield (
            f"{domain}: without knowing the speaker, {best['model']} comes closest to people, "
            f"with Dice {best['dice']:.3f}{_interval(best['dice_low'], best['dice_high'])}."
        )
    contrast = comparisons.query("model == 'GP' and baseline == 'IP' and score == 'dice'")
    for row in contrast.itertuples():
        yield (
            f"{row.domain}: IP's Dice minus GP's is "
            f"{-row.difference:.3f}{_interval(-row.high, -row.low)}."
        )


def _interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else f" (95% interval {low:.3f} to {high:.3f})"
