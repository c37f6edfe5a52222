"""The planners by name."""

from envs import Aim, Env, Policy, Sop
from goalzero import schedules
from goalzero.planners import routing, seeding


def make_planners(env: Env) -> dict[str, Policy]:
    """Every policy that plays this problem without training."""
    if isinstance(env, Aim):
        heuristics = {
            f"{schedule.__name__}-{rule.__name__}": seeding.heuristic(env, schedule, rule)
            for schedule in (schedules.average, schedules.static, schedules.normal)
            for rule in (seeding.degree, seeding.score)
        }
        return heuristics | {"mean-field": seeding.mean_field(env)}
    if isinstance(env, Sop):
        return {"greedy": routing.greedy(env), "beam": routing.beam(env)}
    return {}
