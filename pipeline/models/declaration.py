"""A model's keys, checked and parsed, before it meets any trials."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

from pipeline import limits
from pipeline.errors import PipelineError, as_names, choice, expect, flag, number, some, whole
from pipeline.models.formulas import Formula, formula_name
from pipeline.models.parameters import Parameter
from pipeline.rsa.model import PRIOR_ENTERS
from pipeline.text import spelling_key, value_key

AGENTS = ("global speaker", "incremental speaker", "listener", "word listener")
SPEAKERS = ("global", "incremental")
BUILT_IN_NAMES = ("words", "word_count")
OTHERS = ""  # in a table of formulas, the key of whatever it does not list
LISTENERS_KEYS = ("speaker", "production")

Formulas = dict[str, Formula]


class Latent(NamedTuple):
    values: dict[str, list[Any]]  # by variable: its value in each combination
    weights: list[float]
    priors: list[Formula]


class Declaration:
    """`keys` are the arguments of `Model`."""

    def __init__(self, keys: Mapping[str, Any]) -> None:
        agent = choice(_key(keys["agent"]), AGENTS, "agent")
        self.listens, self.hears_prefixes = agent.endswith("listener"), agent == "word listener"
        if misplaced := [
            key for key in LISTENERS_KEYS if keys[key] is not None and not self.listens
        ]:
            raise PipelineError(
                f"{some(misplaced)} is for a listener, and the agent is the {agent}"
            )
        usual = "incremental" if agent in AGENTS[1::2] else "global"
        self.incremental = (
            choice(_key(keys["speaker"] or usual), SPEAKERS, "speaker") == "incremental"
        )
        self.depth = whole(keys["depth"], "depth", int(not self.listens), limits.MODEL_DEPTH)
        self.prior_everywhere = (
            choice(_key(keys["prior_enters"]), PRIOR_ENTERS, "prior_enters") == PRIOR_ENTERS[0]
        )
        self.truthful = flag(keys["truthful"], "truthful")
        self.skips_impossible = flag(keys["skip_impossible"], "skip_impossible")

        declared = _table(keys["parameters"], "parameters")
        limits.check(len(declared), limits.PARAMETERS, "parameters", "declare fewer")
        self.parameters = [Parameter.read(name, typed) for name, typed in declared.items()]
        names = [parameter.name for parameter in self.parameters]
        if len(set(names)) < len(names):
            raise PipelineError("two parameters differ only in letter case; rename one")

        self.measured = keys["production"] is not None
        self.meaning = _formulas(keys["meaning"], "meaning", None)
        if (
            self.measured
        ):  # the listener reasons from these rates as the literal one does from meanings
            self.meaning, self.depth = _formulas(keys["production"], "production", None), 0
        self.cost = _formulas(keys["cost"], "cost", 0) if keys["cost"] is not None else {}
        self.reliability = _formulas(keys["reliability"], "reliability", 1)
        self.word_cost = _formulas(keys["word_cost"], "word_cost", 0)
        self.stop_cost = Formula(keys["stop_cost"], "stop_cost")
        self.prior = None if keys["prior"] is None else Formula(keys["prior"], "prior")
        # A parameter that is called alpha or lapse needs no key of its own.
        alpha, lapse = (
            key if keys[key] is None and key in names else keys[key] for key in ("alpha", "lapse")
        )
        self.alpha = Formula(1 if alpha is None else alpha, "alpha")
        self.lapse = None if lapse is None else Formula(lapse, "lapse")
        self.latent = _latent(_table(keys["latent"], "latent"))
        self.question, self.response = (_column(keys[key], key) for key in ("question", "response"))
        self.ignored = {*map(formula_name, as_names(keys["ignore"], "ignore"))}
        missing = _table(keys["missing"], "missing").items()
        self.missing = {
            formula_name(name): number(value, f"missing {name}") for name, value in missing
        }

        self.names = {name for formula in self.formulas() for name in formula.names}
        if clashes := {*names} & {*self.latent.values, *BUILT_IN_NAMES}:
            raise PipelineError(f"the name {some(sorted(clashes))} is taken; rename the parameter")

    def formulas(self) -> Iterator[Formula]:
        """Those that have an effect."""
        yield from self.meaning.values()
        if any("words" in formula.names for formula in self.meaning.values()):
            yield from self.reliability.values()
        if self.depth:
            yield from (self.alpha, *self.cost.values(), *self.word_cost.values())
            yield from [self.stop_cost] * self.incremental
        yield from filter(None, (self.prior, self.lapse, *self.latent.priors))


def _key(typed: Any) -> Any:
    return (
        spelling_key(typed).replace("_", " ").replace("-", " ") if isinstance(typed, str) else typed
    )


def _table(typed: Any, what: str) -> Mapping[Any, Any]:
    return expect({} if typed is None else typed, Mapping, what, "a table of names and values")


def _column(typed: Any, what: str) -> str | None:
    return None if typed is None else formula_name(expect(typed, str, what, "a column's name"))


def _formulas(typed: Any, what: str, default: float | None) -> Formulas:
    if not isinstance(typed, Mapping):
        return {OTHERS: Formula(default if typed is None else typed, what)}
    limits.check(len(typed), limits.FORMULAS, f"{what}: entries", "put them in a side table")
    own = {value_key(str(key)): Formula(text, f"{what} of {key!r}") for key, text in typed.items()}
    return own if default is None else {OTHERS: Formula(default, what)} | own


def _latent(declared: Mapping[str, Any]) -> Latent:
    options, weights, priors = {}, [], []
    for name, typed in declared.items():
        place = f"the latent variable {name!r}"
        own = typed if isinstance(typed, Mapping) else {"values": typed}
        for key in own:
            choice(key, ("values", "prior"), f"key of {place}")
        values = expect(own.get("values"), list | tuple, f"the values of {place}", "a list")
        prior = own.get("prior", [1] * len(values))
        if isinstance(prior, str):
            priors.append(Formula(prior, f"the prior of {place}"))
            prior = [1] * len(values)
        if not values or len(
            expect(prior, list | tuple, f"the prior of {place}", "a list or a formula")
        ) != len(values):
            raise PipelineError(f"{place} needs some values, and any prior a weight for each")
        options[formula_name(name)] = [str(value) for value in values]
        weights.append([number(weight, f"the prior of {place}", low=0) for weight in prior])
    limits.check(
        prod(map(len, weights)), limits.LATENT_VALUES, "combinations of latent values", "keep fewer"
    )
    columns = map(list, zip(*product(*options.values())))
    return Latent(dict(zip(options, columns)), [*map(prod, product(*weights))], priors)
