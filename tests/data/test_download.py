import gzip
import hashlib
import io
import threading
import time
import zipfile
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fairboot.data.files.download import download
from fairboot.errors import InputError
from tests.support import Folder, people

with zipfile.ZipFile(_buffer := io.BytesIO(), "w") as _archive:
    _archive.writestr("readme.txt", "about")
    _archive.writestr("data/people.csv", people().to_csv(index=False))
BODY = _buffer.getvalue()
PACKED = gzip.compress(BODY, mtime=0)
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server():
    """A loopback server that acts out `script`, one word a request, and then behaves."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            act = served.script.pop(0) if served.script else 200
            if act == "hang":
                released.wait(5)
                return
            if isinstance(act, tuple):
                status, header, value = act
                self.send_response(status)
                self.send_header(header, value)
                self.end_headers()
                return
            if act == "gzip":
                self.send_response(200)
                self.send_header("Content-Encoding", "gzip")
                self.end_headers()
                self.wfile.write(PACKED)
                return
            self.send_response(200 if act == "cut" else act)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(BODY[:99] if act == "cut" else BODY)

        def log_message(self, *_):
            pass

    released = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.script, served.requests = [], 0
        served.url = f"http://127.0.0.1:{served.server_port}/people.zip"
        threading.Thread(target=served.serve_forever, args=[0.02]).start()
        yield served
        released.set()
        served.shutdown()


def test_passing_faults_are_retried(server, tmp_path):
    server.script += [503, "cut", "hang"]
    download(server.url, SHA256, tmp_path / "file", timeout=3, pause=0)
    assert (tmp_path / "file").read_bytes() == BODY


@pytest.mark.parametrize(
    ("script", "sha256", "said", "requests"),
    [([404], SHA256, "HTTP 404", 1), ([503] * 9, SHA256, "HTTP 503", 4), ([], "0" * 64, SHA256, 1)],
    ids=["not found", "unavailable", "wrong checksum"],
)
def test_lasting_faults_are_named(server, tmp_path, script, sha256, said, requests):
    server.script += script
    with pytest.raises(InputError, match=said):
        download(server.url, sha256, tmp_path / "file", pause=0)
    assert server.requests == requests


@pytest.mark.parametrize(("ending", "content"), [(".gz", PACKED), ("", BODY)], ids=["gz", "zip"])
def test_gzip_as_an_encoding_is_undone_unless_it_is_the_files_own(
    server, tmp_path, ending, content
):
    server.script.append("gzip")
    download(server.url + ending, hashlib.sha256(content).hexdigest(), tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == content


@pytest.mark.parametrize("ending", [".gz", ""])
@pytest.mark.parametrize("content", [PACKED, BODY], ids=["packed", "unpacked"])
def test_a_right_checksum_is_accepted_wherever_the_address_leads(server, tmp_path, ending, content):
    server.script += [(302, "Location", "/blob/17"), "gzip"] * 2
    download(server.url + ending, hashlib.sha256(content).hexdigest(), tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == content


@pytest.mark.parametrize(("asked", "least"), [("7", 7), ("a date", 50), ("soon", 0)])
def test_the_wait_that_a_server_asks_for_is_kept(server, tmp_path, monkeypatch, asked, least):
    waits = []
    monkeypatch.setattr("fairboot.data.files.download.time.sleep", waits.append)
    asked = formatdate(time.time() + 60, usegmt=True) if asked == "a date" else asked
    server.script.append((429, "Retry-After", asked))
    download(server.url, SHA256, tmp_path / "file", pause=0)
    assert len(waits) == 1 and least <= waits[0] <= least * 1.2


def test_a_long_wait_is_left_to_the_user(server, tmp_path):
    server.script.append((503, "Retry-After", "3600"))
    with pytest.raises(InputError, match="3,600 s, and the limit is 120 s"):
        download(server.url, SHA256, tmp_path / "file", pause=0)
    assert server.requests == 1


def test_a_download_past_the_limit_is_stopped(server, tmp_path, monkeypatch):
    monkeypatch.setattr("fairboot.data.files.download.MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="holds more than"):
        download(server.url, SHA256, tmp_path / "file")


@pytest.mark.slow
def test_a_study_downloads_a_zip_once(server, tmp_path):
    spec = {
        "url": server.url,
        "sha256": SHA256,
        "member": "data/people.csv",
        "sensitive": "group",
        "decisions": "decision",
    }
    folder = Folder(tmp_path).configure({"datasets": {"remote": spec}})
    folder.run()
    assert folder.table("counts").rows.sum() == 300
    assert set(folder.table("groups").metric) == {"selection_rate"}
    folder.configure({"datasets": {"remote": spec | {"sensitive": "town"}}}).run("split")
    assert server.requests == 1
