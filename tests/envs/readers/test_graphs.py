import bz2
import gzip
import itertools
import lzma

import networkx as nx
import pytest

from envs import InputError
from envs.readers.files import read_network
from envs.readers.options import ReadOptions
from tests.envs.readers.helpers import arcs_of, short, workbook

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'


@pytest.fixture
def read(write):
    return lambda content, **options: read_network(write(content), ReadOptions(**options))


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
        "7,8e+00\n8,09\n",
        "7,8.0\n8,09\n",
        "3 3 2\n7 8\n8 09\n",
        bz2.compress(b"7 8\n8 09\n"),
        lzma.compress(b"7 8\n8 09\n"),
        "sep=;\nfrom;to\n7;8\nfrom;to\n8;09\n",
        "```\n| from | to |\n|---|---|\n| 7 | 8 |\n| 8 | 09 |\n```\n",
        "start,end,source,target\n1,2,7,8\n3,4,8,09\n",
        "# to from\n8 7\n09 8\n",
        "from,to,weight\n7,8,1\n8,09,2\n7,09,0\nTotal,,3\n",
        'from,to,note\n7,8,"one\n#two, three"\n# a remark, of two parts\n8,09,a\n',
        '"from" "to"\n"a" "7" "8"\n"b" "8" "09"\n',
        ",0,1\n0,7,8\n1,8,09\n",
        "7: 8\n8: 09\n",
        '"X7" "X8" "X09"\n"7" 0 1 0\n"8" 0 0 1\n"09" 0 0 0\n',
        "who;7;8;09;Total\n8;;;x;1\n7;;x;;1\n09;;;;0\nTotal;0;1;1;2\n",
        "7 8 {}\n8 09 {'since': np.int64(2020)}\n7 09 {'weight': 0}\n",
        '*Vertices 3\n1 "7" 0.1 0.2\n2 8\n3 "09"\n*Arcslist\n1 2\n*Arcs :2 "kin"\n2 3 1 p Dots\n',
        workbook(
            Notes=[["By hand"]], Ties=[[], [None, "from", "to"], [None, 7, 8.0], [0, 8, "09"]]
        ),
        'graph [ directed 1 multigraph 1 node [ id 1 label "7" ] node [ id 2 label "8" ]'
        ' node [ id 3 label "09" ]'
        " edge [ source 1 target 2 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]",
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="directed">'
        '<edge source="7" target="8"/><edge source="8" target="09"/></graph></graphml>',
    ],
    ids=short,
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
    assert read("from,to\n1e+05,1.0\n100000,v\n1,v\n").labels == ["100000", "1.0", "v", "1"]


def test_loops_and_repeats_go_before_in_degrees_are_counted(read):
    network = read("a c\na c\nb c\nc c\nd d\n")
    assert (network.labels, network.probabilities.tolist()) == (list("acbd"), [0.5, 0.5])
    assert "2 loops dropped, 1 repeats merged" in network.notes


@pytest.mark.parametrize(
    ("header", "ties", "chance"),
    [
        ("from,to,kind,p", ["a,b,work,0.5", "a,b,club,0.5", "a,b,work,0.5"], 0.75),
        ("from,to,p", ["a,b,0.5", "a,b,0.2", "a,b,0.5"], 0.6),
        ("from,to,date,p", ["a,b,May,0.5", "a,b,June,0.5"], 0.5),
        ("from,to,type,p", ["a,b,Undirected,0.5", "b,a,Undirected,0.2"], 0.5),
    ],
)
def test_different_ties_of_a_pair_are_separate_chances_in_any_order(read, header, ties, chance):
    for order in itertools.permutations(ties):
        network = read("\n".join([header, *order]))
        from_a = network.tails == network.labels.index("a")
        assert network.probabilities[from_a] == pytest.approx([chance])


def test_kinds_of_ties_count_in_a_graph_too():
    graph = nx.MultiDiGraph([("a", "b", {"kind": kind}) for kind in ("work", "club", "work")])
    assert read_network(graph, ReadOptions(probability=0.5)).probabilities.tolist() == [0.75]


@pytest.mark.parametrize("mark", [", ", ","])
def test_a_list_after_a_colon_keeps_names_whole(read, mark):
    network = read(f"Al Ng: Bo{mark}Cy Oh\nBo: Al Ng\nDi:\n")
    assert network.labels == ["Al Ng", "Bo", "Cy Oh", "Di"]
    assert arcs_of(network) == [("Al Ng", "Bo"), ("Al Ng", "Cy Oh"), ("Bo", "Al Ng")]


def test_a_line_of_counts_that_is_called_the_header_leaves_the_probabilities(read):
    assert read("9 30\n1 2 0.5\n2 3 0.25\n", header="yes").probabilities.tolist() == [0.5, 0.25]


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


