import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import UsageError
from harness.kinds.similarity.corpora.ukp import UKP
from harness.kinds.structure.corpora.cdcp import CDCP, read_cdcp
from harness.storage import downloads as source

CONTENT = b"the corpus"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def server(empty_cache):
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            if server.body == "stall":
                finished.wait()
                return
            self.send_response(404 if server.body is None else 200)
            self.end_headers()
            self.wfile.write(server.body or b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}/corpus"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        finished.set()
        server.shutdown()


@pytest.fixture
def corpus(server):
    return replace(
        UKP, url=server.url, verify=source.has_checksum("UKP_ASPECT.tsv", hashlib.sha256(CONTENT).hexdigest())
    )


@pytest.mark.parametrize("body", [CONTENT, zipped({"README": "", "any/depth/UKP_ASPECT.tsv": CONTENT})])
def test_a_corpus_is_downloaded_once_and_again_if_it_is_damaged(server, corpus, body):
    server.body = body
    file = corpus.locate(None) / "UKP_ASPECT.tsv"
    corpus.locate(None)
    assert (file.read_bytes(), server.requests) == (CONTENT, 1)
    file.write_bytes(CONTENT[:4])
    corpus.locate(None)
    assert (file.read_bytes(), server.requests) == (CONTENT, 2)


def test_further_files_are_downloaded_under_their_own_names(server, corpus):
    server.body = CONTENT
    folder = replace(corpus, other_urls=(f"{server.url}/more.tsv",)).locate(None)
    assert sorted(file.name for file in folder.glob("*.tsv")) == ["UKP_ASPECT.tsv", "more.tsv"]


def test_the_data_folder_comes_first(server, corpus, ukp_data):
    assert corpus.locate(ukp_data) == ukp_data / "ukp"
    assert server.requests == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [(None, "HTTPError"), (b"<html>", "checksum"), (zipped({"other": ""}), "holds no"), ("stall", "Timeout")],
)
def test_a_failed_download_says_which_file_to_put_where(server, corpus, tmp_path, monkeypatch, body, cause):
    monkeypatch.setattr(source, "_TIMEOUT_SECONDS", 1)
    server.body = body
    with pytest.raises(UsageError, match=cause) as raised:
        corpus.locate(tmp_path)
    assert f"Get UKP_ASPECT.tsv from {server.url}\nand put it in {tmp_path / 'ukp'}" in str(raised.value)
    assert corpus.find(None) is None


def cdcp_archive(folder):
    return zipped({f"cdcp/{file.relative_to(folder)}": file.read_bytes() for file in folder.glob("t*/*")})


def test_a_cdcp_archive_with_the_wrong_counts_is_refused(server, cdcp_data):
    server.body = cdcp_archive(cdcp_data / "cdcp")
    with pytest.raises(UsageError, match="581 comments"):
        replace(CDCP, url=server.url).locate(None)


def test_the_cdcp_archive_unpacks_to_the_official_splits(server, real_data):
    server.body = cdcp_archive(real_data / "cdcp")
    assert read_cdcp(replace(CDCP, url=server.url).locate(None)) == read_cdcp(real_data / "cdcp")
