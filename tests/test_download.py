import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pipeline import read_corpus
from pipeline.trials import fetching, reading


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def server(documents):
    files = {f"dist/corpus/singular/{name}.xml": data for name, data in documents.items()}
    bodies = {
        "/good": zipped(files),
        "/cut": zipped(files),
        "/page": b"<html>Not found</html>",
        "/climbs": zipped(files | {"../escaped.xml": b"<a/>"}),
        "/empty": zipped({"README": b""}),
    }
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                finished.wait(5)
                return
            body = bodies.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:5000] if self.path == "/cut" else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}"
        finished.set()
        running.shutdown()


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ("page", "not a whole, readable archive"),
        ("cut", "the transfer was cut"),
        ("climbs", "climbs out"),
        ("empty", "no TUNA trial"),
        ("absent", "404"),
        ("silent", "timed out"),
    ],
)
def test_a_bad_source_leaves_nothing_and_the_next_run_recovers(
    server, command, sample, route, cause
):
    patience = ["--timeout", 0.2] if route == "silent" else []
    assert cause in command("download", "--from", f"{server}/{route}", *patience, code=2)
    assert not list(Path().iterdir())
    printed = command("download", "--from", f"{server}/good")
    assert "furniture: 70 singular" in printed
    assert "van Deemter" in printed
    command("download", "--from", f"{server}/{route}", *patience, code=2)
    assert read_corpus("corpus").fingerprint == sample.fingerprint


def test_the_default_sources_can_replace_a_corpus_with_tuna_alone(server, command, monkeypatch):
    Path("corpus").mkdir()
    Path("corpus/tuna.zip").write_text("good")
    monkeypatch.setattr(fetching, "SOURCES", [f"{server}/good"])
    assert "not TUNA, by its fingerprint" in command("download", code=2)
    assert Path("corpus/tuna.zip").read_text() == "good"
    assert "is kept in" in command("download", "--from", f"{server}/good")
    assert [path.read_text() for path in Path("corpus").glob("replaced/*/*")] == ["good"]
    assert len(read_corpus("corpus")) == 130


def test_evaluate_can_fall_back_to_the_second_source_in_one_go(
    server, command, sample, monkeypatch
):
    monkeypatch.setattr(reading, "TUNA_FINGERPRINT", sample.fingerprint)
    monkeypatch.setattr(fetching, "SOURCES", [f"{server}/page", f"{server}/good"])
    assert "130 read" in command("evaluate", "--download", "--no-figures")
    monkeypatch.setattr(fetching, "fetch_corpus", None)
    assert "130 read" in command("evaluate", "--no-figures")


def test_a_local_archive(command, documents):
    Path("mine.zip").write_bytes(zipped({f"{n}.xml": data for n, data in documents.items()}))
    command("download", "--from", "mine.zip", "--to", "kept")
    assert len(read_corpus("kept")) == 130
