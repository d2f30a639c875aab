import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from joblib import parallel_config

from pipeline import sensitivity
from pipeline.parallel import spread
from pipeline.trials import xml_files

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback, which nothing restarts."""
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    with (
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as scheduler,
        distributed.Client(scheduler) as client,
    ):
        arguments = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            scheduler.scheduler_address,
        ]
        arguments += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        arguments += ["--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen(arguments, cwd=elsewhere) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_commands_give_the_same_tables_on_a_scheduler(cluster, command, documents, monkeypatch):
    client, _ = cluster
    monkeypatch.setattr(xml_files, "BATCH_BYTES", 50_000)
    Path("c").mkdir()
    for name, data in documents.items():
        Path(f"c/{name}.xml").write_bytes(data)
    for out, how in (("one", ["--jobs", 1]), ("many", ["--scheduler", client.scheduler.address])):
        shared = ["--corpus", "c", "--out", out, "--no-figures", *how]
        command("evaluate", *shared)
        command("benchmark", *shared, "--models", "IP,learned")
        command("fit", *shared, "--model", "IP-boolean", "--resamples", 10)
    names = sorted(os.listdir("one"))
    assert [Path("many", n).read_text() for n in names] == [
        Path("one", n).read_text() for n in names
    ]
    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_a_worker_killed_during_the_run_changes_nothing(cluster, sample, monkeypatch):
    _, workers = cluster

    def spread_and_kill(*arguments):
        for result in spread(*arguments):
            workers[0].kill()
            yield result

    expected = sensitivity(sample, jobs=1)
    monkeypatch.setattr(sys.modules[sensitivity.__module__], "spread", spread_and_kill)
    with parallel_config(backend="dask"):
        assert os.getpid() not in spread(os.getpid, [(), ()], 2, None, "")
        pd.testing.assert_frame_equal(sensitivity(sample), expected, check_exact=True)
    assert workers[0].wait(5) != 0
