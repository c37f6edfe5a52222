"""Edge lists as networkx writes them: `Ann Bo {'p': 0.5}`.

Its own reader cannot take back the tuples and the NumPy numbers that its writer puts out.
"""

import ast
import functools
import re
import warnings

from envs.readers.cells import quoted
from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.records import Attributes, Link, from_records
from envs.support.validation import InputError

_TUPLE = r"\((?:[^()]|\([^()]*\))*+\)"
_DICT_AT_END = re.compile(r"""[^{"]+[\s,;|]\{(['"].*)?\}""")
_TWO_TUPLES = re.compile(rf"{_TUPLE}\s{_TUPLE}(\s\S+)?")
_LINES = [
    re.compile(rf"({_TUPLE}|[^{mark}]+){mark}({_TUPLE}|[^{mark}]+)(?:{mark}(\{{.*\}}|[-+.\de]+))?")
    for mark in (r"\t", " ", ",", ";", r"\|")
]
_LONGEST_LINE = 100_000


def is_dict_list(opening: list[str]) -> bool:
    texts = [text for line in opening if (text := line.strip())[:1] not in "#%"]
    return bool(texts) and all(_DICT_AT_END.fullmatch(t) or _TWO_TUPLES.fullmatch(t) for t in texts)


def parse_dict_list(lines: list[str], options: ReadOptions) -> Edges:
    links, pattern = [], None
    attributes = functools.lru_cache(1024)(_attributes)
    for line, text in enumerate(map(str.strip, lines), start=1):
        if not text or (text[0] in "#%" and not _DICT_AT_END.fullmatch(text[:_LONGEST_LINE])):
            continue
        pattern = pattern or _fitting_pattern(text)
        match = pattern.fullmatch(text) if pattern and len(text) < _LONGEST_LINE else None
        if not match or (found := attributes(match[3] or "{}")) is None:
            raise InputError(
                f"line {line}: expected two nodes and their attributes, found {quoted(text)}; "
                "if labels hold spaces, write the file with delimiter='\\t'"
            )
        links.append(Link(match[1].strip(), match[2].strip(), False, found))
    edges = from_records({}, links, options, by_label=False)
    edges.direction = Edges.direction
    edges.notes.insert(0, "an edge list as networkx writes it")
    return edges


def _fitting_pattern(text: str) -> re.Pattern | None:
    matches = filter(None, (pattern.fullmatch(text[:_LONGEST_LINE]) for pattern in _LINES))
    return next((match.re for match in matches if "{" not in match[1] + match[2]), None)


def _attributes(text: str) -> Attributes | None:
    """Parses the dict, and runs none of it."""
    if not text.startswith("{"):
        return {"weight": text}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if not isinstance(tree, ast.Dict):
        return None
    pairs = zip(tree.keys, tree.values, strict=True)
    return {key.value: _value(value) for key, value in pairs if isinstance(key, ast.Constant)}


def _value(node: ast.expr) -> object:
    match node:
        case ast.Constant(value) | ast.Call(args=[ast.Constant(value)]):  # as in np.float64(0.5)
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(value)):
            return f"-{value!r}"
    return ""
