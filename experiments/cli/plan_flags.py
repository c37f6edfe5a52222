"""The flags of `goalzero-plan`, in the groups that its commands take."""

import csv
from collections.abc import Callable
from pathlib import Path

from absl import flags

from envs.support.progress import note
from envs.support.validation import Json
from experiments.cli.command import define_list
from experiments.cli.reading import define_reading_flags
from goalzero.campaign.readers.picks import read_list

FLAGS = flags.FlagValues()

_TEXT, _WHOLE, _NUMBER = flags.DEFINE_string, flags.DEFINE_integer, flags.DEFINE_float
_SWITCH, _AMOUNTS = flags.DEFINE_bool, define_list


def _group(*rows: tuple[str, Callable | None, str]) -> list[str]:
    """Defines flags. One without a kind is a list of labels, and gets a twin that names a file."""
    names = []
    for name, define, text in rows:
        (define or define_list)(name, None, text, flag_values=FLAGS)
        names.append(name)
        if define is None:
            flags.DEFINE_multi_string(f"{name}_file", None, f"like --{name}, from a file", FLAGS)
            names.append(f"{name}_file")
    return names


flags.DEFINE_string("campaign", "campaign.json", "the campaign's file", FLAGS)
flags.DEFINE_string("variant", None, "FILE.py:CLASS, if the policy was trained with one", FLAGS)
STORED = ["campaign", "variant"]
FORMATS = _group(
    ("json", _SWITCH, "print JSON"),
    ("csv", _SWITCH, "print the plan as CSV"),
    ("geojson", _SWITCH, "print the routes as GeoJSON; the map needs latitude and longitude"),
    ("gpx", _SWITCH, "print the routes as GPX; likewise"),
)
READING = define_reading_flags(FLAGS)
INSPECT = READING + _group(("problem", _TEXT, "aim or sop; by default, what the file holds"))
_ANY_TIME = _group(
    ("horizon", _WHOLE, "days in all; 10 on a network, 1 on a map"),
    ("budget", _WHOLE, "picks in all; 10 on a network without money, else any"),
    ("daily_cap", _WHOLE, "the most picks in a day"),
    ("policy", _TEXT, "auto, a planner's name, or a workdir"),
    ("excluded", None, "people or places that may not be picked"),
    ("money", _NUMBER, "network: the total to spend"),
    ("costs", _AMOUNTS, "network: of an invitation; a file, Ann=20,Bo=50, or one number"),
    ("attendance", _AMOUNTS, "network: the chance that an invited person comes; likewise"),
    ("values", _AMOUNTS, "network: what each is worth; likewise"),
    ("learn", _SWITCH, "network: --nolearn holds the probabilities and the attendance fixed"),
    ("profits", _AMOUNTS, "map: a file of label,profit, or Graz=0.8,Linz=2"),
    ("shift", _TEXT, "map: the working day, as in 08:00-16:00 or 22:00-06:00"),
    ("travel", _TEXT, "map: a file of minutes; a labelled matrix, or rows of from,to,minutes"),
    ("speed", _NUMBER, "map: the distance covered in an hour, in place of --travel"),
    ("duration", _AMOUNTS, "map: a visit's minutes; a file, Graz=45, or one number"),
    ("open", _AMOUNTS, "map: a visit starts no earlier; a file, or Graz=9:00"),
    ("close", _AMOUNTS, "map: a visit ends by then; likewise"),
    ("limit", _NUMBER, "map: a day's length; km for latitude and longitude"),
    ("penalty", _NUMBER, "map: the cost of each unit past the limit, which is otherwise hard"),
    ("drift", _NUMBER, "map: the most that a profit moves in a night"),
    ("crowding", _NUMBER, "map: a day costs this times (places - 1) squared"),
    ("home_each_night", _SWITCH, "map: every day ends at the depot; the default with hours"),
    ("end", _TEXT, "map: where routes end, if not at the depot"),
    ("open_route", _SWITCH, "map: routes end at their last visit, and do not come home"),
    ("required", None, "map: places that must be visited"),
    ("optional", None, "map: places that are no longer required"),
)
START = INSPECT + _ANY_TIME
START += _group(
    ("seed", _WHOLE, "start: the seed of the planner's randomness"),
    ("reached", None, "start, network: reached long ago, and no longer spreading"),
    ("active", None, "start, network: just reached, so spreading on day 1"),
    ("prior", _TEXT, "start, network: an earlier campaign's file, to start from what it learned"),
    ("depot", _TEXT, "start, map: the first place by default"),
    ("hours", _SWITCH, "start, map: --nohours leaves the file's durations and hours unused"),
)
OBSERVE = ["profits"]
OBSERVE += _group(
    ("chosen", None, "observe: what was really picked; by default, as suggested"),
    ("activated", None, "observe: the others who joined today"),
    ("declined", None, "observe: those who were asked and did not come"),
)
AMEND = READING + _ANY_TIME
AMEND += _group(
    ("included", None, "amend: no longer excluded"),
    ("people", None, "amend, network: new people"),
    ("ties", _TEXT, "amend, network: a file of new ties"),
    ("places", _TEXT, "amend, map: a file of new places"),
)
REPORT = ["simulations", *_group(("figure", _TEXT, "report: also draw it, into this PNG file"))]
flags.DEFINE_integer("simulations", None, "report: the runs to forecast from", 1, 10**5, FLAGS)


def given(names: list[str], day: int | None = None) -> Json:
    """The flags that were set, as keywords. A file of picks must be that of `day`."""
    keywords: Json = {}
    for name in names:
        if (value := FLAGS[name].value) is None:
            continue
        if name.endswith("_file"):
            for path in value:
                labels, notes = read_list(Path(path).expanduser(), day, FLAGS.encoding)
                keywords.setdefault(name.removesuffix("_file"), []).extend(labels)
                if notes:
                    note(f"Read {path}: {'; '.join(notes)}")
        elif f"{name}_file" in FLAGS:
            rows = csv.reader(value.splitlines(), skipinitialspace=True)
            keywords[name] = [cell for row in rows for cell in row if cell.strip()]
        else:
            keywords[name] = value
    return keywords
