"""The tables of `model-search`: what its search adds, and each step from the paper's agent."""

from experiments.configs.goalzero_presets import LEARNED_MODEL
from experiments.configs.presets import Changes
from experiments.tables.specs import EntrySpec, TableSpec, grid
from experiments.tables.tiers import TIMING, Method, Setting, Tier

_AGENT, _PRESET = "model-search", "learned-model"
# The beginnings of the names of those fields of the preset that the paper's agent can also take.
_NETWORKS = ("high.encoder.", "high.hidden", "low.torso.")
_TRAINING = ("high.optimiser.", "high.batch", "low.optimiser.", "low.updates", "train.discount")


def model_tables(tier: Tier) -> list[TableSpec]:
    return [_simulations(tier), _steps(tier)]


def _simulations(tier: Tier) -> TableSpec:
    rows = {
        "no search: the prior's first choice": "simulations@1",
        **{f"{count} simulations": f"simulations@{count}" for count in (2, 4)},
        "8 simulations, as in the preset": "score",
        "32 simulations": "simulations@32",
    }

    def entry(measure: str, setting: Setting) -> EntrySpec | None:
        if setting.problem != "orchard" and measure not in ("score", "simulations@1"):
            return None
        cell = tier.learner(Method(_AGENT, preset=_PRESET), setting, tier.minor_seeds)
        return EntrySpec(cell, measure, percent_of=tier.entry("optimal", setting))

    return TableSpec(
        "goalzero-model-simulations",
        "Search in a learned model",
        f"The test returns of `{_AGENT}`, in percent of those of `optimal` on the same "
        f"{10 * tier.episodes:,} worlds. All the rows of a column have the same weights.",
        grid(rows, {name: Setting(name) for name in TIMING}, entry),
        digits=1,
    )


def _steps(tier: Tier) -> TableSpec:
    def ours(changes: Changes) -> Method:
        fewer_games = {} if tier.is_toy else {"train.epochs": 50, "train.games": 16}
        return Method(_AGENT, preset=_PRESET, changes=tuple((fewer_games | changes).items()))

    def papers(*fields: str) -> Method:
        changes = tuple(each for each in LEARNED_MODEL.shared.items() if each[0].startswith(fields))
        return Method(preset="paper-small", changes=changes)

    rows = {
        "`paper-small`": papers(),
        "+ our networks, on standardised inputs": papers(*_NETWORKS),
        "+ our optimisers, and no discount": papers(*_NETWORKS, *_TRAINING),
        "+ a model of observations, and budgets chosen by search": ours(
            {"model.codes": 1, "high.subgoals": 1}
        ),
        "+ chance in the model": ours({"high.subgoals": 1}),
        "+ the patient subgoal": ours({}),
        f"+ 3,200 games in place of 800: `{_PRESET}`": Method(_AGENT, preset=_PRESET),
        "the same, without chance in the model": Method(
            _AGENT, preset=_PRESET, changes=(("model.codes", 1),)
        ),
    }

    def entry(method: Method, setting: Setting) -> EntrySpec:
        cell = tier.learner(method, setting, seeds=1)
        return EntrySpec(cell, percent_of=tier.entry("optimal", setting))

    return TableSpec(
        "goalzero-model-steps",
        f"From the paper's agent to `{_AGENT}`",
        "Test returns in percent of the optimum, for seed 0 alone. A row with + keeps the changes "
        "above it. The model of observations cannot come alone: it also brings the low "
        "level's imagined targets, and drops the paper's losses on latent distance.",
        grid(rows, {"market": Setting("market")}, entry),
        digits=1,
    )
