"""Matrix Market, which SciPy reads."""

import io
import re

import numpy as np

from envs.readers.cells import quoted
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.text import reading_as
from envs.support.validation import InputError


def parse_matrix_market(text: str, options: ReadOptions) -> Edges:
    import scipy.io  # slow to import
    import scipy.sparse

    data = f"%%{text.strip().lstrip('% ')}\n".encode()  # Network Repository's banners have one %
    with reading_as("Matrix Market"):
        count, columns, promised, _, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if count != columns or field == "complex":
            raise InputError(f"it must be square and real, and is {count} by {columns}, {field}")
        if promised > len(data):
            raise InputError(f"it promises {promised:,} entries, and is too short for them")
        # SciPy would end a number in silence at a decimal comma, or at an integer's point.
        digits = r"\d\s.eE+-" if field in ("real", "double") else r"\d\s+-"
        if line := re.search(rf"(?m)^[^%\n]*?[^%{digits}].*", data.decode()):
            raise InputError(f"{quoted(line[0])} does not fit the word {field} in its banner")
        labels = numbered_labels(count)
        matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(data)))
    direction = "directed" if symmetry == "general" else "undirected"
    edges = Edges(labels, np.stack(matrix.coords, axis=1), direction=f"{direction}, by its banner")
    edges.take_entries(matrix.data.astype(float), options)
    return edges
