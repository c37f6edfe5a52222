"""The kinds of case that a campaign can hold."""

from envs.readers.files import Source, read_instance
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.readers.places import Places
from envs.support.validation import unknown
from goalzero.campaign.case import Case
from goalzero.campaign.influence.case import InfluenceCase
from goalzero.campaign.routing.case import RoutingCase

CASES: dict[str, type[Case]] = {case.problem: case for case in (InfluenceCase, RoutingCase)}


def read_source(
    source: Source, problem: str | None, options: ReadOptions
) -> tuple[type[Case], Network | Places]:
    """Returns the kind of case that a user's file is for, and the file's contents."""
    if problem is not None and problem not in CASES:
        raise unknown("problem", str(problem), CASES)
    found = read_instance(source, CASES[problem].source if problem else None, options)
    return next(case for case in CASES.values() if isinstance(found, case.source)), found
