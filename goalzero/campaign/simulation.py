"""Any policy of the table, as a planner on a user's case."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from goalzero.campaign.case import Case, CaseState, Planner

if TYPE_CHECKING:
    from goalzero.policies.trained import Trained


def make_day_planner(
    case: Case, policy: "str | Trained", rehearsal: CaseState | None = None
) -> Planner:
    """In simulations, which begin on the morning `rehearsal`, the planners search less."""
    if policy in case.planners:
        return case.planners[str(policy)](rehearsal)
    from goalzero.campaign.compiled import compiled_planner  # it imports JAX

    return compiled_planner(policy)


def make_planner(
    case: Case, policy: "str | Trained"
) -> Callable[[Case, CaseState, np.random.Generator], list[int]]:
    """Today's picks alone."""
    planner = make_day_planner(case, policy)
    return lambda case, morning, random: planner(case, morning, random)[0]
