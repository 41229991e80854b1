"""Other programs that tests start: the server, a browser, an endpoint and LaTeX."""

import json
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def server():
    """A block in which `harness serve` runs as a real process, on loopback."""

    @contextmanager
    def running(*words, program=Path(sys.executable).parent / "harness"):
        command = [program, "serve", *map(str, words), "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                found = (re.search(r"Serving .* at (\S+)", line) for line in process.stderr)
                yield process, next(filter(None, found))[1]
            finally:
                process.kill()

    return running


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def endpoint(monkeypatch, empty_cache):
    """An OpenAI-compatible mock on loopback.

    `answer` gives a reply's text and `embed` the vectors, or else a status, headers and perhaps a body.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(body | {"key": self.headers["Authorization"], "path": self.path})
            status, headers, usage = 200, {}, {"prompt_tokens": 10, "completion_tokens": 3}
            answer = (
                mock.embed(body["input"]) if "input" in body else mock.answer(body["messages"][-1]["content"])
            )
            if isinstance(answer, list):
                # As Gemini does, it leaves out an index of 0.
                items = [
                    {"embedding": vector} | ({"index": n} if n else {}) for n, vector in enumerate(answer)
                ]
                content = {"data": items[::-1]}
            elif isinstance(answer, str):
                content = {"choices": [{"message": {"role": "assistant", "content": answer}}], "usage": usage}
            else:
                status, headers, content = (
                    *answer,
                    {"error": f"content_filter, {self.headers['Authorization']}"},
                )[:3]
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        mock = SimpleNamespace(url=f"http://127.0.0.1:{http.server_port}/v1", requests=[])
        mock.answer = lambda question: json.dumps({"score": len(question) % 10 / 10})
        mock.embed = lambda texts: [[text.count(letter) for letter in "aeiou "] for text in texts]
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield mock
        http.shutdown()


@pytest.fixture
def compiled():
    """The text of the PDF that LaTeX makes of some tables, which must fit a page with 2.5 cm margins."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not on the path")

    def compile_(tables):
        preamble = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{16cm}\hoffset=-2cm"
        Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{tables}\end{{document}}")
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, input=""
        )
        assert done.returncode == 0, done.stdout
        assert "Overfull \\hbox" not in done.stdout
        return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)

    return compile_
