"""Against a server of our own, on loopback."""

import http.server
import io
import threading

import numpy as np
import pytest

from envs import InputError
from envs.ogbench.download import download_dataset
from envs.ogbench.tasks import TASKS

TASK = TASKS["antmaze-giant-stitch-v0"]


@pytest.fixture
def content():
    file = io.BytesIO()
    np.savez(file, observations=np.ones(1000))
    return file.getvalue()


@pytest.fixture
def download(content, tmp_path, monkeypatch):
    """Takes how the server answers its first requests. It answers the later ones well."""
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    answers, over = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.pop(0) if answers else "whole"
            if answer == "silent":
                over.wait()
                return
            self.send_response(answer if isinstance(answer, int) else 200)
            if answer != "cut, of unknown length":
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            bodies = {"whole": content, "garbled": content[:500] + b"?" + content[501:]}
            self.wfile.write(bodies.get(answer, content[:500]))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def download(*first_answers):
            answers.extend(first_answers)
            url, timeout = (
                f"http://127.0.0.1:{server.server_port}",
                0.1 if "silent" in answers else 30,
            )
            return download_dataset(TASK, tmp_path, url, timeout=timeout)

        yield download
        over.set()
        server.shutdown()


def test_a_download_tries_again(download, content, tmp_path):
    assert download("cut", 503).read_bytes() == content
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{TASK.name}{end}.npz" for end in ("", "-val")
    }


@pytest.mark.parametrize(
    "answers",
    [["cut"] * 3, ["cut, of unknown length"] * 3, ["garbled"] * 3, ["silent"] * 3, [404] * 3],
)
def test_a_failed_download_leaves_nothing(download, answers, tmp_path):
    with pytest.raises(InputError, match=r"cannot download .*try again later.*--download_url"):
        download(*answers)
    assert not list(tmp_path.iterdir())
