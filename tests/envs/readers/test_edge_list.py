import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envs import InputError
from envs.readers import text
from envs.readers.edge_list import read_edge_list


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("edges") / "edges.txt"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_edge_list(path)

    return read


def arcs_of(edges):
    pairs = zip(edges.tails, edges.heads, strict=True)
    return sorted((edges.labels[tail], edges.labels[head]) for tail, head in pairs)


@pytest.mark.parametrize(
    "content",
    [
        "7 8\n8 09\n",
        "# SNAP\n# FromNodeId\tToNodeId\n7\t8\r\n8\t09\r\n",
        "% asym unweighted\n7 8 1 1700000000\n8 09 1 1700000001",
        "3 2\n7 8\n8 09\n",
        "source,target\n7,8\n8,09\n",
        "note;to;from\nx;8;7\ny;09;8\n",
        "7 8\n7 8\n8 8\n\n8 09\n",
        "\ufeff7,8\r8,09\r",
        "7 8\n8 09\n".encode("utf-16"),
        gzip.compress(b"7 8\n8 09\n", mtime=0),
    ],
)
def test_the_usual_forms_give_the_same_arcs(read, content):
    edges = read(content)
    assert arcs_of(edges) == [("7", "8"), ("8", "09")]
    assert edges.probabilities is None


def test_labels_stay_as_they_were_written(read):
    assert read('"Doe, Jane",Zoë\nZoë,NA\n').labels == ["Doe, Jane", "Zoë", "NA"]


def test_konect_says_when_a_graph_is_undirected(read):
    assert arcs_of(read("% sym unweighted\n1 2\n")) == [("1", "2"), ("2", "1")]


@pytest.mark.parametrize("content", ["a b 0.25\nb c 1\n", "from;to;p\na;b;0,25\nb;c;100%\n"])
def test_a_column_of_probabilities_is_used(read, content):
    assert read(content).probabilities.tolist() == [0.25, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no arcs"),
        ("# only this\n", "no arcs"),
        ("1 2\n3\n", "line 2: expected two nodes"),
        ("from to p\n1 2 1.5\n", "line 2: '1.5' is not a probability"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quotation mark"),
        (b"\x00\x01\x02", "not a text file"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_a_bad_file_gets_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_the_size_limit_holds_after_decompression(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read(gzip.compress(b"1 2\n" * 1000))


@given(st.binary(max_size=60) | st.text('012 ,;.\t\n"#%ab-', max_size=60))
def test_any_bytes_give_a_graph_or_one_line(read, content):
    try:
        edges, message = read(content), ""
    except InputError as error:
        edges, message = None, str(error)
    assert "\n" not in message
    assert edges is None or all(tail != head for tail, head in arcs_of(edges))
