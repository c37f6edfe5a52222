"""The kinds of case that a campaign can hold. Unlike `problems`, this does not import JAX."""

from envs.aim.case import NetworkCase
from envs.case import Case
from envs.readers.files import Source, read_instance
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.readers.places import Places
from envs.sop.case import MapCase
from envs.support.validation import unknown

CASES: dict[str, type[Case]] = {case.problem: case for case in (NetworkCase, MapCase)}


def read_source(
    source: Source, problem: str | None, options: ReadOptions
) -> tuple[type[Case], Network | Places]:
    """The kind of case that a user's file is for, and its contents."""
    if problem is not None and problem not in CASES:
        raise unknown("problem", str(problem), CASES)
    found = read_instance(source, CASES[problem].source if problem else None, options)
    return next(case for case in CASES.values() if isinstance(found, case.source)), found
