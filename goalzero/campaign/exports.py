"""A campaign's plans for other programs: CSV, GeoJSON and GPX. Labels stay text in each."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from envs.support.validation import Json
from goalzero.campaign.labels import guarded
from goalzero.campaign.text import describe_extra

_TIMES = ("travel", "arrive", "wait", "start", "leave")
_TOTALS = ("score", "low", "high", "outside", "money_spent")
_DESCRIPTION = "arrive {arrive}, wait {wait:g} min, leave {leave}"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def today_as_csv(day: Json) -> str:
    """With costs or hours, each pick has its reasons too. The way home is a row without a node."""
    rows = [{"day": day["day"], "node": pick} for pick in day["picks"]]
    if not ("money_spent" in day or "timetable" in day):
        return _to_csv(["day", "node"], rows)
    for row, reason in zip(rows, day["reasons"], strict=True):
        rival = reason["next_best"] or {}
        row |= {"gain": round(reason["gain"], 6), "cost": round(reason["cost"], 9)}
        row["next_best"] = rival.get("node")
    for row, stop in zip(rows, day.get("timetable", [])[1:], strict=False):
        row |= stop
    rows += [{"day": day["day"]} | stop for stop in _way_home(day)]
    times = _TIMES if "timetable" in day else ()
    return _to_csv(["day", "node", *times, "gain", "cost", "next_best"], rows)


def report_as_csv(report: Json) -> str:
    """One row for each day, each pick and each comparison. `row` says which it is."""
    rows: list[Json] = []
    for day in report["days"]:
        status, when = "observed" if day["observed"] else "forecast", {"day": day["day"]}
        expected = {f"forecast_{name}": x for name, x in day.get("expected", {}).items()}
        totals = {name: day.get(name) for name in _TOTALS}
        rows.append({"row": status, "picks": day["count"]} | when | totals | expected)
        for index, pick in enumerate(day["picks"]):
            row = {"row": f"{status} pick", "node": pick} | when
            row |= {name: day[f"{name}s"][index] for name in ("gain", "cost") if f"{name}s" in day}
            rows.append(row | (day["timetable"][index + 1] if "timetable" in day else {}))
        rows += [{"row": f"{status} way home"} | when | stop for stop in _way_home(day)]
    for extra in report["extras"]:
        rows.append({"row": describe_extra(extra), "gain": extra["gain"], "sem": extra["sem"]})
    if rule := report["simple_rule"]:
        lead = {"gain": 0.0 - rule["behind"], "sem": rule["sem"]}
        rows.append({"row": "simple rule", "score": rule["score"]} | lead)
    always = ["row", "day", "node", "picks", "score", "low", "high", "gain", "sem"]
    more = ["cost", "money_spent", *_TIMES]
    more += ["forecast_score", "forecast_low", "forecast_high", "outside"]
    used = {name for row in rows for name, value in row.items() if value is not None}
    return _to_csv(always + [name for name in more if name in used], rows)


def as_geojson(days: list[Json], coordinates: Json) -> str:
    """A line for each day, and a point for each of its stops."""
    features = []
    for day in days:
        stops = list(_stops(day, coordinates))
        features += [_feature("Point", position, facts) for position, facts in stops]
        if len(stops) > 1:
            totals: Json = {n: day[n] for n in ("day", "observed", "length", "minutes") if n in day}
            features.append(_feature("LineString", [position for position, _ in stops], totals))
    return json.dumps({"type": "FeatureCollection", "features": features})


def as_gpx(days: list[Json], coordinates: Json) -> str:
    """A route for each day. A campaign has no dates, so the times are in the descriptions."""
    from gpxpy import gpx  # slow to import

    document = gpx.GPX()
    document.creator = "goalzero-arl"
    for day in days:
        document.routes.append(route := gpx.GPXRoute(name=f"Day {day['day']}", number=day["day"]))
        for (longitude, latitude), facts in _stops(day, coordinates):
            name = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", facts["name"])
            route.points.append(point := gpx.GPXRoutePoint(latitude, longitude, name=name))
            if "arrive" in facts:
                point.description = _DESCRIPTION.format(**facts)
    # In ASCII the file is right whatever the terminal's encoding is.
    return document.to_xml().encode("ascii", "xmlcharrefreplace").decode()


def _stops(day: Json, coordinates: Json) -> Iterator[tuple[list[float], Json]]:
    for order, name in enumerate(day["stops"]):
        longitude, latitude = coordinates[name].values()
        facts = {"name": name, "day": day["day"], "order": order}
        if 0 < order <= len(day["picks"]):
            facts["gain"] = day["gains"][order - 1]
        if "timetable" in day:
            facts |= {time: day["timetable"][order][time] for time in _TIMES}
        yield [longitude - 360 if longitude > 180 else longitude, latitude], facts


def _feature(kind: str, coordinates: list, properties: Json) -> Json:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _way_home(day: Json) -> list[Json]:
    stops = day.get("timetable", [])[len(day["picks"]) + 1 :]
    return [{"travel": stop["travel"], "arrive": stop["arrive"]} for stop in stops]


def _to_csv(columns: list[str], rows: Iterable[Json]) -> str:
    text = io.StringIO()
    for row in [dict(zip(columns, columns, strict=True)), *rows]:
        cells = [guarded(cell) if isinstance(cell, str) else cell for cell in map(row.get, columns)]
        # Many spreadsheets split at these marks too.
        splits = any(re.search("[;\t]", str(cell)) for cell in cells)
        quoting: Any = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
        csv.writer(text, lineterminator="\n", quoting=quoting).writerow(cells)
    return text.getvalue().removesuffix("\n")
