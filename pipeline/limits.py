"""Sizes beyond which input is refused. `docs/formats.md` lists them for users."""

from pipeline.errors import PipelineError

MEGABYTE = 2**20

TABLE_BYTES = 1024 * MEGABYTE
WORKBOOK_UNPACKED_BYTES = 256 * MEGABYTE
ARCHIVE_BYTES = 1024 * MEGABYTE
ARCHIVE_UNPACKED_BYTES = 2048 * MEGABYTE
XML_BYTES = 16 * MEGABYTE  # libxml2 itself limits the depth, to 256
GAME_FILE_BYTES = MEGABYTE
MODEL_FILE_BYTES = 64 * MEGABYTE
MODEL_DECLARATION_BYTES = 64 * 1024
TOML_DEPTH = 8
FORMULA_CHARACTERS, FORMULA_DEPTH, FORMULAS = 2_000, 50, 200
PARAMETERS, LEVELS, SIDE_TABLES = 200, 2_000, 20
MODEL_DEPTH, LATENT_VALUES, MODEL_CELLS = 20, 2_000, 20_000_000
DRAWN_NUMBERS, SIMULATED_TRIALS = 50_000_000, 1_000_000
LINE_CHARACTERS = 100_000
OBJECTS_PER_TRIAL = 1_000
COLUMNS = 400
ATTRIBUTES = 100
WORDS_PER_DESCRIPTION = 100
TEXT_CHARACTERS = 5_000
LISTED_UTTERANCES = 200_000
ATTESTED_UTTERANCES = 2_000_000
GAME_CELLS = 20_000_000
SEARCH_CELLS = 20_000_000
MINIMAL_SETS = 100_000
TREE_STEPS = 20_000
DRAWN_BRANCHES = 150
NORMALISED_ATTRIBUTES = 14  # beyond this a grammar is not fitted, and GP over it has no likelihood
FITTED_CELLS = 50_000_000


class OverLimitError(PipelineError):
    """The input is beyond one of these limits."""


def check(amount: int, limit: int, what: str, mend: str) -> None:
    if amount > limit:
        shown = f"{amount:,}" if amount < 10**15 else f"10^{len(str(amount)) - 1} or more"
        raise OverLimitError(f"{what}: {shown}, over the limit of {limit:,}; {mend}")
