import os
from pathlib import Path

import pytest

from pipeline import read_corpus, sample_corpus
from pipeline.__main__ import dispatch
from pipeline.cli import run
from pipeline.trials.exporting import xml_documents

ROOT = Path(__file__).parent.parent

# The tests' models are small, so most of their time would go to optimising code that runs briefly,
# and to starting workers while pytest's own keep every core busy. `jobs=2` still starts them.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1")
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
for pool in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{pool}_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip("needs ../shared/data, which holds data that may not be redistributed")
    return data


@pytest.fixture(scope="session")
def tuna(shared):
    return read_corpus(shared / "tuna")


@pytest.fixture(scope="session")
def sample():
    return sample_corpus(130)


@pytest.fixture(scope="session")
def documents(sample):
    return dict(xml_documents(sample))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TUNA_CORPUS", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def command(capsys):
    """Run a command in this process, check its exit code, and return all that it printed."""

    def call(*arguments, code=0):
        actual = run(dispatch, [str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert actual == code, printed.err
        return printed.out + printed.err

    return call
