"""Best-first search over the learned model of options.

A node's rank is the number of objects that are not at their goal, plus the risk of its path. The
model's chance is asked only of nodes that are taken up, since most children never are.
"""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from arl.option_search.candidates import CandidateOptions
from arl.option_search.plans import STEP_COST, Plan, remaining, replay, risk_of, shorten

_AT_ONCE = 64  # nodes
_LARGEST_FRONTIER = 8192
_SAFE = 0.1  # a risk that is not worth more search
_SECOND_THOUGHTS = 2000  # nodes, after a risky plan has been found
_CELL = 0.25  # scenes that agree to within this are the same node


@dataclasses.dataclass(frozen=True)
class SearchProblem:
    """What one search is asked."""

    scene: np.ndarray  # [G]
    goal: np.ndarray  # [G]
    margin: float  # an object is at its goal within this many tolerances
    retry_risks: np.ndarray  # [O] extra risk of each first option, from its failures here


def search(candidates: CandidateOptions, problem: SearchProblem, most_nodes: int) -> Plan:
    """The safest plan that was found. If none reaches the goal, the one that comes nearest."""
    tree = _Tree(candidates, problem, most_nodes)
    frontier = tree.children(np.array([0]))
    while len(frontier) and tree.size < most_nodes:
        order = np.argsort(frontier["rank"], kind="stable")[:_LARGEST_FRONTIER]
        added = tree.add(frontier[order[:_AT_ONCE]])
        frontier = np.concatenate([frontier[order[_AT_ONCE:]], tree.children(added)])
        if best := tree.solution:
            if tree.cost[best] < STEP_COST * len(tree.path(best)) + _SAFE:
                break
            # A safer plan may begin with a detour, which ranks badly, so the search goes on.
            most_nodes = min(most_nodes, tree.size + _SECOND_THOUGHTS)
            frontier = frontier[frontier["rank"] - frontier["left"] < tree.cost[best] - _SAFE]
    end = tree.solution or 1 + int(np.argmin((tree.cost + tree.left)[1 : max(tree.size, 2)]))
    plan = replay(candidates, problem.scene, problem.goal, problem.margin, tree.path(end))
    plan = shorten(candidates, plan, problem.retry_risks) if plan.reaches_goal else plan
    return dataclasses.replace(plan, nodes=tree.size)


def look_one_ahead(candidates: CandidateOptions, problem: SearchProblem) -> Plan:
    """No search: the option whose outcome ranks best."""
    tree = _Tree(candidates, problem, len(candidates.kinds))
    children = tree.children(np.array([0]))
    for first in range(0, len(children), _AT_ONCE):
        tree.add(children[first : first + _AT_ONCE])
    best = 1 + int(np.argmin((tree.cost + tree.left)[1 : max(tree.size, 2)]))
    return replay(candidates, problem.scene, problem.goal, problem.margin, tree.path(best))


class _Tree:
    """The nodes that were taken up. Node 0 is the root."""

    def __init__(
        self, candidates: CandidateOptions, problem: SearchProblem, most_nodes: int
    ) -> None:
        self._candidates, self._problem, room = candidates, problem, most_nodes + _AT_ONCE + 1
        size = len(problem.scene)
        self._scenes = np.zeros((room, size), np.float32)
        self._parents, self._options = np.zeros((2, room), int)
        self.cost, self.left = np.zeros((2, room))  # of the path so far; objects not yet at goal
        self._scenes[0], self.size, self.solution = problem.scene, 1, 0
        self._mixer = np.random.default_rng(0).integers(2**62, size=size)
        self._cheapest = {int(self._cells(problem.scene)): -np.inf}
        fields = [("parent", int), ("option", int), ("cell", int), ("left", float), ("rank", float)]
        self._child = np.dtype(fields)

    def children(self, nodes: np.ndarray) -> np.ndarray:
        problem = self._problem
        scenes, left = (
            np.asarray(part)[: len(nodes)]
            for part in _expand(
                self._candidates, _padded(self._scenes[nodes]), problem.goal, problem.margin
            )
        )
        found: np.ndarray = np.empty(left.shape, self._child)
        found["parent"], found["option"] = nodes[:, None], np.arange(left.shape[1])
        # A solution has a cell of its own, since it may lie very near to the root.
        found["cell"], found["left"] = self._cells(scenes) + (left == 0), left
        cost = self.cost[found["parent"]] + STEP_COST + problem.retry_risks * (found["parent"] == 0)
        found["rank"] = cost + left
        found, cost = found.ravel(), cost.ravel()
        cheapest = [self._cheapest.get(cell, np.inf) for cell in found["cell"].tolist()]
        return found[cost + 0.5 < cheapest]

    def add(self, children: np.ndarray) -> np.ndarray:
        """Takes up those that are new or much cheaper than before. Returns the ones to expand."""
        parents, options = children["parent"], children["option"]
        scenes, probabilities = (
            np.asarray(part)[: len(children)]
            for part in _judge(
                self._candidates,
                _padded(self._scenes[parents]),
                _padded(options),
                self._problem.goal,
            )
        )
        costs, first = children["rank"] - children["left"] + risk_of(probabilities), self.size
        for index in np.argsort(costs, kind="stable"):
            cell, node = int(children["cell"][index]), self.size
            if costs[index] + 0.5 < self._cheapest.get(cell, np.inf):
                self._cheapest[cell], self.size = costs[index], node + 1
                self._parents[node], self._options[node] = parents[index], options[index]
                self._scenes[node], self.cost[node] = scenes[index], costs[index]
                self.left[node] = children["left"][index]
                is_better = not self.solution or costs[index] < self.cost[self.solution]
                if self.left[node] == 0 and is_better:
                    self.solution = node
        added = np.arange(first, self.size)
        return added[self.left[added] > 0]

    def path(self, node: int) -> list[int]:
        options = []
        while node:
            options.append(int(self._options[node]))
            node = self._parents[node]
        return options[::-1]

    def _cells(self, scenes: np.ndarray) -> np.ndarray:
        return np.rint(scenes / _CELL).astype(np.int64) @ self._mixer


def _padded(rows: np.ndarray) -> np.ndarray:
    """One shape, so that each program is compiled once."""
    padding = np.zeros((_AT_ONCE - len(rows), *rows.shape[1:]), rows.dtype)
    return np.concatenate([rows, padding])


@jax.jit
def _expand(
    candidates: CandidateOptions, scenes: Array, goal: Array, margin: float
) -> tuple[Array, Array]:
    """[nodes, O, G] every outcome, and [nodes, O] what is left to do after it."""
    each_option = jax.vmap(candidates.outcome, (None, 0, None))
    outcomes = jax.vmap(each_option, (0, None, None))(
        scenes, jnp.arange(len(candidates.kinds)), goal
    )
    return outcomes, remaining(candidates, outcomes, goal, margin)


@jax.jit
def _judge(
    candidates: CandidateOptions, scenes: Array, options: Array, goal: Array
) -> tuple[Array, Array]:
    outcomes = jax.vmap(candidates.outcome, (0, 0, None))(scenes, options, goal)
    return outcomes, jax.vmap(candidates.probability)(scenes, options, outcomes)
