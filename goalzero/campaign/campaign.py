"""The loop of a campaign: suggest, act, observe, and amend when plans change."""

import base64
import copy
import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import NonNegativeInt

from envs.readers.cells import LARGEST, listed, quoted
from envs.readers.files import Source
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json, naming_bad_setting, unknown, validate
from goalzero.campaign.case import AUTO, Case, CaseState
from goalzero.campaign.cases import read_source
from goalzero.campaign.changes import describe_changes
from goalzero.campaign.checker import Verdict
from goalzero.campaign.forecast import Forecast
from goalzero.campaign.labels import Label, Labels
from goalzero.campaign.readers.roster import Amounts
from goalzero.campaign.report import make_report
from goalzero.campaign.selection import Choice, choose
from goalzero.campaign.simulation import checked_plan, explaining_rng, planning_rng
from goalzero.campaign.storage import Snapshot, read_campaign, write_campaign

if TYPE_CHECKING:
    from goalzero.policies.trained import Trained

_MOST_RECORDED = 20  # items of a list or a mapping, in the record of an amendment


class Campaign:
    """Make one with `start` or `load`. A refusal is an InputError, and changes nothing."""

    def __init__(self, notes: list[str], seed: int, agent: "Trained | None") -> None:
        self.notes = notes  # what was read at the start, and what was assumed
        self._seed = seed
        self._agent = agent  # a copy of the trained agent, if the first policy is a workdir
        self._snapshots: list[Snapshot] = []
        self._checked: Snapshot | None = None  # the latest one whose plan has been checked

    @classmethod
    def start(
        cls,
        source: Source,
        problem: str | None = None,
        *,
        policy: str = AUTO,
        seed: int = 0,
        variant: Any = None,
        **options: Any,
    ) -> "Campaign":
        """Reads a file or a networkx graph, and chooses a policy for it.

        Args:
          problem: aim or sop. By default it is whichever the source holds.
          policy: a name, or a workdir, whose best seed is then copied into the campaign.
          variant: the agent's class that such a workdir was trained with, if any.
          options: `horizon`, `money` and the others in docs/campaigns.md. None means the default.
        """
        seed, policy = validate(NonNegativeInt, seed, "seed"), str(policy)
        options = {name: value for name, value in options.items() if value is not None}
        reading = _take_reading(options, reads_ties=True)
        if problem is None and "travel" in options:  # such a map may have no coordinates
            problem = "sop"
        kind, found = read_source(source, problem, reading)
        _check_options(options, kind.options, f"option for a {found.noun}")
        if "prior" in options:
            earlier = _latest_of(options["prior"])
            options["prior"] = earlier.case, earlier.state
        labels = Labels(found.labels, reading.encoding)
        labels.notes += found.notes
        with naming_bad_setting():
            case = kind.from_source(found, labels, options)
            case, labels = case.with_options(case.initial_state(), labels, options, reading)
        case.check(state := case.initial_state(), labels)
        campaign = cls(labels.notes, seed, _find_agent(case, policy, variant))
        choice = campaign._choose(case, state, policy)
        campaign._append_if_feasible(Snapshot(case, labels, choice, state))
        return campaign

    @classmethod
    def load(cls, path: str | Path, variant: Any = None) -> "Campaign":
        snapshots, stored = read_campaign(Path(path).expanduser())
        agent = None
        if "agent" in stored:
            from goalzero.policies.trained import Trained  # it imports JAX

            agent = Trained.from_bytes(base64.b64decode(stored["agent"]), variant)
        elif variant:
            raise InputError(f"the policy {stored['policy']} was not trained with a variant")
        campaign = cls(stored["notes"], stored["seed"], agent)
        campaign._snapshots = snapshots
        return campaign

    def save(self, path: str | Path) -> None:
        """Writes atomically. The file holds the instance, so the input is never read again."""
        rest: Json = {"notes": self.notes, "seed": self._seed}
        if self._agent:
            rest["agent"] = base64.b64encode(self._agent.to_bytes()).decode()
        write_campaign(Path(path).expanduser(), self._snapshots, rest)

    def suggest(self) -> list[str]:
        """Today's seeds, or its places in order without the depot. Empty after the last day."""
        return self._now.labels.named(self._picks())

    def explain(self) -> Json:
        """What each of today's picks adds, its cost and the next best choice, as plain data.

        A network adds a certificate of how good the picks are, and a map adds its timetable.
        """
        picks, now, unmet = self._picks(), self._now, self._unmet()
        if self.finished or not now.state.plan:
            return {"reasons": [], "gain": 0.0} | unmet
        rng = explaining_rng(self._seed, now.state)
        return now.informed.explain(now.state, picks, now.labels, rng) | unmet

    def describe(self) -> str:
        """One line on what today's picks would take."""
        picks, now = self._picks(), self._now
        if not (self.finished or now.state.plan):
            return "no route keeps the rules"
        return now.case.describe(now.state, picks, now.labels)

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
          declined: those who were asked and did not come. Each uses a pick and is paid for, and is
            not suggested again.
          profits: on a map, what a place brought today or is now worth.
        """
        day = {"chosen": chosen, "activated": activated, "declined": declined, "profits": profits}
        now = self._now.after_day(day)
        self._snapshots.append(self._with_plan(now) if now.case.plans_ahead else now)

    def amend(self, *, policy: str | None = None, **changes: Any) -> None:
        """Changes the campaign from today on. The days observed stay as they were.

        Args:
          policy: another planner, or `auto` to choose again.
          changes: as in docs/campaigns.md. `money`, `budget` and `horizon` are new totals.
        """
        old, choice = self._now.case, self._now.choice
        changes = {name: value for name, value in changes.items() if value is not None}
        given = changes | ({} if policy is None else {"policy": policy})
        reading = _take_reading(changes, reads_ties="ties" in changes)
        _check_options(changes, old.amendable, f"amendment for a {old.source.noun}")
        if not changes and policy is None:
            raise InputError(f"say what to amend: {', '.join(old.amendable)}")
        if old.file_amendment not in changes:
            others = [name for name in vars(reading) if name != "encoding"]
            reading.refuse(others, f"an amendment without {old.file_amendment}")
        labels = Labels(self._now.labels.names, reading.encoding, len(self._now.labels.names))
        with naming_bad_setting():
            case, labels = old.with_options(self._now.state, labels, changes, reading)
        case.check(state := case.carry_over(self._now.state, old), labels)
        if policy is None and (ignored := case.ignored_by(choice.policy)):
            labels.notes.append(f"{choice.policy} cannot plan with {ignored}, so is replaced")
            policy = AUTO
        if policy is not None:
            if _find_agent(case, str(policy), None):
                raise InputError(f"{policy} is a workdir, which only a new campaign can take")
            choice = self._choose(case, state, str(policy))
        record = {"day": self.day, "changes": _summarised(given), "notes": labels.notes}
        old_fields = old.fields_in(self._now.state)
        record["changed"] = describe_changes(old_fields, case.fields(), labels.names)
        self._append_if_feasible(Snapshot(case, labels, choice, state, amendment=record))

    def undo(self) -> None:
        """Takes back the latest day or amendment."""
        if len(self._snapshots) == 1:
            raise InputError("no day has been observed, so there is nothing to undo")
        del self._snapshots[-1]

    def report(self, simulations: int | None = None) -> Json:
        """Each day against its forecast, the days to come, and what more would buy."""
        unmet = self._unmet()
        return make_report(self._snapshots, lambda now: self._forecast(now, simulations)) | unmet

    def forecast(self, simulations: int | None = None) -> Json:
        """The final `score` with its band from `low` to `high`, without the rest of the report."""
        if self.finished:
            return dict.fromkeys(("score", "low", "high"), self.score)
        self._picks()
        return self._forecast(self._now, simulations).bands[-1]

    problem = property(lambda self: self._now.case.problem)
    horizon = property(lambda self: self._now.case.horizon)
    policy = property(lambda self: self._now.choice.policy)
    reason = property(lambda self: self._now.choice.reason, doc="Why that policy was chosen.")
    day = property(lambda self: self._now.state.day + 1, doc="Today, counted from 1.")
    finished = property(lambda self: self.day > self.horizon)
    budget_left = property(lambda self: self._now.state.budget_left)
    score = property(lambda self: self._now.state.score, doc="The score of the days observed.")

    @property
    def history(self) -> list[Json]:
        """What was observed on each day so far, as the arguments of `observe`."""
        return copy.deepcopy([each.observation for each in self._snapshots if each.observation])

    @property
    def amendments(self) -> list[Json]:
        """For each amendment, the day from which it holds, its arguments and what changed."""
        return copy.deepcopy([each.amendment for each in self._snapshots if each.amendment])

    @property
    def money_spent(self) -> float | None:
        return self._now.case.accounts(self._now.state).get("money_spent")

    @property
    def money_left(self) -> float | None:
        return self._now.case.accounts(self._now.state).get("money_left")

    @property
    def coordinates(self) -> Json | None:
        """Each place's longitude and latitude, if the map has those."""
        return self._now.case.facts(self._now.state, self._now.labels).get("coordinates")

    @property
    def learned(self) -> Any:
        """The `estimates` so far and any `misfit`, or None if the campaign does not learn."""
        return self._now.case.facts(self._now.state, self._now.labels).get("learned")

    @property
    def _now(self) -> Snapshot:
        return self._snapshots[-1]

    def _policy_of(self, now: Snapshot) -> "str | Trained":
        first = self._snapshots[0] if self._snapshots else now
        is_first_policy = now.choice.policy == first.choice.policy
        return self._agent if self._agent and is_first_policy else now.choice.policy

    def _forecast(self, now: Snapshot, simulations: int | None) -> Forecast:
        return Forecast(now.informed, now.state, self._policy_of(now), self._seed, simulations)

    def _picks(self) -> list[int]:
        self._snapshots[-1] = now = self._with_plan(self._now)
        return list(now.state.plan[0]) if now.state.plan and not self.finished else []

    def _with_plan(self, now: Snapshot) -> Snapshot:
        """Makes the plan, which is then stored. One that comes from a file is checked again."""
        if now is not self._checked and now.case.days_left(now.state):
            rng = planning_rng(self._seed, now.state)
            plan = checked_plan(now.informed, now.state, self._policy_of(now), rng)
            state = dataclasses.replace(now.state, plan=plan, plan_is_current=True)
            now = self._checked = dataclasses.replace(now, state=state)
        return now

    def _verdict(self, now: Snapshot) -> Verdict:
        now = self._with_plan(now)
        return now.case.check_plan(now.state, now.state.plan)

    def _unmet(self) -> Json:
        """The rules that no plan can keep any more, after days that did not go as planned."""
        self._picks()
        return _in_labels(self._verdict(self._now), self._now)

    def _choose(self, case: Case, state: CaseState, policy: str) -> Choice:
        if policy != AUTO and (ignored := case.ignored_by(policy)):
            able = ", ".join(name for name in case.planners if not case.ignored_by(name))
            raise InputError(f"the policy {policy} cannot plan with {ignored}; use auto, {able}")
        return choose(case.informed_by(state), state, policy, self._seed)

    def _append_if_feasible(self, now: Snapshot) -> None:
        """Refuses rules that no plan keeps. A user who has already strayed may still amend."""
        if now.case.plans_ahead:
            before = self._verdict(self._now) if self._snapshots else Verdict(0, 0)
            verdict = self._verdict(now := self._with_plan(now))
            unmet = _in_labels(verdict, now)
            if verdict.broken and not before.broken:
                raise InputError(f"there would be no way home within the rules: {unmet['broken']}")
            if len(verdict.missed) > len(before.missed) and not before.broken:
                raise InputError(
                    "no plan was found that visits every required place, and the best leaves out "
                    f"{listed(map(quoted, unmet['missed']))}; allow more, or see --optional"
                )
        self._snapshots.append(now)


