"""What each run found, in sentences that go no further than their paired intervals."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from pipeline.errors import some
from pipeline.fitting.estimation import CONVERGED
from pipeline.reporting.tables import rounded, with_interval
from pipeline.scoring.standings import HUMANS, NO_WORDS
from pipeline.trials.trial import Trial

Tables = Mapping[str, pd.DataFrame]

CLEAR = 0.9  # the share of a speaker's texts from which a reader must pick the target


class Difference(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, pairs: pd.DataFrame, model: str, baseline: str) -> Difference | None:
        """`model` minus `baseline`, from one domain's paired differences in one score."""
        for row in pairs.itertuples():
            if (row.model, row.baseline) == (model, baseline):
                return cls(row.difference, row.low, row.high)
            if (row.baseline, row.model) == (model, baseline):
                return cls(-row.difference, -row.high, -row.low)
        return None

    @property
    def is_tie(self) -> bool:
        return self.low <= 0 <= self.high

    def __str__(self) -> str:
        return with_interval(*self)


def covered(counts: Mapping[str, int]) -> str:
    """Which trials a run is about."""
    return "Trials: " + "; ".join(f"{n:,} {what}" for what, n in counts.items() if n) + "."


def has_two_word_question(tables: Tables) -> bool:
    """Counting two-word optima says whose optima are longer only if none has more than two."""
    return tables["lengths"]["words"].max() <= 2 and tables["summary"]["two_word_optima"].any()


def two_word(tables: Tables) -> Iterator[str]:
    lengths = tables["lengths"].assign(total=lambda own: own["words"] * own["share"])
    for domain, rows in tables["summary"].groupby("domain"):
        gp, ip = (rows[rows["model"] == model].iloc[0] for model in ("GP", "IP"))
        if has_two_word_question(tables):
            finding = (
                f"the incremental speaker (IP) has {ip['two_word_optima']:,} two-word optima and "
                f"the global speaker (GP) {gp['two_word_optima']:,}. That is "
                f"{ip['two_word_share']:.0%} and {gp['two_word_share']:.0%} of the trials."
            )
        else:
            mean = lengths[lengths["domain"] == domain].groupby("source")["total"].sum()
            finding = (
                f"the best utterances of the incremental speaker (IP) have {mean.get('IP', 0):.2f} "
                f"words on average, those of the global speaker (GP) {mean.get('GP', 0):.2f}, and "
                f"people's descriptions {mean[HUMANS]:.2f}."
            )
        yield _about(domain, gp["trials"], finding)


def leaderboard(tables: Tables) -> Iterator[str]:
    board = tables["leaderboard"]
    for domain, rows in board[~board["adaptive"] & (board["model"] != HUMANS)].groupby("domain"):
        pairs = pairs_of(tables["comparisons"], domain, "dice")
        yield _about(domain, rows["trials"].max(), _leader(rows, pairs, "dice", "Dice"))
        if gap := Difference.of(pairs, "IP", "GP"):
            finding = f"at the paper's settings, IP {_against(gap)} GP in Dice: {gap}."
            yield _about(domain, rows["trials"].max(), finding)


def fit(tables: Tables) -> Iterator[str]:
    held_out = tables.get("held_out", pd.DataFrame(columns=["domain", "log_likelihood"]))
    compared = {
        d: rows
        for d, rows in held_out.dropna(subset="log_likelihood").groupby("domain")
        if len(rows) > 1
    }
    for domain, rows in compared.items():
        pairs = pairs_of(tables.get("held_out_pairs"), domain)
        finding = _leader(rows, pairs, "log_likelihood", "held-out log-likelihood a trial")
        yield _about(domain, rows["likelihood_trials"].max(), finding, " that all can produce")
    for row in tables["fits"].itertuples() if "fits" in tables else ():
        if row.domain not in compared or row.verdict != CONVERGED:
            finding = (
                f"{row.model} has log-likelihood {rounded(row.log_likelihood)}; {row.verdict}."
            )
            yield _about(row.domain, row.trials, finding)


def listening(tables: Tables) -> Iterator[str]:
    for domain, rows in tables["listeners"].groupby("domain"):
        pairs, trials = pairs_of(tables["listener_pairs"], domain, "accuracy"), rows["trials"].max()
        models = rows[~rows["model"].isin([HUMANS, NO_WORDS])]
        finding = _leader(models, pairs, "accuracy", "accuracy")
        for people in rows.loc[rows["model"] == HUMANS, "accuracy"]:
            finding += f" People reach {rounded(people)}."
        yield _about(domain, trials, finding)


def saying(tables: Tables) -> Iterator[str]:
    """Saying little comes close to any text, so unclear speakers lead only if all are unclear."""
    for domain, rows in tables["texts"].dropna(subset="edit_distance").groupby("domain"):
        pairs = pairs_of(tables["text_pairs"], domain, "edit_distance")
        clear = rows[(rows["identified"] >= CLEAR) | (rows["identified"].max() < CLEAR)]
        among = " among clear speakers" * (1 < len(clear) < len(rows))
        finding = _leader(clear, pairs, "edit_distance", f"edit distance{among}", True)
        best, closest = (own.loc[own["edit_distance"].idxmin()] for own in (clear, rows))
        finding += f" A reader picks the target from {best['identified']:.0%} of its texts."
        if closest["model"] != best["model"]:
            finding += (
                f" {closest['model']} has {rounded(closest['edit_distance'])}, "
                f"but only {closest['identified']:.0%}."
            )
        yield _about(domain, best["trials"], finding)


def annotation(tables: Tables) -> Iterator[str]:
    for domain, rows in tables["annotation"].groupby("domain"):
        none, best = rows.iloc[0], rows.iloc[-1]
        dice = with_interval(best["dice"], best["dice_low"], best["dice_high"])
        finding = f"descriptions read from text have Dice {dice}"
        finding += (
            f", and {rounded(none['dice'])} with nothing annotated." if len(rows) > 1 else "."
        )
        yield _about(domain, best["trials"], finding)


def pairs_of(pairs: pd.DataFrame | None, domain: object, score: str | None = None) -> pd.DataFrame:
    if pairs is None:
        return pd.DataFrame()
    own = pairs[pairs["domain"] == domain]
    return own if score is None else own[own["score"] == score]


def _leader(
    rows: pd.DataFrame, pairs: pd.DataFrame, score: str, title: str, lower_is_better: bool = False
) -> str:
    ranked = rows.sort_values(score, ascending=lower_is_better, kind="stable")
    best, *others = ranked["model"]
    value = with_interval(*ranked.iloc[0][[score, f"{score}_low", f"{score}_high"]])
    gaps = {other: gap for other in others if (gap := Difference.of(pairs, best, other))}
    if tied := [other for other, gap in gaps.items() if gap.is_tie]:
        return f"{best} is tied with {some(tied, 4)} for the best {title}: {value} for {best}."
    if not gaps:
        return f"{best} has {title} {value}."
    second, gap = next(iter(gaps.items()))
    if pd.isna(gap.low):
        return f"{best} has the best {title}, {value}, but too few people took part to test that."
    return f"{best} has the best {title}, {value}, and differs from {second} by {gap}."


def _against(gap: Difference) -> str:
    if pd.isna(gap.low):
        return "minus"
    return "is tied with" if gap.is_tie else "is ahead of" if gap.value > 0 else "is behind"


def _about(domain: object, trials: float, finding: str, which: str = "") -> str:
    where = "" if domain == Trial.domain else f" {domain}"
    return f"In {trials:,.0f}{where} trials{which}, {finding}"
