"""Against a server of our own, on loopback."""

import http.server
import io
import os
import threading

import numpy as np
import pytest

from envs import InputError
from envs.ogbench.download import MIRROR_URL, download_dataset
from envs.ogbench.tasks import TASKS

TASK = TASKS["antmaze-giant-stitch-v0"]
REPOSITORY = "/datasets/someone/ogbench"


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
            # As on Hugging Face, a repository's files are redirects, and all else in it is a page.
            if self.path.startswith(REPOSITORY):
                is_file = self.path.startswith(f"{REPOSITORY}/resolve/main/")
                self.send_response(302 if is_file else 404)
                self.send_header("Location", "/storage")
                self.end_headers()
                return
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

        def download(*first_answers, task=TASK, path=""):
            answers.extend(first_answers)
            url = f"http://127.0.0.1:{server.server_port}{path}"
            return download_dataset(task, tmp_path, url, 0.1 if "silent" in answers else 30)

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
    with pytest.raises(InputError, match=f"cannot download .*try --download_url={MIRROR_URL}"):
        download(*answers)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "offered"), [("scene-play-v0", True), ("humanoidmaze-giant-stitch-v0", False)]
)
def test_a_failed_download_offers_collecting_where_that_works(download, name, offered):
    with pytest.raises(InputError) as failure:
        download(404, 404, 404, task=TASKS[name])
    assert (f"arl-dataset --task={name}" in str(failure.value)) == offered


@pytest.mark.parametrize("folder", ["resolve/main", "tree/main", "tree/main/"])
def test_a_mirror_with_the_layout_of_hugging_face(download, content, folder):
    assert download(path=f"{REPOSITORY}/{folder}").read_bytes() == content


def test_a_downloaded_file_gets_the_users_umask(download):
    before = os.umask(0o027)
    try:
        assert download().stat().st_mode & 0o777 == 0o640
    finally:
        os.umask(before)
