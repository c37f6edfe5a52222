"""A campaign as it stood after one of its events."""

from typing import NamedTuple

from envs.support.validation import Json
from goalzero.campaign.case import Case, CaseState
from goalzero.campaign.labels import Labels
from goalzero.campaign.selection import Choice


class Stage(NamedTuple):
    """Each keeps the case of its own time, so an amendment leaves the past as it was."""

    case: Case
    labels: Labels
    choice: Choice
    morning: CaseState
    day: Json | None = None  # the arguments of the `observe` that led here
    amendment: Json | None = None  # or those of the `amend`, with notes on what was read
