"""The tokens that a learned model can say, and the pieces through which it reads any token."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipeline.rsa.arithmetic import Array
from pipeline.words.tokens import END, pieces, spelling

OTHER = "<other>"  # stands for every token that is too rare to learn; it is never said
MOST_TOKENS, MOST_PIECES = 2_000, 8_000
SHORTEST_MENDED = 5  # one letter from a shorter word is often another word
RAREST, RAREST_SHARE = 2, 1 / 20_000


@dataclass(frozen=True)
class TokenVocabulary:
    tokens: list[str]  # END and OTHER come first
    pieces: list[str]  # OTHER comes first

    @classmethod
    def of(cls, said: Iterable[str], words: Iterable[str], unit: str) -> TokenVocabulary:
        """The tokens `said` that recur, and those that spell these `name:value` words."""
        counts, parts = Counter(filter(None, said)), Counter[str]()
        for token, count in counts.items():
            parts.update(dict.fromkeys(pieces(token), count))
        common = _commonest(counts, max(RAREST, RAREST_SHARE * counts.total()), MOST_TOKENS)
        spelled = sorted({token for word in words for token in spelling(word, unit)} - {*common})
        return cls(
            [END, OTHER, *common, *spelled[:MOST_TOKENS]],
            [OTHER, *pieces(END), *_commonest(parts, RAREST, MOST_PIECES)],
        )

    def numbers(self, tokens: Iterable[str]) -> Array:
        return np.array([self._tokens.get(self._mended(t), 1) for t in tokens], dtype=np.int32)

    def piece_numbers(self, tokens: Iterable[str]) -> Array:
        """[token, piece]."""
        which, distinct = pd.factorize(np.array([*tokens], object))
        rows = [[self._pieces.get(piece, 0) for piece in pieces(self._mended(t))] for t in distinct]
        return np.array(rows, dtype=np.int32)[which]

    def _mended(self, token: str) -> str:
        """An unknown token is read as the commonest known one that is a slip of the finger away."""
        if token in self._tokens or len(token) < SHORTEST_MENDED:
            return token
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extractOne

        near = extractOne(token, self.tokens, scorer=OSA.distance, score_cutoff=1)
        return near[0] if near else token

    @cached_property
    def _tokens(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.tokens)}

    @cached_property
    def _pieces(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.pieces)}


def _commonest(counts: Counter[str], rarest: float, most: int) -> list[str]:
    kept = [key for key, count in counts.items() if count >= rarest]
    return sorted(kept, key=lambda key: (-counts[key], key))[:most]
