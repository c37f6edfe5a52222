"""ARL: offline goal-conditioned RL with relative options. The names below are the public ones."""

from arl.agent import OfflineAgent, Weights
from arl.config import AgentConfig
from arl.policy import Policy
from arl.sampling import Dataset

__all__ = ["AgentConfig", "Dataset", "OfflineAgent", "Policy", "Weights"]
