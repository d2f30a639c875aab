"""Fetch the TUNA archive, and check that it parses."""

import shutil
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import is_tuna, read_corpus
from pipeline.trials.xml_files import ARCHIVE_NAME

SOURCES = (
    "https://www.abdn.ac.uk/ncs/documents/corpus.zip",
    "http://www.abdn.ac.uk/ncs/documents/corpus.zip",
    "https://github.com/ThiagoCF05/EACH-GRE/archive/c1dbe1863db8f4a0a668a72532e3328e92ae1307.zip",
)
TIMEOUT_SECONDS = 30.0


def fetch_corpus(
    source: str | None, timeout: float, say: Callable[[str], None]
) -> tuple[bytes, Corpus]:
    """The archive at `source` and its trials; by default, from the first of `SOURCES` that has it.

    Anyone on the way can answer plain HTTP, so from those sources only TUNA itself is accepted.
    """
    failures = []
    for address in SOURCES if source is None else [source]:
        say(f"Fetching {address}")
        with TemporaryDirectory(prefix="tuna-rsa-") as scratch:
            archive = Path(scratch, ARCHIVE_NAME)
            try:
                _fetch(address, archive, timeout)
                corpus = read_corpus(archive)
                if source is None and not is_tuna(corpus):
                    raise PipelineError(f"not TUNA, by its fingerprint {corpus.fingerprint}")
                return archive.read_bytes(), corpus
            except (OSError, HTTPException, ValueError) as error:
                failures.append(f"{address}: {str(error).replace(str(archive), 'what came')}")
    mend = "Fetch the archive some other way, and give its path to `download --from`."
    raise PipelineError("\n  ".join(["could not get the corpus:", *failures, mend]))


def _fetch(source: str, archive: Path, timeout: float) -> None:
    if not source.lower().startswith(("http://", "https://")):
        local = Path(source).expanduser()
        limits.check(local.stat().st_size, limits.ARCHIVE_BYTES, "bytes", "use another source")
        shutil.copyfile(local, archive)
        return
    with urllib.request.urlopen(source, timeout=timeout) as response, archive.open("wb") as file:
        promised = response.length or 0
        with tqdm(total=promised, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            while block := response.read(2**16):
                bar.update(file.write(block))
                size = max(file.tell(), promised)
                limits.check(size, limits.ARCHIVE_BYTES, "bytes", "use another source")
        if file.tell() < promised:
            raise PipelineError(f"the transfer was cut at {file.tell():,} of {promised:,} bytes")