@pytest.mark.parametrize(
    "content",
    ["a b 0.25\nb c 1\n", "from;to;p\na;b;0,25\nb;c;100%\n", "from,to,p_pct\na,b,25\nb,c,100\n"],
)
def test_a_column_of_probabilities_is_used(read, content):
    assert read(content).probabilities.tolist() == [0.25, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no arcs"),
        ("# only this\n", "no arcs"),
        ("1 2\n3\n", "line 2: expected two nodes"),
        ("from to p\n1 2 1.5\n", "from '1' to '2' has no probability from 0 to 1 in column 'p'"),
        ("from,to,p\n1,2,0.5\n2,3,\n", "from '2' to '3' has no probability"),
        ("1 2 0.5\n2 3 0.1\n3 4 1.3\n", "from '3' to '4' has no probability"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "Truncated file"),
        ("graph [ node [ id 1 ]", "cannot be read as GML"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "input">]><graphml>&b;</graphml>', "undefined entity"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 0,5\n", "'1 2 0,5' does not"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2 0.5\n", "word pattern"),
        ("graph [ node [ id 1 ] edge [ source 1 target 1 w 1e-04 p 1e-05 ] ]", "as GraphML"),
        ("7 8 {'since': datetime.date(2020, 1, 1)}\n", "line 1: .* save it as GraphML"),
        ("*Vertices 2\n*Matrix\n0 1\n0 0\n", r"line 2: '\*Matrix' is not read"),
        ("from,to\n1.23457E+11,7\n", r"a spreadsheet has put 1.23457E\+11"),
        ("#TYPE multiplex\n#LAYERS\nwork,UNDIRECTED\n#EDGES\na,b,work\n", "multinet"),
        ("1 0 1 0\n0 1 1 0\n1 1 0 1\n", "rows are not its columns"),
        ("who,Chess,Choir\nAl,1,0\nBo,0,1\nCy,1,1\n", "rows are not its columns"),
        (",Chess,Choir,Darts\nAl,1,0,1\nBo,0,1,1\n", "not its columns; save one tie a line$"),
        ("name,x,y\na,1,2\n", "it holds a map"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quotation mark"),
        (b"\x00\x01\x02", "not a text file"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "cannot be read as a packed file"),
        ('from,to,note\na,b,"5 inch\nb,c,"x"\n', "line 2: a quotation mark"),
        ("from,to\nDoe, Jane,Bo\nBo,Cy\n", "line 2 has 3 cells"),
        ("from,to,p\na,b,0,25\nb,c,0,5\n", "line 2 has 4 cells"),
        ("from,to\n#N/A,b\n", "a spreadsheet has put #N/A"),
        ("a,b\nfrom,to\nb,c\n", "line 2 looks like a header"),
        (",a,b,c,d\na,0,1,0,0\nb,0,0,1,0\nc,0,0,0,1\ne,1,0,0,0\n", "line 5: the row 'e'"),
        ("*Vertices 2\n*Arcs\n1 3\n", "line 3: '3' is not a vertex"),
        (GRAPHML.format("<graph><hyperedge/></graph>"), "hyperedge"),
        ("digraph { a -> b }", "DOT"),
        ('<?xml version="1.0"?><kml/>', "KML"),
        ('{"nodes": [], "links": []}', "JSON, but not GeoJSON"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
    ],
    ids=short,
)
def test_a_bad_file_gets_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def rows(row, count=12):
    return "".join(f"{row(n)}\n" for n in range(1, count + 1))


@pytest.mark.parametrize(
    ("content", "cause", "options", "arc"),
    [
        ("Mentor,Mentee\nAnn,Bo\nBo,Cy\n", "a header or a tie", {"header": True}, "Ann Bo"),
        ("Ann,Bo\nCy,Dev\nDev,Eli\n", "a header or a tie", {"header": "no"}, "Ann Bo"),
        ("9 30\n" + rows(lambda n: f"{n % 3} 5 0.5"), "counts of nodes", {"header": 1}, "0 5"),
        ("who,team,age\nAl,Red,3\nBo,Red,4\n", "same nodes", {"columns": "who,team"}, "Al Red"),
        ("Ann,5\nBo,7\n", "same nodes", {"format": "edges"}, "Ann 5"),
        ("a -> b\nb -> c\n", "SIF", {"columns": {"from": 1, "to": 3}}, "a b"),
        ("a,b,c\nb,c,a\n", "more than two", {"format": "adjacency-list"}, "a b"),
        ("who,first,second\na,b\nb,a,c,a\nc,a,b\n", "be a header", {"header": "yes"}, "a b"),
        ("1 2\n1 3 4 5\n2 3 1\n", "several lengths", {"format": "edges"}, "1 2"),
        ("3 4\n2 3\n1 3 2\n1 2\n", "several lengths", {"format": "edges"}, "1 2"),
        ("1.5 2.5\n3.5 4.5\n", "measurements", {"format": "edges"}, "1.5 2.5"),
        ("2020-01-02,a\n2020-01-03,a\n", "dates", {"format": "edges"}, "2020-01-02 a"),
        (rows(lambda n: f"{n} {n % 3}"), "numbers its rows", {"columns": "from=2,to=1"}, "0 12"),
        (rows(lambda n: f"{n}00 {n} {n % 12 + 1}"), "2 and 3 share", {"columns": "2,3"}, "1 2"),
        ("10 5 7\n20 5 6\n30 6 7\n40 7 5\n", "2 and 3 share", {"columns": "2,3"}, "5 6"),
        (rows(lambda n: f"{n // 9}00 {n % 13} {n % 11}", 60), "2 and 3", {"columns": "2,3"}, "0 2"),
        ("0 0 0\n4 -2 7\n-3 4 1\n", "measurements", {"format": "edges"}, "-3 4"),
        ("0 0 0\n40 25 7\n31 40 1\n8 90 2\n", "same nodes", {"format": "edges"}, "31 40"),
        ("Ann,Red\nBo,Red\nCy,Blue\n", "same nodes", {"format": "edges", "header": 0}, "Ann Red"),
        ("7 8\t4\n8 9\t1\n", "--separator", {"separator": "space"}, "7 8"),
        ("0 5 6 7\n5 0 8 9\n6 8 0 2\n7 9 2 0\n", "distances", {"format": "matrix"}, "1 2"),
        ("a b 0\nb c 2\n", "0 in column 3", {"columns": "weight=3"}, "b c"),
        ("a b 0\nb c 2\n", "0 in column 3", {"columns": "weight="}, "a b"),
        ("a:b\nb:c\n", "--separator", {"separator": ":"}, "a b"),
        (
            workbook(A=[["from", "to"], [1, 2]], B=[["u", "v"], [3, 4]]),
            "--sheet",
            {"sheet": "B"},
            "3 4",
        ),
    ],
    ids=short,
)
def test_a_doubt_is_refused_until_an_option_settles_it(read, content, cause, options, arc):
    with pytest.raises(InputError, match=cause):
        read(content)
    assert " ".join(arcs_of(read(content, **options))[0]) == arc


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("A title\n\nfrom,to\na,b\n", "lines that are not used: 1"),
        ("a b\n#c d\nb c\n", "comments, by line: 2"),
        ("a b 5 1700\nb c 6 1800\n", "columns that are not used: 3, 4"),
        ("from,to,weight\na,b,0.5\n", "to use column 'weight' instead"),
        ("from,to,p\na,b,0.5\na,b,0.1\n", "1 repeats differ in kind or probability"),
        ("from,to\nAnn,Bo\nBo,ANN.\n", "different nodes: 'Ann' and 'ANN.'"),
        (rows(lambda n: f"u{n % 3} i{n}"), "no label stands in both columns"),
        ("Zoë,Bo\n".encode("cp1252"), "if a name looks wrong, give --encoding"),
        ("graph [ node [ id 1 age 3 ] ]", "node attributes that are not used: 'age'"),
        (workbook(Ties=[["from", "to"], [1, 2]], More=[["x"]]), "sheets that are not used: 'More'"),
    ],
    ids=short,
)
def test_what_is_not_used_or_is_in_doubt_is_named(read, content, note):
    assert note in "; ".join(read(content).notes)


