"""One look for every figure, with users' text drawn as text in a font that has it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from pipeline.errors import unknown

# Okabe and Ito's palette, which stays distinct under colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
COLOURS = {"GP": PALETTE[0], "IP": PALETTE[1], "humans": "#555555"}
MARKERS = "os^Dv<>"
FORMATS = ("png", "svg", "pdf")
BASE_FONT = "DejaVu Sans"

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tuna-rsa",  # the same figure gives the same bytes
}


class Picture(Figure):
    """A figure that a notebook can show without pyplot."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    with mpl.rc_context(_STYLE):
        figure = Picture(figsize=(width, height), layout="constrained")
        yield figure
        texts = figure.findobj(Text)
        fonts = _fonts_for(frozenset("".join(text.get_text() for text in texts)))
        if len(fonts) > 1:
            for text in texts:
                text.set_fontfamily(fonts)


def render(figure: Figure, kind: str) -> bytes:
    if kind not in FORMATS:
        raise unknown("picture format", kind, FORMATS)
    buffer = io.BytesIO()
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with mpl.rc_context(_STYLE):
        figure.savefig(buffer, format=kind, dpi=200, metadata=undated)
    figure.set_layout_engine("none")  # a second format reuses this layout
    return buffer.getvalue()


@cache
def _fonts_for(characters: frozenset[str]) -> list[str]:
    families = [BASE_FONT]
    missing = {ord(character) for character in characters if character.isprintable()}
    missing -= font_manager.get_font(font_manager.findfont(BASE_FONT)).get_charmap().keys()
    if not missing:
        return families
    paths = sorted(font_manager.findSystemFonts(), key=lambda p: ("Regular" not in p, p))
    for path in paths:
        with suppress(RuntimeError, OSError):  # FreeType cannot open every installed font
            font = font_manager.get_font(path)
            if font.scalable and (found := {code for code in missing if font.get_char_index(code)}):
                font_manager.fontManager.addfont(path)  # matplotlib's own list may be stale
                families.append(font.family_name)
                missing -= found
        if not missing:
            break
    return families
