"""The loop: suggest, act, observe, and amend when plans change."""

import base64
import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import NonNegativeInt

from envs.readers.cells import LARGEST
from envs.readers.files import Source
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json, naming_bad_setting, unknown, validate
from goalzero.campaign import storage
from goalzero.campaign.case import AUTO, Case, Outcome
from goalzero.campaign.cases import read_source
from goalzero.campaign.labels import Label, Labels
from goalzero.campaign.readers.roster import Amounts, read_amounts
from goalzero.campaign.report import make_report
from goalzero.campaign.selection import (
    choose,
    explaining_random,
    planning_random,
    with_plan,
)
from goalzero.campaign.simulation import make_planner
from goalzero.campaign.stage import Stage

if TYPE_CHECKING:
    from goalzero.agent import GoalZero
    from goalzero.policies.trained import Trained

_COMMON = ["horizon", "budget", "daily_cap"]
_MOST_RECORDED = 20  # items of a list or a mapping, in the record of an amendment


class Campaign:
    """Make one with `start` or `load`. A refusal is an InputError, and changes nothing."""

    def __init__(self, first: Stage, notes: list[str], seed: int, agent: "Trained | None") -> None:
        self._stages, self._notes, self._seed = [first], notes, seed
        self._agent = agent  # a copy, if the first policy is a workdir
        self._suggestion: list[int] | None = None

    @classmethod
    def start(
        cls,
        source: Source,
        problem: str | None = None,
        *,
        policy: str = AUTO,
        seed: int = 0,
        variant: "type[GoalZero] | None" = None,
        **options: Any,
    ) -> "Campaign":
        """Reads a file or a networkx graph, and chooses a policy for it.

        Args:
          problem: aim or sop. By default, whichever the source holds.
          policy: a name, or a workdir, whose best seed is then copied into the campaign.
          variant: the class that such a workdir was trained with, if any.
          options: `horizon`, `money` and the others in docs/campaigns.md. None means the default.
        """
        seed, policy = validate(NonNegativeInt, seed, "seed"), str(policy)
        options = {name: value for name, value in options.items() if value is not None}
        reading = ReadOptions.take(options)
        kind, found = read_source(source, problem, reading)
        _check_options(options, kind.options, f"option for a {found.noun}")
        with naming_bad_setting():
            case, labels = kind.set_up(found, options, reading.encoding)
        agent = _find_agent(case, policy, variant)
        morning = case.first_morning()
        _check_respects(case, policy)
        choice = choose(case, policy, seed, morning)
        first = Stage(case, labels, choice, with_plan(case, morning, choice.policy, seed))
        return cls(first, labels.notes, seed, agent)

    @classmethod
    def load(cls, path: str | Path, variant: "type[GoalZero] | None" = None) -> "Campaign":
        first, stored = storage.read_campaign(Path(path).expanduser())
        agent = None
        if "agent" in stored:
            from goalzero.policies.trained import Trained  # it imports JAX

            agent = Trained.from_bytes(base64.b64decode(stored["agent"]), variant)
        elif variant:
            raise InputError(f"the policy {first.choice.policy} was not trained with a variant")
        campaign = cls(first, stored["notes"], stored["seed"], agent)
        for event in stored["events"]:
            now = campaign._now
            stage = (
                campaign._after(**event["day"]) if "day" in event else storage.amended(now, event)
            )
            campaign._stages.append(storage.with_stored_plan(stage, event))
        if "suggestion" in stored:
            campaign._suggestion = campaign._now.labels.indices(stored["suggestion"])
        return campaign

    def save(self, path: str | Path) -> None:
        """Writes atomically. The file holds the instance, so the input is never read again."""
        rest: Json = {"notes": self._notes, "seed": self._seed}
        if self._suggestion is not None:  # so that it is made once, and survives an upgrade
            rest["suggestion"] = self._now.labels.named(self._suggestion)
        if self._agent:
            rest["agent"] = base64.b64encode(self._agent.to_bytes()).decode()
        storage.write_campaign(Path(path).expanduser(), self._stages, rest)

    def suggest(self) -> list[str]:
        """Today's seeds, or its places in order without the depot. Empty after the last day."""
        return self._now.labels.named(self._picks())

    def explain(self) -> Json:
        """Why today's picks: what each adds, its cost and the next best choice, as plain data.

        A network adds a certificate of how good they are, and a map its timetable.
        """
        case, labels, _, morning, *_ = self._now
        if self.finished:
            return {"reasons": [], "gain": 0.0}
        random = explaining_random(self._seed, morning)
        return case.explain(morning, self._picks(), labels, random) | case.outlook(morning, labels)

    def observe(
        self,
        chosen: Iterable[Label] = (),
        activated: Iterable[Label] = (),
        *,
        declined: Iterable[Label] = (),
        profits: Amounts | None = None,
    ) -> None:
        """Ends the day with what really happened, whatever was suggested.

        Args:
          chosen: the seeds who agreed, or the places visited, in order.
          activated: on a network, the others who joined today.
          declined: those who were asked and did not come. Each uses a pick and costs as much as
            any, and is not suggested again.
          profits: on a map, what a place brought today or is now worth.
        """
        self._advance(self._after(chosen, activated, declined, profits))

    def amend(self, *, policy: str | None = None, **changes: Any) -> None:
        """Changes the campaign from today on. The days observed stay as they were.

        Args:
          policy: another planner, or `auto` to choose again.
          changes: as in docs/campaigns.md. `money`, `budget` and `horizon` are new totals.
        """
        case, labels, choice, morning, *_ = self._now
        changes = {name: value for name, value in changes.items() if value is not None}
        given = changes | ({} if policy is None else {"policy": policy})
        reading = ReadOptions.take(changes)
        _check_options(changes, case.amendable, f"amendment for a {case.source.noun}")
        if not changes and policy is None:
            raise InputError(f"say what to amend: {', '.join([*_COMMON, *case.amendable])}")
        if case.addition not in changes:
            others = [name for name in vars(reading) if name != "encoding"]
            reading.refuse(others, f"an amendment without {case.addition}")
        with naming_bad_setting():
            fresh = Labels(labels.names, reading.encoding)
            amended, labels = case.amend(morning, fresh, changes, reading)
        morning = amended.carried(morning, case)
        if policy is None and (ignored := amended.ignored_by(choice.policy)):
            labels.notes.append(f"{choice.policy} cannot plan with {ignored}, so is replaced")
            policy = AUTO
        if policy is not None:
            if _find_agent(amended, policy := str(policy), None):
                raise InputError(f"{policy} is a workdir, which only a new campaign can take")
            _check_respects(amended, policy)
            choice = choose(amended, policy, self._seed, morning)
        record = {"day": self.day, "changes": _recorded(given), "notes": labels.notes}
        self._advance(Stage(amended, labels, choice, morning, amendment=record))

    def undo(self) -> None:
        """Takes back the latest day or amendment."""
        if len(self._stages) == 1:
            raise InputError("no day has been observed, so there is nothing to undo")
        del self._stages[-1]
        self._suggestion = None

    def report(self, simulations: int | None = None) -> Json:
        """Each day against its forecast, the days to come, and what more would buy."""
        return make_report(self._stages, self._policy_of, self._seed, simulations)

    def describe(self, picks: Iterable[Label]) -> str:
        """One line on what these picks would take today."""
        case, labels, _, morning, *_ = self._now
        return case.describe(morning, labels.indices(picks), labels)

    problem = property(lambda self: self._now.case.problem)
    horizon = property(lambda self: self._now.case.horizon)
    policy = property(lambda self: self._now.choice.policy)
    reason = property(lambda self: self._now.choice.reason, doc="Why that policy was chosen.")
    notes = property(lambda self: list(self._notes), doc="What was read, and what was assumed.")

    @property
    def history(self) -> list[Json]:
        """What was observed on each day so far, as the arguments of `observe`."""
        return copy.deepcopy([stage.day for stage in self._stages if stage.day])

    @property
    def amendments(self) -> list[Json]:
        """For each, the day from which it holds, its changes, and notes on what was read."""
        return copy.deepcopy([stage.amendment for stage in self._stages if stage.amendment])

    @property
    def day(self) -> int:
        """Today, from 1."""
        return self._now.morning.day + 1

    @property
    def finished(self) -> bool:
        return self.day > self.horizon

    @property
    def budget_left(self) -> int:
        return self._now.morning.budget_left

    @property
    def money_spent(self) -> float | None:
        """None without costs."""
        return self._now.case.accounts(self._now.morning).get("money_spent")

    @property
    def money_left(self) -> float | None:
        """None without money."""
        return self._now.case.accounts(self._now.morning).get("money_left")

    @property
    def coordinates(self) -> Json | None:
        """Each place's longitude and latitude, if the map has those."""
        return self._now.case.report_facts(self._now.labels).get("coordinates")

    @property
    def score(self) -> float:
        """The score of the days observed so far."""
        return self._now.morning.score

    @property
    def _now(self) -> Stage:
        return self._stages[-1]

    def _policy_of(self, stage: Stage) -> "str | Trained":
        own = stage.choice.policy == self._stages[0].choice.policy
        return self._agent if self._agent and own else stage.choice.policy

    def _picks(self) -> list[int]:
        case, _, _, morning, *_ = self._now
        if self.finished or morning.budget_left == 0:
            return []
        if morning.settled:
            return morning.planned_today
        if self._suggestion is None:
            planner = make_planner(case, self._policy_of(self._now))
            self._suggestion = planner(case, morning, planning_random(self._seed, morning))
        return self._suggestion

    def _after(
        self,
        chosen: Iterable[Label] = (),
        activated: Iterable[Label] = (),
        declined: Iterable[Label] = (),
        profits: Amounts | None = None,
    ) -> Stage:
        case, labels, choice, morning, *_ = self._now
        if self.finished:
            raise InputError(f"the campaign ended on day {self.horizon}; undo takes a day back")
        picks, joined, refusals = map(labels.indices, (chosen, activated, declined))
        changes = {} if profits is None else read_amounts(profits, "profit", Labels(labels.names))
        if (count := len(picks) + len(refusals)) > self.budget_left:
            raise InputError(f"that is {count} picks, and the budget has {self.budget_left} left")
        if count > case.most_today(morning):
            raise InputError(f"that is {count} picks, and a day's cap is {case.daily_cap}")
        following, stored = case.observe(morning, Outcome(picks, joined, refusals, changes), labels)
        return Stage(case, labels, choice, following, {"chosen": labels.named(picks)} | stored)

    def _advance(self, stage: Stage) -> None:
        morning = with_plan(stage.case, stage.morning, stage.choice.policy, self._seed)
        self._stages.append(stage._replace(morning=morning))
        self._suggestion = None


