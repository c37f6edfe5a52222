"""Edge lists as networkx writes them: `Ann Bo {'p': 0.5}`.

Its own reader cannot take back the tuples and the NumPy numbers that its writer puts out.
"""

import ast
import re

from envs.readers.cells import quoted
from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.text import naming_errors, reading_as
from envs.support.validation import InputError

TUPLE = r"\((?:[^()]|\([^()]*\))*+\)"
_NUMPY_NUMBER = re.compile(r"np\.\w+(?=\()")
_REMEDY = "; write it with write_graphml"


def parse_dict_list(text: str, options: ReadOptions) -> Edges:
    links = []
    for line, content in enumerate(map(str.strip, text.split("\n")), start=1):
        if not content or (content[0] in "#%" and not content.endswith("}")):
            continue
        ends, brace, rest = content.partition("{")
        separator = re.escape(ends[-1:] if brace and ends else " ")
        nodes = [node.strip() for node in re.findall(f"{TUPLE}|[^{separator}]+", ends)]
        with naming_errors(f"line {line}"), reading_as("networkx's edge list", _REMEDY):
            attributes = dict(ast.literal_eval("{" + _NUMPY_NUMBER.sub("", rest or "}")))
            if len(nodes) != 2:
                raise InputError(f"expected two nodes and a dict, found {quoted(content)}{_REMEDY}")
        links.append(Link(nodes[0], nodes[1], False, attributes))
    edges = from_records({}, links, options, by_label=False)
    edges.direction = Edges.direction
    return edges
