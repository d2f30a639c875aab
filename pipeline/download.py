"""Fetch the TUNA corpus, check that it parses, and keep it."""

from collections.abc import Sequence
from pathlib import Path

from pipeline import cli, corpus_cli
from pipeline.errors import number
from pipeline.reporting.atomic import Replacement, digest, exclusive
from pipeline.trials import fetching
from pipeline.trials.reading import TUNA_CITATION, is_tuna
from pipeline.trials.xml_files import ARCHIVE_NAME


def fetch(
    folder: Path, source: str | None = None, timeout: float = fetching.TIMEOUT_SECONDS
) -> None:
    """The archive is never unpacked: it reads as fast as a folder."""
    archive, corpus = fetching.fetch_corpus(source, timeout, say=print)
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder), Replacement(folder) as replacement:
        earlier, arriving = folder / ARCHIVE_NAME, replacement.stage(ARCHIVE_NAME, archive)
        differs = earlier.is_file() and digest(earlier) != arriving
        kept = replacement.commit([ARCHIVE_NAME], [ARCHIVE_NAME] * differs)
    corpus_cli.print_kept(kept)
    print(corpus_cli.describe_corpus(corpus))
    for domain, _, trials in corpus.domains():
        singular = len(trials.singular())
        print(f"  {domain}: {singular:,} singular, {len(trials) - singular:,} plural")
    if not is_tuna(corpus):
        print("These are not the 780 singular trials of TUNA 1.0, so no paper's figure applies.")
    print(f"Saved in {folder}. If you use TUNA, please cite:\n  {TUNA_CITATION}")


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("download", __doc__, "--from corpus.zip")
    add = parser.add_argument
    add(
        "--from",
        dest="source",
        metavar="URL_OR_PATH",
        help="a zip's address or path (default: the official source, then a public copy)",
    )
    add(
        "--to",
        type=cli.path,
        default=corpus_cli.CORPUS_FOLDER,
        metavar="DIR",
        help="(default: %(default)s)",
    )
    add(
        "--timeout",
        type=float,
        default=fetching.TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="give up on a source that is silent this long (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    fetch(options.to, options.source, number(options.timeout, "--timeout", 0.01, 3600))


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
