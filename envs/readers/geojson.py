"""GeoJSON's points. Their properties are read like the columns of a table."""

import dataclasses
import json
import re
from typing import Any

from envs.readers import text
from envs.readers.cells import quoted, unused
from envs.readers.options import ReadOptions
from envs.readers.place_table import DEGREES, PLANE, read_table
from envs.readers.places import Places, check_count
from envs.readers.sheet import Row, Sheet
from envs.readers.table import Table
from envs.support.validation import InputError

MAX_VALUES = 4_000_000
MAX_PROPERTIES = 1_000

# Before RFC 7946, a file could name another system. EPSG numbers those in degrees from 4000 on.
_IN_DEGREES = re.compile(r"CRS:*(84|83|27)|\b4\d{3}\b", re.IGNORECASE)
_WEB_MERCATOR = re.compile(r"\b(3857|900913|3395)\b")


def parse_geojson(lines: list[str], options: ReadOptions) -> Places:
    document = _load("\n".join(line for line in lines if not line.startswith("```")))
    features = _features(document)
    points: dict[int, tuple[list, dict]] = {}
    for index, feature in enumerate(features, start=1):
        with text.naming_errors(f"feature {index}"):
            if position := _position(feature):
                own_id = {"id": feature["id"]} if "id" in feature else {}
                points[index] = position, own_id | _member(feature, "properties", dict)
        check_count(len(points) + (not points))
    if not points:
        raise InputError("it has no Point, and lines and areas are not places")
    system = str(_member(_member(document, "crs", dict), "properties", dict).get("name", ""))
    if _WEB_MERCATOR.search(system):
        raise InputError("Mercator's units are not distances; save it in latitude and longitude")
    axes = PLANE if system and not _IN_DEGREES.search(system) else DEGREES
    names = list(dict.fromkeys(name for _, properties in points.values() for name in properties))
    text.check_size(len(names), MAX_PROPERTIES, "properties")
    rows = [
        Row(index, [*map(_as_cell, [*position[:2], *map(properties.get, names)])])
        for index, (position, properties) in points.items()
    ]
    columns = options.named_columns | dict(zip(axes, "12", strict=True))
    table = Table(
        Sheet(rows, "feature"),
        Row(0, [*axes, *names]),
        dataclasses.replace(options, columns=columns),
    )
    places = read_table(table, axes)
    others = (index for index in range(1, len(features) + 1) if index not in points)
    places.notes[1:1] = unused("features other than points", others)
    return places


def _load(content: str) -> Any:
    text.check_size(len(content), text.MAX_DOCUMENT_BYTES, "characters of JSON")
    text.check_size(sum(map(content.count, "[{,")), MAX_VALUES, "values of JSON")
    try:
        return json.loads(content)
    except RecursionError:
        raise InputError("its JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"it is not valid JSON: {error}") from None


def _features(document: Any) -> list:
    if _kind(document) == "featurecollection":
        return _member(document, "features", list)
    if _kind(document) == "feature":
        return [document]
    if _kind(document) == "multipoint":
        positions = _member(document, "coordinates", list)
        return [{"geometry": {"type": "Point", "coordinates": place}} for place in positions]
    raise InputError(
        "it is JSON, but not GeoJSON's FeatureCollection; save one tie or one place a line, as CSV"
    )


def _position(feature: Any) -> list | None:
    """None for a feature that is no point."""
    if not isinstance(feature, dict):
        raise InputError("it is not an object")
    geometry = _member(feature, "geometry", dict)
    kind, position = _kind(geometry), _member(geometry, "coordinates", list)
    if kind == "multipoint" and len(position) == 1:
        kind, position = "point", position[0]
    if kind != "point":
        if geometry and not re.fullmatch("(multi)?(point|linestring|polygon)|geometryco.*", kind):
            raise InputError(f"{quoted(kind)} is not a kind of geometry")
        return None
    if not isinstance(position, list) or len(position) < 2:
        raise InputError("a Point needs two coordinates")
    return position


def _kind(member: Any) -> str:
    kind = member.get("type") if isinstance(member, dict) else None
    return kind.strip().casefold() if isinstance(kind, str) else ""


def _member(parent: dict, name: str, kind: type) -> Any:
    """Empty if it is missing or null."""
    if not isinstance(member := parent.get(name) or kind(), kind):
        raise InputError(f"its {name} must be {'an object' if kind is dict else 'an array'}")
    return member


def _as_cell(value: object) -> str:
    if value is None or isinstance(value, dict | list):
        return "" if value is None else "…"
    # JSON can hold half of a character, which no file can.
    return str(value).strip().encode(errors="replace").decode()
