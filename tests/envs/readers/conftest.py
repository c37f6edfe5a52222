import pytest


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    """Puts text or bytes into a file, whose name says nothing about them."""
    path = tmp_path_factory.mktemp("readers") / "input"

    def write(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
