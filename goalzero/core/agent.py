"""The interface of every agent."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from flax import struct
from jax import Array

from envs.base import Env, Instance, Instances, Policy, State
from envs.support.precision import matmul_precision
from envs.support.validation import InputError
from goalzero.core.config import AgentConfig
from goalzero.core.layers import Params

ConfigT = TypeVar("ConfigT", bound=AgentConfig)
Metrics = dict[str, Array]
AgentState = Any  # Whatever an agent's `init` returns. It has the property `weights`.
Phase = Callable[[AgentState, Instances], tuple[AgentState, Metrics]]


class Weights(struct.PyTreeNode):
    """The weights of both levels. One set serves any N, T and K."""

    high: Params
    low: Params
    # The user's subclass of the agent that they were trained with, which `make_policy` then plays.
    variant: Any = struct.field(pytree_node=False, default=None)


class Search(struct.PyTreeNode):
    """One day's search. The arrays have an entry for each subgoal and budget that it compared."""

    subgoals: Array
    priors: Array  # The probabilities before the search.
    visits: Array
    values: Array  # The return to come, in the problem's units.
    budgets: Array
    chosen: Array  # [] The entry that is played.


@dataclasses.dataclass(frozen=True)
class Agent(abc.ABC, Generic[ConfigT]):
    """Pure functions that train one seed. `init` and `step` work under jit, vmap and scan."""

    env: Env
    config: ConfigT

    config_type: ClassVar[type[AgentConfig]]
    weights_type: ClassVar[type[Weights]] = Weights

    def __post_init__(self) -> None:
        if self.config.agent != self.config_type.agent:
            raise InputError(
                f"{type(self).__name__} is the agent {self.config_type.agent}, and the config is "
                f"for {self.config.agent}; use make_agent"
            )

    @abc.abstractmethod
    def init_weights(self, key: Array, instance: Instance) -> Weights:
        """Untrained weights. A network's shapes depend on the problem, but not on N, T or K."""

    @abc.abstractmethod
    def init(self, key: Array, source: Instances) -> AgentState:
        """The state before the first epoch, for training on instances from `source`."""

    @abc.abstractmethod
    def starting_from(self, training: AgentState, weights: Weights) -> AgentState:
        """The state that `init` gave, with these weights in place of the untrained ones."""

    @property
    @abc.abstractmethod
    def phases(self) -> list[Phase]:
        """The parts of an epoch. They take less memory to compile one by one."""

    @abc.abstractmethod
    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        """[max_picks] Today's picks, without exploration."""

    @property
    def first_epoch_to_keep(self) -> int:
        """Weights from before this epoch are never tested, whatever their validation score."""
        return 0

    @matmul_precision()
    def step(self, training: AgentState, source: Instances) -> tuple[AgentState, Metrics]:
        """One epoch."""
        return run_phases(self.phases, training, source)

    def policy(self, weights: Weights) -> Policy:
        return matmul_precision()(functools.partial(self.act, weights))


def run_phases(
    phases: Sequence[Phase], training: AgentState, data: Any
) -> tuple[AgentState, Metrics]:
    """Runs the phases of one epoch in turn, and gathers their metrics."""
    metrics: Metrics = {}
    for phase in phases:
        training, more = phase(training, data)
        metrics |= more
    return training, metrics
