import dataclasses

import numpy as np
import pytest

from arl import PlanPolicy
from arl.option_search.candidates import CandidateOptions
from arl.option_search.config import SearchConfig
from arl.option_search.plans import Plan, SearchProblem, shorten, simulate
from arl.option_search.replanning import Attempt, Replanner, failure_cause
from arl.option_search.search import search
from tests.arl.option_search import worlds
from tests.arl.option_search.worlds import SMALL, lamps, yard


@pytest.fixture(scope="module")
def yard_candidates():
    return CandidateOptions.of(
        SMALL, worlds.trained(worlds.experience(worlds.yard_reached, worlds.yard_play()))
    )


@pytest.fixture(scope="module")
def lamp_weights():
    """The data never shows more than four lamps lit at once."""
    play = lamps.play()
    is_shown = play["observations"][:, 2:].sum(axis=1) <= 4
    play["terminals"] |= ~np.roll(is_shown, -1)
    shown = {name: rows[is_shown] for name, rows in play.items()}
    return worlds.trained(worlds.experience(lamps.reached, shown))


def task(candidates, start, goal):
    scene = candidates.weights.structure.scene
    start, goal = np.asarray(scene(start)), np.asarray(scene(goal))
    return SearchProblem(candidates, start, goal, 0.9, np.zeros(len(candidates.kinds)))


def raw(candidates, plan):
    """[options + 1, 6] The pucks, the lock and the door along a plan."""
    structure = candidates.weights.structure
    return (
        plan.scenes * structure.unit[structure.goal_entries]
        + structure.centre[structure.goal_entries]
    )


def test_the_model_predicts_presses_in_combinations_that_it_never_saw(lamp_weights):
    candidates = CandidateOptions.of(SMALL, lamp_weights)
    every = task(candidates, np.ones(9), np.zeros(9))
    assert len(candidates.kinds) == 7
    for presses in ([0], [3, 3], [1, 2, 6], list(range(7))):
        plan = simulate(every, presses)
        toggled = np.asarray(lamp_weights.structure.kinds)[presses].sum(axis=0) % 2
        assert raw(candidates, plan)[-1] == pytest.approx(1 - toggled, abs=1e-5)
    assert sorted(lamp_weights.structure.kinds.tolist()) == sorted(lamps.TOGGLES.tolist())


def test_needless_presses_are_cut_out_of_a_plan(lamp_weights):
    candidates = CandidateOptions.of(SMALL, lamp_weights)
    dark = task(candidates, np.zeros(9), np.zeros(9))
    problem = dark.replace(goal=simulate(dark, [1, 4]).scenes[-1])
    assert shorten(problem, simulate(problem, [2, 1, 5, 2, 4, 5])).options == [1, 4]


def test_search_solves_the_lamps_where_the_greedy_choice_fails(lamp_weights):
    def successes(config):
        envs = [lamps.make_env() for _ in range(10)]
        observations, infos = zip(*(env.reset(seed=i) for i, env in enumerate(envs)), strict=True)
        act = PlanPolicy(config, lamp_weights, 2).pursue([info["goal"] for info in infos])
        reached = np.zeros(10, bool)
        for _ in range(150):
            steps = [env.step(a) for env, a in zip(envs, act(observations), strict=True)]
            observations = [step[0] for step in steps]
            reached |= [step[-1]["success"] for step in steps]
        return reached.sum()

    assert successes(SMALL) == 10
    assert successes(dataclasses.replace(SMALL, search=SearchConfig(enabled=False))) <= 6


def test_an_exchange_parks_one_puck_first(yard_candidates):
    exchange = task(yard_candidates, yard(0, 1), yard(1, 0))
    plan = search(exchange, 1000)
    pucks = raw(yard_candidates, plan)[:, :4].reshape(-1, 2, 2)
    assert (plan.reaches_goal, len(plan.options)) == (True, 3)
    assert np.linalg.norm(pucks[:, 0] - pucks[:, 1], axis=1).min() > 1


def test_a_door_is_unlocked_first_and_locked_again(yard_candidates):
    locked = task(yard_candidates, yard(0, 1, lock=1), yard(0, 1, lock=1, door=1))
    states = raw(yard_candidates, search(locked, 1000))[:, 4:].round()
    assert states.tolist() == [[1, 0], [0, 0], [0, 1], [1, 1]]


def test_a_search_that_runs_out_of_nodes_says_so(yard_candidates):
    plan = search(task(yard_candidates, yard(0, 1, lock=1), yard(1, 0, lock=1, door=1)), 2)
    assert plan.options
    assert not plan.reaches_goal


def test_an_option_that_keeps_failing_is_put_off(yard_candidates):
    both = task(yard_candidates, yard(0, 1), yard(2, 3))
    replanner = Replanner(SMALL, yard_candidates, both.goal)
    kinds = {int(replanner.current_option(both.scene)[0]) for _ in range(100)}
    assert {attempt.outcome for attempt in replanner.attempts[:-1]} == {"missed"}
    assert len(kinds) > 1


def test_under_noise_an_option_ends_after_its_change_and_is_judged_on_several_readings(
    yard_candidates,
):
    structure = yard_candidates.weights.structure
    weights = yard_candidates.weights.replace(
        structure=structure.replace(noise=0.25 * structure.unit)
    )
    candidates = yard_candidates.replace(weights=weights)
    move = task(candidates, yard(0, 1), yard(2, 1))
    wobble = 0.3 * (-1) ** np.arange(60)[:, None] * np.eye(6)[0]
    # Every other reading at the goal is more than a tolerance away from it.
    arrived = move.goal + 0.8 * np.eye(6)[0] + wobble
    for parity in (0, 1):
        replanner = Replanner(SMALL, candidates, move.goal)
        for scene in [move.scene, *(move.scene + wobble[:8])]:
            replanner.current_option(np.float32(scene))
        assert len(replanner.attempts) == 1
        for scene in arrived[parity:20]:
            replanner.current_option(np.float32(scene))
        assert replanner.attempts[0].outcome == "as planned"


@pytest.mark.parametrize(
    ("reaches_goal", "chance", "outcome", "cause"),
    [
        (False, 0.9, "missed", "search"),
        (True, 0.9, "as planned", "search"),
        (True, 0.9, "missed", "low level"),
        (True, 0.01, "missed", "model"),
        (True, 0.9, "surprised", "model"),
    ],
)
def test_the_cause_of_a_failure(reaches_goal, chance, outcome, cause):
    plan = Plan([0], np.zeros((2, 1)), np.array([chance]), np.zeros(1), reaches_goal)
    assert failure_cause([Attempt(plan, 0, 0.0, outcome)]) == cause