def _check_options(options: Json, own: list[str], what: str) -> None:
    for name, value in options.items():
        if name not in (known := [*_COMMON, *own]):
            raise unknown(what, name, known)
        # Sums and squares of larger numbers could overflow.
        if isinstance(value, float | int) and abs(value) > LARGEST:
            raise InputError(f"{name}={value:g}: must be at most {LARGEST:g}")


def _check_respects(case: Case, policy: str) -> None:
    if policy != AUTO and (ignored := case.ignored_by(policy)):
        able = ", ".join(name for name in case.planners if not case.ignored_by(name))
        raise InputError(f"the policy {policy} cannot plan with {ignored}; use auto, {able}")


def _find_agent(case: Case, policy: str, variant: "type[GoalZero] | None") -> "Trained | None":
    """Checks the policy's name. A workdir's agent is returned."""
    if not variant and policy in (AUTO, *case.families, *case.planners):
        return None
    from goalzero.policies.table import agent_for_campaign  # it imports JAX

    return agent_for_campaign(policy, case.problem, variant)


def _recorded(value: Any) -> Any:
    """What was given, as plain data and in short. The amended case is stored whole."""
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping) and len(value) <= _MOST_RECORDED:
        return {str(key): _recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and len(value) <= _MOST_RECORDED:
        return list(map(_recorded, value))
    return f"{len(value):,} items" if hasattr(value, "__len__") else str(value)
