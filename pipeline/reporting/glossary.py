"""What each model's name and each score means, in a line, for a reader who has no manual."""

from collections.abc import Collection, Mapping

import pandas as pd

SCORES = {
    "Dice [95%]": "Overlap between the model's set of words and the person's, from 0 to 1.",
    "behind the best [95%]": "The difference from the best model on the same trials. It is a tie "
    "if its interval includes 0.",
    "MASI": "Like Dice, but harsher unless one set lies inside the other.",
    "accuracy": "The share of trials that are exactly right.",
    "unique": "The share of descriptions that fit the target and nothing else.",
    "minimal": "The share that are unique and, the noun aside, as short as possible.",
    "length": "The mean number of words.",
    "over-spec.": "The share that stay unique without one of their words, other than the noun.",
    "log-lik.": "The mean log probability of the person's description; nearer 0 is better.",
    "impossible": "How many of people's descriptions the model cannot produce at all.",
    "perplexity": "Among how many objects the listener is as unsure as a guess; 1 is certainty.",
    "edit distance": "Words to insert and delete to get the person's text; fewer is better.",
    "BLEU": "Overlap with people's texts in runs of up to three words, from 0 to 1.",
    "identified": "The share of texts from which a separately trained reader picks the target.",
    "Dice": "Overlap between the attributes read from a text and the person's, from 0 to 1.",
    "held-out log-lik.": "The mean log probability of a response that the model was not fitted to.",
    "two-word optima": "How many of a speaker's best utterances have two words. Ties all count.",
    "share of trials": "The same, with each trial counting once, shared among its tied optima.",
}
_RATIONAL = {
    "GP": "chooses a whole utterance by how much it tells a listener",
    "IP": "chooses word by word by how much each tells a listener",
}
_PARTS = {
    "grammar": "may say any attributes",
    "attested": "says only what people said",
    "templates": "follows people's sequences of attributes",
    "graded": "words may be unreliable",
    "boolean": "words are simply true or false",
    "fitted": "its numbers are fitted",
    "incremental": "one attribute at a time",
    "adaptive": "has seen this person's other descriptions",
    "literal": "cannot see the distractors",
}
_SPEAKERS = {
    "full-brevity": "the shortest description that singles out the target",
    "greedy": "keeps adding the attribute that rules out most",
    "incremental-algorithm": "adds useful attributes in a fixed order (Dale and Reiter)",
    "incremental-algorithm-untuned": "adds useful attributes, the most often mentioned first",
    "most-frequent": "the commonest attributes, whatever the scene",
    "humans": "people; their agreement is with others who described the same scene",
}
LISTENERS = {
    "literal": "picks the object that the words fit best",
    "global": "also asks what else could have been said, text by text",
    "incremental": "also asks what else could have been said, word by word",
    "no words": "the belief before any word, which is chance",
    "humans": "people's own choices",
}
TEXT_SPEAKERS = {
    "literal": "sees the target alone",
    "global": "weighs whole texts by what they tell a listener",
    "incremental": "weighs each word by what it tells a listener",
    "global-adaptive": "the global speaker, in the manner of the same person's other texts",
    "most-frequent": "the commonest text, whatever the target",
    "humans": "what people typed",
}
_FIT_TABLES = ("parameters", "fits", "held_out", "held_out_pairs", "rates", "predicted", "traces")


def explain_speaker(name: str) -> str:
    """Nothing for a name that is not the package's own."""
    family, *parts = name.split("-")
    if family not in (*_RATIONAL, "learned") or not {*parts} <= _PARTS.keys():
        return _SPEAKERS.get(name, "")
    first = _RATIONAL.get(family, "learns from features of the scene what people mention")
    unfitted = ["the paper's settings"] * (family in _RATIONAL and "fitted" not in parts)
    return "; ".join([first, *(_PARTS[part] for part in parts), *unfitted])


def with_full_names(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """`fit` calls its speakers GP and IP, which elsewhere are the unfitted ones."""
    renamed = dict(tables)
    for name in tables.keys() & _FIT_TABLES if "predicted" in tables else ():
        names = tables[name].filter(["model", "baseline"])
        renamed[name] = tables[name].assign(**(names + fitted_ending(tables)))
    return renamed


def fitted_ending(tables: Collection[str]) -> str:
    if "predicted" not in tables:  # users' models keep their names
        return ""
    return "-templates-fitted" if "fits" in tables else "-fitted"  # 0.1.0 fitted attribute sets
