import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envs import InputError
from envs.readers import text
from envs.readers.files import read_network
from envs.readers.options import ReadOptions


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("edges") / "edges.txt"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_network(path, ReadOptions(**options))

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
        "7 8\n8 09\n".encode("utf-16-le"),
        gzip.compress(b"7 8\n8 09\n", mtime=0),
        "Café survey\nof 2026\n\nFROM;TO\n7;8\n;\n8;09\n".encode("cp1252"),
        "Who knows whom\nuser\tfriend\n7\t8\n8\t09\n",
        "7 8 4\n8 09 1\n",
        'graph [ directed 1 node [ id 1 label "7" ] node [ id 2 label "8" ]'
        ' node [ id 3 label "09" ]'
        " edge [ source 1 target 2 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]",
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="directed">'
        '<edge source="7" target="8"/><edge source="8" target="09"/></graph></graphml>',
    ],
)
def test_the_usual_forms_give_the_same_arcs(read, content):
    edges = read(content)
    assert arcs_of(edges) == [("7", "8"), ("8", "09")]
    assert "1 / in-degree" in edges.notes[-1]


def test_labels_stay_as_they_were_written(read):
    assert read('"Doe, Jane",Zoë\nZoë,NA\n').labels == ["Doe, Jane", "Zoë", "NA"]
    assert read("Ann Lee,Bo\nBo,#launch").labels == ["Ann Lee", "Bo", "#launch"]
    assert read("007 7\n7 NA\n").labels == ["007", "7", "NA"]
    assert read("x,y\ny,z\n").labels == ["x", "y", "z"]


def test_loops_and_repeats_go_before_in_degrees_are_counted(read):
    network = read("a c\na c\nb c\nc c\nd d\n")
    assert (network.labels, network.probabilities.tolist()) == (list("acbd"), [0.5, 0.5])
    assert "2 loops dropped, 1 repeats merged" in network.notes


def test_a_first_line_is_counts_only_if_both_fit(read):
    assert read("4 2\n0 1\n1 2\n").labels == ["0", "1", "2", "3"]
    assert len(arcs_of(read("2 2\n0 1\n1 3\n"))) == 2
    assert ("3", "5") in arcs_of(read("3 5\n0 1\n1 2\n"))


def test_the_user_may_choose_direction_and_probabilities(read):
    content = "from,to,p,Trust\na,b,0.1,0.5\n"
    assert read(content, probability="trust", undirected=True).probabilities.tolist() == [0.5, 0.5]
    assert read(content, probability=0.25).probabilities.tolist() == [0.25]
    assert read(content, probability="in-degree").probabilities.tolist() == [1]


@pytest.mark.parametrize(
    "content",
    [
        "% sym unweighted\n1 2\n",
        "# Undirected graph: friends\n1 2\n",
        "Source,Target,Type\n1,2,Undirected\n",
        "%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n",
        'Creator "Zoë"\ngraph\n[\nnode [ id 1 ]\nnode [ id 2 ]\nedge [ source 1 target 2 ]\n]',
    ],
)
def test_a_file_may_say_that_it_is_undirected(read, content):
    assert arcs_of(read(content)) == [("1", "2"), ("2", "1")]


@pytest.mark.parametrize("content", ["a b 0.25\nb c 1\n", "from;to;p\na;b;0,25\nb;c;100%\n"])
def test_a_column_of_probabilities_is_used(read, content):
    assert read(content).probabilities.tolist() == [0.25, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no arcs"),
        ("# only this\n", "no arcs"),
        ("1 2\n3\n", "line 2: expected two nodes"),
        ("from to p\n1 2 1.5\n", "line 2: '1 2 1.5' has no probability"),
        ("from,to,p\n1,2,0.5\n2,3,\n", "line 3: '2,3' has no probability"),
        ("1 2 0.5\n2 3 0.1\n3 4 1.3\n", "line 3"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "promises 2 entries"),
        ("graph [ node [ id 1 ]", "not valid GML"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><graphml/>', "entities"),
        ("name,x,y\na,1,2\n", "it holds a map"),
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


BEGINNINGS = ["", "from,to,p\n", "2 1\n", "%%MatrixMarket coordinate\n", "graph [", "<graphml>"]
BODIES = st.text('012 ,;.\t\n"#%ab-²[]<', max_size=60)


@settings(max_examples=500)
@given(st.binary(max_size=60) | st.tuples(st.sampled_from(BEGINNINGS), BODIES).map("".join))
def test_any_bytes_give_a_graph_or_one_line(read, content):
    try:
        edges, message = read(content), ""
    except InputError as error:
        edges, message = None, str(error)
    assert "\n" not in message
    assert edges is None or all(tail != head for tail, head in arcs_of(edges))
