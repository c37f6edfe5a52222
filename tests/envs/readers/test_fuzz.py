"""A damaged file gives a sound result or one line. READER_SEEDS makes the search longer."""

import os
import random
import re

import numpy as np
import pytest

from envs import InputError
from envs.readers.files import read_instance
from envs.readers.options import MAP_FORMATS, NETWORK_FORMATS, ReadOptions
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.picks import read_list, read_plan
from goalzero.campaign.readers.roster import read_amounts
from goalzero.campaign.readers.travel import read_travel
from tests.envs.readers.helpers import FILES

ROUNDS = 8 * int(os.environ.get("READER_SEEDS", 6))
PIECES = [
    *"\n\t ,;|\"'#%*:-.[]{}()<>/=\\0179eé²\x00\r",
    *["", "nan", "inf", "1e999", "-1", "9" * 30, "null", "[]", "{}", "Total", "from", "x", "8:00"],
]
OPTIONS = [
    *({"format": form} for form in NETWORK_FORMATS + MAP_FORMATS),
    *({"header": header} for header in ("yes", "no", 2)),
    *({"columns": columns} for columns in ("2,3", "x=2,y=3", "weight=3", "name=2", "open=4")),
    *({"separator": separator} for separator in ("space", "tab", "comma")),
    *({"probability": probability} for probability in ("weight", 0.5)),
]
INSTANCES = {path.name: path.read_bytes() for path in sorted(FILES.iterdir())} | {
    "counts": b"% sym\n3 2\n0 1 0.5\n1 2 0.25\n",
    "square": b"0 1 0\n0 0 1\n1 0 0\n",
    "array": b"%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n",
    "hours": b"name,lat,lon,prize,duration,open,close\nA,4,1,0,0,8,16\nB,6,5,3,1:30,8 AM,9:30\n",
    "explicit": b"DIMENSION: 3\nCOST_LIMIT: 9\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    b"EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n3 4 5\n"
    b"TIME_WINDOW_SECTION\n1 0 9\n2 0 9\n3 0 9\n",
}
del INSTANCES["expected.json"]
SIDE_FILES = {
    "roster": (
        b"name,value,cost\nA,1,2\nB,3,4.5\n",
        lambda f, names: read_amounts(f, "cost", names),
    ),
    "pairs": (b"A,1\nB,0.5\n", lambda f, names: read_amounts(f, "attendance", names)),
    "matrix": (b",A,B\nA,0,5\nB,1:30,0\n", read_travel),
    "legs": (b"from,to,minutes\nA,B,5\nB,A,1 h\n", read_travel),
    "plan": (b"day,node\n1,A\n2,B\n", lambda f, _: read_plan(f)),
    "list": (b"day,node\n1,A\n1,B\n", lambda f, _: read_list(f, 1, None)),
}


def damaged(content, chance):
    """Drops, repeats or replaces a few of its words, marks or lines."""
    for _ in range(chance.randint(1, 3)):
        parts = re.findall(chance.choice([rb"(?s)[\w.]+|.", rb".*\n?"]), content) or [b""]
        at = chance.randrange(len(parts))
        piece = chance.choice([chance.choice(PIECES).encode(), chance.choice(parts)])
        parts[at : at + chance.choice([0, 1, 1, 1, 3, len(parts)])] = [piece]
        content = b"".join(parts)
    return content


def outcome(read, path, *arguments):
    try:
        return read(path, *arguments)
    except InputError as error:
        message = str(error)
    except Exception as error:
        error.add_note(f"on {path.read_bytes()[:600]!r} with {arguments}")
        raise
    assert "\n" not in message
    assert len(message) < 800
    return None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", INSTANCES)
def test_a_damaged_instance(write, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        options = ReadOptions(**chance.choice(OPTIONS) if chance.random() < 0.3 else {})
        found = outcome(read_instance, write(damaged(INSTANCES[name], chance)), None, options)
        if found is None:
            continue
        assert all(found.labels)
        assert len({*found.labels}) == len(found.labels)
        if found.noun == "network":
            assert np.all(found.tails != found.heads)
            assert np.all((found.probabilities >= 0) & (found.probabilities <= 1))
        else:
            assert np.isfinite(found.positions).all()
            assert min(found.distances.min(), found.profits.min()) >= 0
            assert found.open is None or np.all(found.open <= found.close)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SIDE_FILES)
def test_a_damaged_side_file(write, name):
    chance, (content, read) = random.Random(name), SIDE_FILES[name]
    for _ in range(2 * ROUNDS):
        found = outcome(read, write(damaged(content, chance)), Labels(["A", "B"]))
        if isinstance(found, dict | np.ndarray):
            amounts = np.array([*found.values()] if isinstance(found, dict) else found)
            assert np.all(np.isfinite(amounts) & (amounts >= 0))
