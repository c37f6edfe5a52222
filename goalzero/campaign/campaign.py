"""The loop: suggest, act, observe."""

import base64
import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt

from envs.case import Case, Morning, Outcome
from envs.problems import PROBLEMS, read_source
from envs.readers.files import Source
from envs.readers.labels import LARGEST, Amounts, Label, Labels
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.readers.roster import with_roster
from envs.support.validation import InputError, Json, naming_bad_setting, unknown, validate
from goalzero.agent import GoalZero
from goalzero.campaign.forecast import forecast
from goalzero.campaign.storage import read_campaign, write_campaign
from goalzero.policies.bridge import make_planner
from goalzero.policies.choice import Choice, choose, planning_random
from goalzero.policies.table import AUTO, Kind, find_trained, kind_of
from goalzero.policies.trained import Trained

_ROSTERS = {"values": "value", "costs": "cost", "attendance": "attendance"}


class Campaign:
    """Make one with `start` or `load`. A refusal is an InputError, and changes nothing."""

    def __init__(
        self, case: Case, labels: Labels, choice: Choice, notes: list[str], seed: int
    ) -> None:
        self._case, self._labels, self._choice, self._seed = case, labels, choice, seed
        self._notes = notes
        self._trained: Trained | None = None  # a copy of the agent, if the policy is a workdir
        self._days: list[Json] = []  # the arguments of each call of `observe`
        self._mornings = [case.first_morning()]
        self._suggestion: list[str] | None = None

    @classmethod
    def start(
        cls,
        source: Source,
        problem: str | None = None,
        *,
        policy: str = AUTO,
        seed: int = 0,
        variant: type[GoalZero] | None = None,
        **options: Any,
    ) -> "Campaign":
        """Reads a file or a networkx graph, and chooses a policy for it.

        Args:
          problem: aim or sop. By default, whichever the source holds.
          policy: a name, or a workdir, whose best seed is then copied into the campaign.
          variant: the class that such a workdir was trained with, if any.
          options: `horizon`, `budget` and the others in docs/campaigns.md. None means the default.
        """
        seed = validate(NonNegativeInt, seed, "seed")
        options = {name: value for name, value in options.items() if value is not None}
        reading = ReadOptions.take(options)
        kind, found = read_source(source, problem, reading)
        for name in options:
            if name not in (known := ["horizon", "budget", "daily_cap", *kind.options]):
                raise unknown(f"option for a {found.noun}", name, known)
        if isinstance(found, Network):
            rosters = {role: options[name] for name, role in _ROSTERS.items() if name in options}
            found = with_roster(found, rosters, reading.encoding)
        labels = Labels(found.labels, reading.encoding)
        env, policy = PROBLEMS[kind.problem], str(policy)
        with naming_bad_setting():
            case = kind.set_up(found, labels, **options)
        for name, value in options.items():
            # Sums and squares of larger numbers could overflow.
            if isinstance(value, float | int) and abs(value) > LARGEST:
                raise InputError(f"{name}={value:g}: must be at most {LARGEST:g}")
        if (policy_kind := kind_of(policy, env)) in (Kind.PLAN, Kind.FUNCTION):
            raise InputError(f"a campaign cannot follow {policy_kind.value}, such as {policy}")
        notes = found.notes + labels.notes
        notes += ["profits: those that were given replace the file's"] * ("profits" in options)
        trained = None
        if policy_kind is Kind.WORKDIR:
            trained = find_trained(policy, env, [variant] if variant else [])
        if variant and not (trained and trained.per_seed[0].variant):
            raise InputError(f"the policy {policy} was not trained with a variant")
        campaign = cls(case, labels, choose(case, policy, seed), notes, seed)
        campaign._trained = trained
        return campaign

    @classmethod
    def load(cls, path: str | Path, variant: type[GoalZero] | None = None) -> "Campaign":
        case, stored = read_campaign(Path(path).expanduser())
        labels, choice = Labels(stored["labels"]), Choice(stored["policy"], stored["reason"])
        campaign = cls(case, labels, choice, stored["notes"], stored["seed"])
        if "agent" in stored:
            campaign._trained = Trained.from_bytes(base64.b64decode(stored["agent"]), variant)
        elif variant:
            raise InputError(f"the policy {choice.policy} was not trained with a variant")
        for day in stored["days"]:
            campaign.observe(**day)
        return campaign

    def save(self, path: str | Path) -> None:
        """Writes atomically. The file holds the instance, so the input is never read again."""
        stored: Json = {"problem": self.problem, "policy": self.policy, "reason": self.reason}
        stored |= {"notes": self._notes, "seed": self._seed, "days": self._days}
        stored["labels"] = self._labels.names
        if self._trained:
            stored["agent"] = base64.b64encode(self._trained.to_bytes()).decode()
        write_campaign(Path(path).expanduser(), self._case, stored)

    def suggest(self) -> list[str]:
        """Today's seeds, or its places in order without the depot. Empty after the last day."""
        if self._suggestion is None:
            random = planning_random(self._seed, self._morning)
            idle = self.finished or self.budget_left == 0
            planner = make_planner(self._case, self._trained or self.policy)
            picks = [] if idle else planner(self._case, self._morning, random)
            self._suggestion = self._labels.named(picks)
        return list(self._suggestion)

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
          declined: those who were asked and said no. Each uses a pick, and is not suggested again.
          profits: on a map, what a place brought today or is now worth.
        """
        if self.finished:
            raise InputError(f"the campaign ended on day {self.horizon}; undo takes a day back")
        picks, joined, refusals = map(self._labels.indices, (chosen, activated, declined))
        changes = self._labels.amounts(profits or {}, "profit")
        if (count := len(picks) + len(refusals)) > self.budget_left:
            raise InputError(f"that is {count} picks, and the budget has {self.budget_left} left")
        if count > self._case.most_today(self._morning):
            raise InputError(f"that is {count} picks, and a day's cap is {self._case.daily_cap}")
        outcome = Outcome(picks, joined, refusals, changes)
        following, stored = self._case.observe(self._morning, outcome, self._labels)
        self._days.append({"chosen": self._labels.named(picks)} | stored)
        self._mornings.append(following)
        self._suggestion = None

    def undo(self) -> None:
        """Takes back the latest day."""
        if not self._days:
            raise InputError("no day has been observed, so there is nothing to undo")
        del self._days[-1], self._mornings[-1]
        self._suggestion = None

    def report(self, simulations: int | None = None) -> Json:
        """Each day, observed or forecast, and what more budget or days would add, as plain data."""
        days = []
        for day, morning, after in zip(
            self._days, self._mornings, self._mornings[1:], strict=False
        ):
            picks = self._labels.indices(day["chosen"])
            facts = {"observed": True, "count": len(picks)}
            scores = dict.fromkeys(("score", "low", "high"), after.score)
            days.append(facts | scores | self._picks_of_day(morning, picks))
        runs, extras, morning = 0, [], self._morning
        if not self.finished:
            policy = self._trained or self.policy
            ahead = forecast(self._case, morning, policy, self._seed, simulations)
            runs, extras = ahead.runs, ahead.extras
            for day, (picks, after) in zip(ahead.days, ahead.typical, strict=True):
                days.append({"observed": False} | day | self._picks_of_day(morning, picks))
                morning = after
        return {
            "problem": self.problem,
            "policy": self.policy,
            "reason": self.reason,
            "score": self.score,
            "forecast": {name: days[-1][name] for name in ("score", "low", "high")},
            "simulations": runs,
            "days": [{"day": number} | day for number, day in enumerate(days, start=1)],
            "extras": extras,
        } | self._case.report_facts(self._labels)

    def describe(self, picks: Iterable[Label]) -> str:
        """One line on what these picks would take today."""
        return self._case.describe(self._morning, self._labels.indices(picks), self._labels)

    problem = property(lambda self: self._case.problem)
    horizon = property(lambda self: self._case.horizon)
    policy = property(lambda self: self._choice.policy)
    reason = property(lambda self: self._choice.reason, doc="Why that policy was chosen.")
    notes = property(lambda self: list(self._notes), doc="What was read, and what was assumed.")

    @property
    def history(self) -> list[Json]:
        """What was observed on each day so far, as the arguments of `observe`."""
        return copy.deepcopy(self._days)

    @property
    def day(self) -> int:
        """Today, from 1."""
        return len(self._mornings)

    @property
    def finished(self) -> bool:
        return self.day > self.horizon

    @property
    def budget_left(self) -> int:
        return self._morning.budget_left

    @property
    def score(self) -> float:
        """The score of the days observed so far."""
        return self._morning.score

    @property
    def _morning(self) -> Morning:
        return self._mornings[-1]

    def _picks_of_day(self, morning: Morning, picks: list[int]) -> Json:
        more = self._case.day_facts(morning, picks, self._labels)
        return {"picks": self._labels.named(picks)} | more
