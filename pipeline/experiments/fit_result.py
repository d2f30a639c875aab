"""What a fit gives, whichever kind of model it is of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from pipeline.errors import PipelineError
from pipeline.fitting.estimation import Estimation
from pipeline.fitting.uncertainty import UNIDENTIFIED
from pipeline.models.formulas import formula_name
from pipeline.resampling import speaker_numbers
from pipeline.scoring.standings import likelihood_standings, paired
from pipeline.trials.corpus import Corpus

TRACED_PARAMETERS, TRACED_DRAWS = 8, 250


@dataclass(frozen=True)
class FitResult:
    """A table that does not apply to a fit is empty."""

    speakers: dict[str, Any]
    """Each fitted speaker or `Model`, by name."""
    parameters: pd.DataFrame
    fits: pd.DataFrame
    """Each model's log-likelihood, and whether its fit converged."""
    trial_likelihoods: pd.DataFrame
    held_out: pd.DataFrame
    """Mean held-out or leave-one-out log-likelihood, on the trials that all models can produce."""
    held_out_pairs: pd.DataFrame
    rates: pd.DataFrame
    """Observed and fitted rates of each response, on the trials used for fitting."""
    predicted: pd.DataFrame
    """For the built-in speakers, the same for each attribute where it is needed or needless."""
    traces: pd.DataFrame
    """Some of the first parameters' draws, for plots."""
    draws: dict[str, pd.DataFrame]
    counts: dict[str, int]

    @property
    def models(self) -> dict[str, Any]:
        """`speakers`, under a name that suits listeners too."""
        return self.speakers


class Fitted(NamedTuple):
    domain: str
    model: str
    estimation: Estimation
    tables: dict[str, pd.DataFrame]  # "rates" and "predicted", where they apply


def gather(
    fits: Sequence[Fitted],
    models: dict[str, Any],
    held_out: Mapping[str, pd.Series],
    parts: Mapping[str, Corpus],
    counts: dict[str, int],
    seed: int,
) -> FitResult:
    """`held_out` has each model's log-likelihood by trial, and `parts` each domain's trials."""
    tables: dict[str, list[pd.DataFrame]] = {
        name: [] for name, kind in FitResult.__annotations__.items() if kind is pd.DataFrame
    }
    draws = {}
    for domain, model, estimation, extra in fits:
        own = extra | {"parameters": estimation.parameters, "trial_likelihoods": estimation.trials}
        own["fits"] = pd.DataFrame([{"trials": len(estimation.trials), **estimation.fit}])
        if estimation.draws is not None:
            draws[model if len(parts) == 1 else f"{model}-{formula_name(domain)}"] = (
                estimation.draws
            )
            own["traces"] = _traces(estimation.draws)
        for name, table in own.items():
            tables[name].append(_labelled(table, domain=domain, model=model))
    for domain, trials in parts.items() if held_out else ():
        names, people = list(held_out), speaker_numbers(trials)
        values = (
            pd.DataFrame(held_out).reindex(trials.column("trial")).fillna(-float("inf")).to_numpy()
        )
        held = likelihood_standings(values, people, seed)
        tables["held_out"].append(_labelled(held, domain=domain, model=names, trials=len(trials)))
        differences = paired(values, names, list(combinations(range(len(names)), 2)), people, seed)
        tables["held_out_pairs"].append(_labelled(differences, domain=domain))
    whole = {
        n: pd.concat(own, ignore_index=True) if own else pd.DataFrame() for n, own in tables.items()
    }
    notes = whole["parameters"].get("note", [])
    if len(notes) and (notes == UNIDENTIFIED).all():
        raise PipelineError(
            f"{next(iter(parts.values())).name}: these trials identify no parameter; "
            "check that scenes have distractors, and that the parameters have an effect in them"
        )
    return FitResult(models, **whole, draws=draws, counts=counts)


def _traces(draws: pd.DataFrame) -> pd.DataFrame:
    names = list(draws.columns[3:-1])
    shown = sorted(names, key=lambda name: "[" in name)[:TRACED_PARAMETERS]
    some = draws[draws[".iteration"] % max(1, draws[".iteration"].max() // TRACED_DRAWS) == 0]
    long = some.melt([".chain", ".iteration"], shown, "parameter", "the value")
    return long.set_axis(["chain", "draw", "parameter", "value"], axis=1)


def _labelled(table: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table]]
