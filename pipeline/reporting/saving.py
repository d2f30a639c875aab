"""Put runs into a results folder, and keep whatever they replace."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryFile

from pipeline.errors import PipelineError, some
from pipeline.reporting.atomic import Content, Replacement, digest, exclusive
from pipeline.reporting.folder import MANIFEST, Record, Results, read_manifest
from pipeline.version import __version__

REPORT = "report"  # made from the other runs, so any new run outdates it
WRITTEN_BY = {"sensitivity": "evaluate"}  # runs that are not named after their command

Files = Mapping[str, Content]


def check_destination(
    folder: Path, corpus: Record, runs: Collection[str], names: Iterable[str], inputs: list[Path]
) -> None:
    """Refuse now, before any long computation, what `save_runs` would refuse or cannot write."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise PipelineError(f"{nearest}: this is a file; give --out a folder")
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise PipelineError(f"{nearest}: {error.strerror}; give --out another folder") from None
    if folder.is_dir():
        with exclusive(folder):
            outgoing = _outgoing(read_manifest(folder), runs, corpus)
        old = [name for run in outgoing.values() for name in run["files"]]
        for path in (folder / name for name in (*names, *old)):
            if path.exists() and any(map(path.samefile, inputs)):
                raise PipelineError(f"{path}: this run reads it; give --out another folder")
        _refuse_foreign(folder, names, old)


def save_runs(
    folder: Path, corpus: Record, runs: Mapping[str, tuple[Record, Files]]
) -> Path | None:
    """Replace these commands' earlier runs, touch nothing else, and say where files were kept."""
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder), Replacement(folder) as replacement:
        before = read_manifest(folder)
        outgoing = _outgoing(before, runs, corpus)
        after = {name: run for name, run in before.runs.items() if name not in outgoing}
        new: dict[str, str] = {}
        for command, (record, files) in runs.items():
            digests = {name: replacement.stage(name, files[name]) for name in sorted(files)}
            after[command] = {"version": __version__, **record, "files": [*digests]}
            after[command]["digests"] = digests
            new |= digests
        same_trials = before.corpus.get("fingerprint") == corpus["fingerprint"]
        repeated = {n for n in runs if same_trials and _repeats(outgoing.get(n), after[n])}
        repeated |= {REPORT} if repeated == set(runs) else set()
        superseded = {name: run for name, run in outgoing.items() if name not in repeated}
        if superseded:  # with its own manifest, the kept folder opens like any other
            replacement.stage(
                MANIFEST, Results(folder, before.corpus, superseded).manifest(), "kept"
            )
        old = {name: run for run in outgoing.values() for name in run["files"]}
        kept = [name for run in superseded.values() for name in run["files"]]
        return _commit(replacement, Results(folder, corpus, after), new, old, kept)


def update_files(results: Results, files: Mapping[str, Files]) -> Path | None:
    """Add files to saved runs, by command, or write them again. Edited ones are kept."""
    with exclusive(results.folder), Replacement(results.folder) as replacement:
        if read_manifest(results.folder) != results:
            raise PipelineError(f"{results.folder}: another run has just changed it; try again")
        runs = dict(results.runs)
        old: dict[str, Record] = {}
        new: dict[str, str] = {}
        for command, own in files.items():
            run = runs.get(command, {"version": __version__, "tables": [], "files": []})
            digests = {name: replacement.stage(name, content) for name, content in own.items()}
            old |= {name: run for name in run["files"] if name in own}
            new |= digests
            listed = sorted({*run["files"], *own})
            runs[command] = {**run, "files": listed, "digests": run.get("digests", {}) | digests}
        return _commit(replacement, Results(results.folder, results.corpus, runs), new, old, [])


def _outgoing(results: Results, commands: Collection[str], corpus: Record) -> dict[str, Record]:
    staying = [name for name in results.runs if name not in (*commands, REPORT)]
    if staying and results.corpus["fingerprint"] != corpus["fingerprint"]:
        if foreign := [name for name in staying if WRITTEN_BY.get(name) not in commands]:
            raise PipelineError(
                f"{results.folder}: holds the results of {some(foreign)} on other trials "
                f"({results.corpus['name']}); give --out another folder"
            )
        staying = []
    return {name: run for name, run in results.runs.items() if name not in staying}


def _repeats(earlier: Record | None, run: Record) -> bool:
    """The same settings and the same output, which a user's changed file or speaker would alter."""
    if earlier is None or earlier.get("settings") != run.get("settings"):
        return False
    written = earlier.get("digests", {})
    return all(written.get(name, new) == new for name, new in run["digests"].items())


def _commit(
    replacement: Replacement,
    results: Results,
    new: Mapping[str, str],
    old: Mapping[str, Record],
    kept: list[str],
) -> Path | None:
    """`new` has each arriving file's digest, and `old` each outgoing file's run."""
    _refuse_foreign(results.folder, new, old)

    def is_edited(name: str) -> bool:
        path, written = results.folder / name, old[name].get("digests", {}).get(name)
        return not path.is_file() or digest(path) not in (written, new.get(name))

    replacement.stage(MANIFEST, results.manifest())
    return replacement.commit([*old, MANIFEST], [*kept, *filter(is_edited, old)])


def _refuse_foreign(folder: Path, new: Iterable[str], old: Collection[str]) -> None:
    if foreign := [name for name in new if name not in old and os.path.lexists(folder / name)]:
        raise PipelineError(
            f"{folder}: {some(foreign)} would be overwritten, but no run here wrote it; "
            "move it, or give --out another folder"
        )
