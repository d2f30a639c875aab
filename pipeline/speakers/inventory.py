"""The utterances that people used, as the engine's inventory."""

from collections.abc import Iterable, Iterator
from itertools import permutations
from math import factorial

from pipeline import limits
from pipeline.errors import unknown
from pipeline.rsa.arithmetic import Array
from pipeline.rsa.listed import Inventory, ListedSpeaker
from pipeline.trials.corpus import BATCH_OBJECTS, Corpus
from pipeline.trials.trial import Description, distinct

ORDERS = ("spoken", "alphabetical", "any")
MODELS = {"GP": ListedSpeaker.global_, "IP": ListedSpeaker.incremental}
BATCH_CELLS = 20_000_000


class AttestedInventory:
    """The distinct descriptions, each word once, in one reading of word order."""

    def __init__(self, descriptions: Iterable[Description], order: str = "spoken") -> None:
        if order not in ORDERS:
            raise unknown("order", order, ORDERS)
        said = {distinct(words) for words in set(descriptions) if words}
        if order != "spoken":
            said = {tuple(sorted(words)) for words in said}
        size = sum(factorial(len(words)) for words in said) if order == "any" else len(said)
        mend = "lower the maximum number of words, or keep one order"
        limits.check(size, limits.LISTED_UTTERANCES, "utterances to list", mend)
        if order == "any":
            said = {arranged for words in said for arranged in permutations(words)}
        self.utterances = sorted(said)
        self.words = sorted(set().union(*said))
        number = {word: index for index, word in enumerate(self.words)}
        self.numbered = Inventory([tuple(number[w] for w in words) for words in self.utterances])

    def speaker(
        self, model: str, word_cost: float, stop_cost: float, alpha: float
    ) -> ListedSpeaker:
        return MODELS[model](self.numbered, self.numbered.step_costs(word_cost, stop_cost), alpha)

    def batches(self, trials: Corpus) -> Iterator[Array]:
        """Positions of as many trials at a time as keep their arrays of a modest size."""
        widest = max(len(self.words), len(self.utterances))
        return trials.batches(min(BATCH_OBJECTS, BATCH_CELLS // widest))
