"""The settings of the `plan` agent. Distances are in tolerances of the success rule."""

from typing import Literal

from envs.support.validation import Count, NonNegative, Positive, Size, settings


@settings
class OptionConfig:
    """Where one option ends and the next begins."""

    rest_steps: Size = 4  # an option ends once the goal's entries have been still for this long
    still: Positive = 0.02  # the largest move in one step that counts as none
    fixed_steps: Count = 0  # if not 0, cut at every such number of steps, and not at rests
    relative: bool = True  # False shows the low level absolute targets, and not what is left to do


@settings
class LowLevelConfig:
    width: Size = 128
    blocks: Size = 2
    batch: Size = 256
    chunk: Size = 4  # actions that are predicted at once; the predictions for a step are averaged
    haste: NonNegative = 8.0  # how much more a row counts if its option ended sooner than expected
    gain: Positive = 1.3  # multiplies the action that is played
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.1


@settings
class OptionModelConfig:
    width: Size = 64
    batch: Size = 64
    every: Size = 4  # updates of the low level to one of the model
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.2


@settings
class SearchConfig:
    enabled: bool = True  # False takes the option that looks best one step ahead
    nodes: Size = 100_000  # the most that one search expands
    places: Size = 16  # from the data, that are tried for an object beside its goal
    patience: Positive = 2.0  # an option has failed after this many times its usual length


@settings
class PlanConfig:
    agent: Literal["plan"] = "plan"
    options: OptionConfig = OptionConfig()
    low_level: LowLevelConfig = LowLevelConfig()
    model: OptionModelConfig = OptionModelConfig()
    search: SearchConfig = SearchConfig()
