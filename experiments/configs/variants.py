"""The paper's ablations of GoalZero. A preset takes any of them after a `+`."""

from envs.support.validation import InputError, unknown
from experiments.configs.presets import Changes

_NO_GEOMETRY: Changes = {f"geometry.{term}_weight": 0.0 for term in ("pull", "push", "order")}
_NO_PRIOR: Changes = {"budget.prior": "none"}

# Section 5.3 and Appendix H. Variant A is WS-option, and E is GoalZero itself.
VARIANTS: dict[str, Changes] = {
    "B": _NO_GEOMETRY | _NO_PRIOR | {"budget.by_subgoal": False},
    "C": _NO_GEOMETRY,
    "D": {"geometry.fixed_margin": True},
    "F": {},  # It is the agent subgoal-dqn.
    "no-pull": {"geometry.pull_weight": 0.0},
    "no-push": {"geometry.push_weight": 0.0},
    "no-order": {"geometry.order_weight": 0.0},
    "no-prior": _NO_PRIOR,
    # Where the authors' code departs from their paper, this follows the code.
    "released": {"high.reward_bins": 1, "budget.target_rate": 1.0, "low.keep_subgoal": False},
}

_CAN_BE_ABLATED = ("goalzero", "subgoal-dqn", "even-learned", "ws-option")


def variant_agent(variants: list[str], agent: str) -> str:
    """The agent that these variants make of `agent`."""
    for name in variants:
        if name not in VARIANTS:
            raise unknown("variant", name, VARIANTS)
        if agent not in (_CAN_BE_ABLATED if name == "released" else _CAN_BE_ABLATED[:2]):
            raise InputError(
                f"the variant {name} changes GoalZero, but the agent here is {agent}; "
                f"try paper-small+{name}"
            )
    return "subgoal-dqn" if "F" in variants else agent
