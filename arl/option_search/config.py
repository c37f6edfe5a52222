"""The settings of the `plan` agent. Distances are in tolerances of the success rule."""

from typing import Literal

from envs.support.validation import Count, NonNegative, Positive, Size, settings


@settings
class OptionConfig:
    """Where one option ends and the next begins."""

    rest_steps: Size = 4  # An option ends once the goal's entries have been still for this long.
    still: Positive = 0.02  # A slower move, in a step, counts as standing still.
    fast: Positive = 0.1  # A faster move shows that the body is working on the object.
    significance: NonNegative = 4.0  # A difference is real beyond so many deviations of its noise.
    fixed_steps: Count = 0  # If this is not 0, options end after so many steps and not at rests.
    relative: bool = True  # The low level sees what is left to do, and not the absolute target.


@settings
class DiscoveryConfig:
    """What counts as an object, the body, its frame and an angle. None of it depends on noise."""

    together: Positive = 0.7  # Two entries are one object if more of their changes coincide.
    sweep: Positive = 0.2  # An entry moves in an option if it sweeps this part of its deviation.
    body_share: Positive = 0.8  # An entry that moves in more of the options belongs to the body.
    frame_error: Positive = 0.15  # The frame's entries follow the objects to within this deviation.
    agreement: Positive = 0.5  # An object turns with the body if their turns agree better.


@settings
class LowLevelConfig:
    width: Size = 128
    blocks: Size = 2
    batch: Size = 256
    chunk: Size = 4  # So many actions are predicted at once.
    haste: NonNegative = 8.0  # AWR's α. The advantage is how much sooner an option ended.
    harmonics: Count = 4  # It sees so many multiples of an angle, to know a square's symmetry.
    gain: Positive = 1.3  # The action that is played is multiplied by this.
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.1


@settings
class OptionModelConfig:
    width: Size = 64
    batch: Size = 64
    bystanders: bool = True  # Negative examples also move another object away, or into the way.
    every: Size = 4  # The model is updated once for so many updates of the low level.
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.2


@settings
class SearchConfig:
    enabled: bool = True  # Without search, the option that looks best one step ahead is taken.
    nodes: Size = 100_000  # One search expands at most so many nodes.
    places: Size = 16  # Besides its goal, an object may go to so many places from the data.
    patience: Positive = 2.0  # An option has failed after this many times its usual length.


@settings
class PlanConfig:
    agent: Literal["plan"] = "plan"
    options: OptionConfig = OptionConfig()
    discovery: DiscoveryConfig = DiscoveryConfig()
    low_level: LowLevelConfig = LowLevelConfig()
    model: OptionModelConfig = OptionModelConfig()
    search: SearchConfig = SearchConfig()

    def unread_fields(self) -> list[str]:
        """The fields that have no effect, given the others."""
        unread = ["options.rest_steps"] if self.options.fixed_steps else []
        return unread if self.search.enabled else [*unread, "search.nodes"]
