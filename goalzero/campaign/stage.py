"""A campaign as it stood after one of its events."""

from typing import NamedTuple

from envs.case import Case, Morning
from envs.readers.labels import Labels
from envs.support.validation import Json
from goalzero.policies.choice import Choice


class Stage(NamedTuple):
    """Each keeps the case of its own time, so an amendment leaves the past as it was."""

    case: Case
    labels: Labels
    choice: Choice
    morning: Morning
    day: Json | None = None  # the arguments of the `observe` that led here
    amendment: Json | None = None  # or those of the `amend`, with notes on what was read
