"""GeoJSON's points. Their properties are read like the columns of a table."""

import json
import re

from envs.readers.cells import unused
from envs.readers.options import ReadOptions
from envs.readers.place_table import DEGREES, PLANE, parse_place_table
from envs.readers.places import Places, check_count
from envs.readers.sheet import Row, Sheet
from envs.readers.table import Table
from envs.readers.text import MAX_DOCUMENT_BYTES, check_size, reading_as
from envs.support.validation import InputError

MAX_VALUES = 4_000_000
MAX_PROPERTIES = 1_000

# Before RFC 7946, a file could name another system. EPSG numbers those in degrees from 4000 on.
_IN_DEGREES = re.compile(r"^$|CRS:*(84|83|27)|\b4\d{3}\b", re.IGNORECASE)
_WEB_MERCATOR = re.compile(r"\b(3857|900913|3395)\b")


def parse_geojson(text: str, options: ReadOptions) -> Places:
    check_size(len(text), MAX_DOCUMENT_BYTES, "characters of JSON")
    check_size(sum(map(text.count, "[{,")), MAX_VALUES, "values of JSON")
    points, others = {}, []
    with reading_as("GeoJSON", "; save it as a FeatureCollection of Points"):
        document = json.loads(text)
        system = str((document.get("crs") or {}).get("properties", {}).get("name", ""))
        for index, feature in enumerate(document["features"], start=1):
            match feature["geometry"]:
                case {"type": "Point", "coordinates": [x, y, *_]}:
                    own_id = {"id": feature["id"]} if "id" in feature else {}
                    points[index] = x, y, own_id | (feature.get("properties") or {})
                case {"type": "Point" | "MultiPoint"}:
                    raise InputError(f"feature {index} must be one Point with two coordinates")
                case _:
                    others.append(index)
    if not points:
        raise InputError("it has no Point, and lines and areas are not places")
    check_count(len(points))
    if _WEB_MERCATOR.search(system):
        raise InputError("Mercator's units are not distances; save it in latitude and longitude")
    axes = DEGREES if _IN_DEGREES.search(system) else PLANE
    names = list(dict.fromkeys(name for *_, properties in points.values() for name in properties))
    check_size(len(names), MAX_PROPERTIES, "properties")
    rows = [
        Row(index, [_as_cell(value) for value in (x, y, *map(properties.get, names))])
        for index, (x, y, properties) in points.items()
    ]
    columns = ReadOptions(columns=options.named_columns | {axes[0]: 1, axes[1]: 2})
    places = parse_place_table(
        Table(Sheet(rows, "feature"), Row(0, [*axes, *names]), columns), options
    )
    places.notes[1:1] = unused("features other than points", others)
    return places


def _as_cell(value: object) -> str:
    # JSON can hold half of a character, which no file can.
    return "" if value is None else str(value).strip().encode(errors="replace").decode()
