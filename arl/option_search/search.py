"""Best-first search over the learned model of options.

A node's priority is its path's cost plus the heuristic. An option's probability is computed only
when its node leaves the frontier, since most nodes never do.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from arl.option_search.plans import STEP_COST, Plan, SearchProblem, risk_of, shorten, simulate
from envs.support.precision import matmul_precision

_BATCH = 64  # So many nodes are expanded at once.
_LARGEST_FRONTIER = 8192
_NEGLIGIBLE_RISK = 0.1
_NODES_AFTER_SOLUTION = 2000  # The search for a safer plan than the first may take so many more.
_CELL = 0.25  # Scenes that agree to within this count as the same.
_REOPENING_GAIN = 0.5  # A scene is visited again only by a path that is this much cheaper.
_FRONTIER = [("parent", int), ("option", int), ("cell", int), ("cost", float), ("left", float)]


def search(problem: SearchProblem, most_nodes: int) -> Plan:
    """Returns the safest plan found. If none reaches the goal, it is the one that comes nearest."""
    tree = _Tree(problem, most_nodes)
    frontier = tree.children(np.array([0]))
    while len(frontier) and tree.size < most_nodes:
        order = np.argsort(frontier["cost"] + frontier["left"], kind="stable")[:_LARGEST_FRONTIER]
        added = tree.add(frontier[order[:_BATCH]])
        frontier = np.concatenate([frontier[order[_BATCH:]], tree.children(added)])
        if best := tree.solution:
            if tree.cost[best] < STEP_COST * len(tree.path(best)) + _NEGLIGIBLE_RISK:
                break
            # A safer plan may begin with a detour, which ranks badly, so the search goes on.
            most_nodes = min(most_nodes, tree.size + _NODES_AFTER_SOLUTION)
            frontier = frontier[frontier["cost"] < tree.cost[best] - _NEGLIGIBLE_RISK]
    plan = simulate(problem, tree.path(tree.solution or tree.most_promising()))
    return shorten(problem, plan) if plan.reaches_goal else plan


def greedy_plan(problem: SearchProblem) -> Plan:
    """The ablation without search: the single option whose outcome looks best."""
    tree = _Tree(problem, len(problem.candidates.kinds))
    children = tree.children(np.array([0]))
    for first in range(0, len(children), _BATCH):
        tree.add(children[first : first + _BATCH])
    return simulate(problem, tree.path(tree.most_promising()))


class _Tree:
    """The nodes that have left the frontier. Node 0 is the root, and `left` is the heuristic."""

    def __init__(self, problem: SearchProblem, most_nodes: int) -> None:
        self._problem, room = problem, most_nodes + _BATCH + 1
        self._scenes = np.zeros((room, len(problem.scene)), np.float32)
        self._parents, self._options = np.zeros((2, room), int)
        self.cost, self.left = np.zeros((2, room))
        self._scenes[0], self.size, self.solution = problem.scene, 1, 0
        self._hash_weights = np.random.default_rng(0).integers(2**62, size=len(problem.scene))
        self._cheapest = {int(self._cells(problem.scene)): -np.inf}

    def children(self, nodes: np.ndarray) -> np.ndarray:
        """The frontier's entries for all options from these nodes, but for known scenes."""
        scenes, left = jax.device_get(_expand(self._problem, _padded(self._scenes[nodes])))
        found = np.empty((len(nodes), left.shape[1]), _FRONTIER)
        found["parent"], found["option"] = nodes[:, None], np.arange(left.shape[1])
        found["cell"], found["left"] = self._cells(scenes[: len(nodes)]), left[: len(nodes)]
        found["cell"][found["left"] == 0] += 1  # A solution may otherwise share the root's cell.
        found["cost"] = self.cost[nodes, None] + STEP_COST
        found["cost"][nodes == 0] += self._problem.retry_risks
        flat = found.ravel()
        cheapest = [self._cheapest.get(cell, np.inf) for cell in flat["cell"].tolist()]
        return flat[flat["cost"] + _REOPENING_GAIN < cheapest]

    def add(self, children: np.ndarray) -> np.ndarray:
        """Adds the children that are new or much cheaper than before. Returns those to expand."""
        parents, options = children["parent"], children["option"]
        padded = _padded(self._scenes[parents]), _padded(options)
        scenes, probabilities = jax.device_get(_evaluate(self._problem, *padded))
        costs, first = children["cost"] + risk_of(probabilities[: len(children)]), self.size
        for index in np.argsort(costs, kind="stable"):
            cell, node = int(children["cell"][index]), self.size
            if costs[index] + _REOPENING_GAIN < self._cheapest.get(cell, np.inf):
                self._cheapest[cell], self.size = costs[index], node + 1
                self._parents[node], self._options[node] = parents[index], options[index]
                self._scenes[node], self.cost[node] = scenes[index], costs[index]
                self.left[node] = children["left"][index]
                is_better = not self.solution or costs[index] < self.cost[self.solution]
                if self.left[node] == 0 and is_better:
                    self.solution = node
        added = np.arange(first, self.size)
        return added[self.left[added] > 0]

    def most_promising(self) -> int:
        return 1 + int(np.argmin((self.cost + self.left)[1 : max(self.size, 2)]))

    def path(self, node: int) -> list[int]:
        options = []
        while node:
            options.append(int(self._options[node]))
            node = self._parents[node]
        return options[::-1]

    def _cells(self, scenes: np.ndarray) -> np.ndarray:
        return np.rint(scenes / _CELL).astype(np.int64) @ self._hash_weights


def _padded(rows: np.ndarray) -> np.ndarray:
    """Pads to a whole batch, so that each program is compiled once."""
    return np.concatenate([rows, np.zeros((_BATCH - len(rows), *rows.shape[1:]), rows.dtype)])


@jax.jit
@matmul_precision()
def _expand(problem: SearchProblem, scenes: Array) -> tuple[Array, Array]:
    """The outcome of every option in each scene [nodes, O, G], and its heuristic [nodes, O]."""
    options = jnp.arange(len(problem.candidates.kinds))
    outcomes = jax.vmap(jax.vmap(problem.outcome, (None, 0)), (0, None))(scenes, options)
    return outcomes, problem.heuristic(outcomes)


@jax.jit
@matmul_precision()
def _evaluate(problem: SearchProblem, scenes: Array, options: Array) -> tuple[Array, Array]:
    outcomes = jax.vmap(problem.outcome)(scenes, options)
    return outcomes, jax.vmap(problem.candidates.probability)(scenes, options, outcomes)