def test_a_long_file_keeps_its_quoted_cells_and_line_numbers(read):
    content = "from,to,note\n" + rows(
        lambda n: f'a,n{n},"one\ntwo"' if n == 255 else f"a,n{n},x", 900
    )
    assert read(content).tails.size == 900
    with pytest.raises(InputError, match="line 903: expected two nodes"):
        read(content + "a\n")


def test_an_encoding_is_named_by_the_user_or_by_xml(read):
    assert read("Лена,Иван\n".encode("cp1251"), encoding="cp1251").labels == ["Лена", "Иван"]
    declared = '<?xml version="1.0" encoding="ISO-8859-2"?>' + GRAPHML
    content = declared.format('<graph><node id="Łódź"/></graph>').encode("iso-8859-2")
    assert read(content).labels == ["Łódź"]


def test_gexf_has_defaults_mutual_ties_and_nested_nodes(read):
    network = read(
        '<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed">'
        '<attributes class="edge"><attribute id="0" title="p" type="double">'
        "<default>0.5</default></attribute></attributes><nodes>"
        '<node id="a"><nodes><node id="b"/></nodes></node><node id="c"/></nodes>'
        '<edges><edge source="a" target="b"/><edge source="b" target="c" type="mutual">'
        '<attvalues><attvalue for="0" value="0.25"/></attvalues></edge></edges></graph></gexf>'
    )
    assert arcs_of(network) == [("a", "b"), ("b", "c"), ("c", "b")]
    assert sorted(network.probabilities) == [0.25, 0.25, 0.5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "graphlm"}, "did you mean 'graphml'"),
        ({"format": "gml"}, "cannot be read as GML"),
        ({"header": "maybe"}, "must be yes, no"),
        ({"header": 9}, "ends before line 9"),
        ({"columns": "form=a,to=b"}, "did you mean 'from'"),
        ({"columns": "from=sorce,to=target"}, "unknown column 'sorce'"),
        ({"columns": "from=1,to=7"}, "no column 7"),
        ({"columns": "profit=target"}, "no column of profit"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"sheet": "Ties"}, "does not apply"),
    ],
)
def test_a_wrong_option_is_never_ignored(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read("source,target\na,b\n", **options)


def test_a_graph_in_memory_takes_no_option_of_a_file():
    with pytest.raises(InputError, match="header does not apply"):
        read_network(nx.path_graph(2), ReadOptions(header=1))
