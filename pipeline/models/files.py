"""Model files, and the published studies that ship as such."""

from pathlib import Path

from pipeline import limits
from pipeline.errors import PipelineError, as_path, choice, some
from pipeline.models.model import KEYS, Model
from pipeline.toml_files import read_toml

STUDIES = Path(__file__).parent / "studies"


def studies() -> dict[str, Path]:
    """Each shipped model's file. A synthetic `trials.csv` to try it on lies beside it."""
    return {path.stem: path for path in sorted(STUDIES.glob("*/*.toml"), key=lambda p: p.stem)}


def read_model_file(source: str | Path) -> Model:
    path = as_path(source, "source")
    if not path.is_file():
        if str(source).lower() not in studies():
            raise PipelineError(f"{path}: no such file; the shipped models are {some(studies())}")
        path = studies()[str(source).lower()]
    keys = read_toml(path, limits.MODEL_DECLARATION_BYTES)
    try:
        for key in keys:
            choice(key, KEYS, "key")
        for table in ("parameters", "latent"):
            if isinstance(keys.get(table), dict) and (
                lost := {*keys[table]} & {*KEYS} - {"alpha", "lapse", "cost", "question"}
            ):
                raise PipelineError(
                    f"{some(sorted(lost))} stands under [{table}]; move it above the first [table]"
                )
        if "agent" not in keys:
            raise PipelineError('no agent; begin with a line such as agent = "global speaker"')
        model = Model(keys.pop("agent"), name=keys.pop("name", path.stem), **keys)
    except PipelineError as error:
        raise PipelineError(f"{path}: {error}") from None
    model.source = path
    return model