def _latest_of(earlier: Campaign | str | Path) -> Snapshot:
    if isinstance(earlier, Campaign):
        return earlier._now
    return read_campaign(Path(str(earlier)).expanduser())[0][-1]


def _in_labels(verdict: Verdict, now: Snapshot) -> Json:
    if verdict.broken:
        rule = verdict.broken.format(quoted(now.labels.names[verdict.node]))
        return {"broken": f"on day {now.state.day + verdict.days + 1}, {rule}"}
    return {"missed": now.labels.named(verdict.missed)} if verdict.missed else {}


def _take_reading(options: Json, reads_ties: bool) -> ReadOptions:
    """A probability says how to read a file of ties, unless there is none or it is by kind."""
    given = options.get("probability")
    if given is None or (reads_ties and not (isinstance(given, Mapping) or "=" in str(given))):
        return ReadOptions.take(options)
    del options["probability"]
    reading = ReadOptions.take(options)
    options["probability"] = given
    return reading


def _check_options(options: Json, known: list[str], what: str) -> None:
    for name, value in options.items():
        if name not in known:
            raise unknown(what, name, known)
        # Sums and squares of larger numbers could overflow.
        if isinstance(value, float | int) and abs(value) > LARGEST:
            raise InputError(f"{name}={value:g}: must be at most {LARGEST:g}")


def _find_agent(case: Case, policy: str, variant: Any) -> "Trained | None":
    """Refuses a policy that no campaign can follow, and returns the agent if it is a workdir."""
    if not variant and policy in (AUTO, *case.families, *case.planners):
        return None
    from goalzero.campaign.policy_table import agent_for_campaign  # it imports JAX

    return agent_for_campaign(policy, case.problem, variant)


def _summarised(value: Any) -> Any:
    """Shortens an amendment's arguments to plain data. The amended case itself is stored whole."""
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping) and len(value) <= _MOST_RECORDED:
        return {str(key): _summarised(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and len(value) <= _MOST_RECORDED:
        return list(map(_summarised, value))
    return f"{len(value):,} items" if hasattr(value, "__len__") else str(value)
