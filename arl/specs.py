"""How the five hierarchical agents differ (Section 4, Appendix C)."""

import dataclasses
from typing import Literal


@dataclasses.dataclass(frozen=True)
class Spec:
    two_values: bool  # V_h beside V_l and Q_l, or one V for both levels
    # The loss that trains φ. With None there is no φ, and an option is the waypoint itself.
    option_trainer: Literal["high_value", "low_value", "low_actor"] | None
    relative: bool = False  # the low level sees g_s − s, and options are normalised softly


SPECS = {
    "hiql1vr": Spec(two_values=False, option_trainer="high_value"),
    "hiql2v": Spec(two_values=True, option_trainer=None),
    "hiql2vr": Spec(two_values=True, option_trainer="low_value"),
    "arli": Spec(two_values=True, option_trainer="low_actor"),
    "arle": Spec(two_values=True, option_trainer="low_actor", relative=True),
}
