"""A game's utterances, referents and meanings, from either way of giving them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, choice
from pipeline.games import inputs
from pipeline.games.inputs import Words
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN, Array
from pipeline.rsa.tree import padded

LATENT_KEYS = ("referents", "meanings", "reliability", "question")


class Meanings(NamedTuple):
    referents: list[Any]
    utterances: list[Words]
    words: list[str]
    log_meaning: Array  # [utterance, referent]
    true: Array  # [utterance, referent]
    same_answer: Array | None  # [referent, referent]


def under_each(latent: Mapping[Any, Any], given: dict[str, Any]) -> list[Meanings]:
    """The meanings under each latent value, which replaces some of the `given` arguments."""
    found: list[Meanings] = []
    for value, changed in latent.items():
        for key in inputs.as_mapping(changed, f"the latent value {value!r}"):
            choice(key, LATENT_KEYS, "key of a latent value")
        own = read(**given | dict(changed))
        first = found[0] if found else own
        if (set(own.referents), set(own.utterances)) != (
            set(first.referents),
            set(first.utterances),
        ):
            raise PipelineError(f"{value!r} must keep the other values' referents and utterances")
        cells = own.true.size * len(latent)
        limits.check(cells, limits.GAME_CELLS, "meanings under all latent values", "keep fewer")
        rows = pd.Index(own.utterances, tupleize_cols=False).get_indexer(
            pd.Index(first.utterances, tupleize_cols=False)
        )
        columns = [own.referents.index(name) for name in first.referents]
        answers = None if own.same_answer is None else own.same_answer[np.ix_(columns, columns)]
        tables = (table[np.ix_(rows, columns)] for table in (own.log_meaning, own.true))
        found.append(
            Meanings(
                first.referents, first.utterances, own.words, next(tables), next(tables), answers
            )
        )
    return found


def read(
    referents: Any, utterances: Any, reliability: Any, meanings: Any, question: Any
) -> Meanings:
    true_of: dict[Any, Words] = {}
    if meanings is None:
        given = inputs.not_empty(inputs.as_mapping(referents, "referents"), "referents")
        true_of = {name: inputs.as_words(w, f"referent {name!r}") for name, w in given.items()}
        names, typed = list(true_of), inputs.not_empty(utterances, "utterances")
    elif referents is None and utterances is None and not reliability:
        typed, names, table = _meaning_table(meanings)
    else:
        raise PipelineError("`meanings` replaces `referents`, `utterances` and `reliability`")
    units = [inputs.as_words(utterance, "an utterance") for utterance in typed]
    if not all(units):
        raise PipelineError("an utterance is empty; give it at least one word")
    inputs.no_repeats(
        [" ".join(words) for words in units] if len(set(units)) < len(units) else [], "utterance"
    )
    words = sorted(set().union(*units, *true_of.values()))
    limits.check(len(units), limits.LISTED_UTTERANCES, "utterances", "use a GrammarGame")
    cells = max(len(units), len(words)) * max(len(names), *map(len, units))
    limits.check(cells, limits.GAME_CELLS, "utterances times referents", "use a GrammarGame")
    same_answer = None if question is None else _same_answer(names, question)
    if meanings is not None:
        return Meanings(names, units, words, LOG.lift(table), table > 0, same_answer)

    number = {word: index for index, word in enumerate(words)}
    truth = np.zeros((len(words), len(names)), dtype=bool)
    for column, own in enumerate(true_of.values()):
        truth[[number[word] for word in own], column] = True
    graded = inputs.values_for(words, "word", reliability, "reliability", 1, 0, 1)
    numbered = padded([[number[word] for word in utterance] for utterance in units])
    word_meaning = LOG.lift(agents.graded_meaning(truth, graded[:, None]))
    log_meaning = agents.utterance_meaning(word_meaning, numbered, LOG)
    true = agents.utterance_meaning(truth, numbered, PLAIN)
    return Meanings(names, units, words, log_meaning, true, same_answer)


def _same_answer(names: list[Any], question: Any) -> Array:
    answers = inputs.as_mapping(question, "question")
    for name in (*names, *answers):
        choice(name, names, "referent")
        if name not in answers:
            raise PipelineError(f"the question has no answer for the referent {name!r}")
    return np.array([[answers[one] == answers[other] for other in names] for one in names])


def _meaning_table(meanings: Any) -> tuple[list[Any], list[Any], Array]:
    if isinstance(meanings, pd.DataFrame):
        inputs.no_repeats(list(meanings.columns), "referent")
        rows = [(utterance, row.to_dict()) for utterance, row in meanings.iterrows()]
    else:
        given = inputs.as_mapping(meanings, "meanings").items()
        rows = [(u, inputs.as_mapping(row, f"the meaning of {u!r}")) for u, row in given]
    names = inputs.not_empty(list({name: 0 for _, row in rows for name in row}), "meanings")
    table = [
        inputs.values_for(
            names,
            "referent",
            {name: int(v) if isinstance(v, bool | np.bool_) else v for name, v in row.items()},
            f"{utterance!r}: the meaning",
            None,
            low=0,
            high=1,
        )
        for utterance, row in rows
    ]
    return [utterance for utterance, _ in rows], names, np.array(table)
