"""The loop: suggest, act, observe."""

import dataclasses
import inspect
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from envs.readers.files import read_instance
from envs.readers.labels import Amounts, Labels
from envs.readers.network import GraphOptions, Network
from envs.validation import InputError, unknown
from goalzero.campaign.choice import AUTO, Choice, choose, make_planner, planning_random
from goalzero.campaign.forecast import forecast
from goalzero.campaign.journey import Journey
from goalzero.campaign.model import Model
from goalzero.campaign.setting_up import journey_on, spread_on, updated
from goalzero.campaign.spread import Spread
from goalzero.campaign.storage import read_campaign, write_campaign

# What happened on one day, by label: `chosen`, and `activated` and `declined`, or `profits`.
_Day = dict[str, Any]

_GRAPH_OPTIONS = ("undirected", "probability")


class Campaign:
    """Make one with `start` or `load`. A refusal is an InputError, and changes nothing."""

    def __init__(
        self, model: Model, labels: Labels, choice: Choice, notes: list[str], seed: int
    ) -> None:
        self._model, self._labels, self._choice, self._seed = model, labels, choice, seed
        self._notes = notes
        self._days: list[_Day] = []
        self._mornings: list[Any] = [model.first_morning()]
        self._suggestion: list[str] | None = None

    @classmethod
    def start(
        cls,
        source: Any,
        problem: str | None = None,
        *,
        policy: str = AUTO,
        seed: int = 0,
        **options: Any,
    ) -> "Campaign":
        """Reads a file or a networkx graph, and chooses a policy for it.

        Args:
          problem: aim or sop. By default, whichever the source holds.
          options: `horizon`, `budget` and the others in docs/campaigns.md. None means the default.
        """
        if problem not in (None, "aim", "sop"):
            raise unknown("problem", str(problem), ["aim", "sop"])
        if not isinstance(seed, int) or seed < 0:
            raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
        options = {name: value for name, value in options.items() if value is not None}
        reading = GraphOptions(
            **{name: options[name] for name in _GRAPH_OPTIONS if name in options}
        )
        instance = read_instance(source, problem, reading)
        is_graph = isinstance(instance, Network)
        build: Any = spread_on if is_graph else journey_on
        known = [*inspect.signature(build).parameters][2:] + [*_GRAPH_OPTIONS] * is_graph
        for name in options:
            if name not in known:
                raise unknown(f"option for a {'network' if is_graph else 'map'}", name, known)
        labels = Labels(instance.labels)
        model = build(
            instance, labels, **{k: options[k] for k in options if k not in _GRAPH_OPTIONS}
        )
        notes = instance.notes + ["profits: as given, where they were"] * ("profits" in options)
        return cls(model, labels, choose(model, policy, seed), notes, seed)

    @classmethod
    def load(cls, path: str | Path) -> "Campaign":
        model, stored = read_campaign(Path(path).expanduser())
        labels, choice = Labels(stored["labels"]), Choice(stored["policy"], stored["reason"])
        campaign = cls(model, labels, choice, stored["notes"], stored["seed"])
        for day in stored["days"]:
            campaign.observe(**day)
        return campaign

    def save(self, path: str | Path) -> None:
        """Atomically. The file holds the instance, so the input file is never read again."""
        stored = {"problem": self.problem, "policy": self.policy, "reason": self.reason}
        stored |= {"notes": self._notes, "seed": self._seed, "days": self._days}  # type: ignore[dict-item]
        write_campaign(
            Path(path).expanduser(), self._model, stored | {"labels": self._labels.names}
        )

    def suggest(self) -> list[str]:
        """Today's seeds, or its places in order without the depot. Empty after the last day."""
        if self._suggestion is None:
            random = planning_random(self._seed, self._morning)
            idle = self.finished or self.budget_left == 0
            picks = [] if idle else make_planner(self.policy)(self._model, self._morning, random)
            self._suggestion = self._named(picks)
        return list(self._suggestion)

    def observe(
        self,
        chosen: Iterable[Any] = (),
        activated: Iterable[Any] = (),
        *,
        declined: Iterable[Any] = (),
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
        changes = self._labels.amounts(profits or {})
        self._check_spending(len(picks) + len(refusals))
        day: _Day = {"chosen": self._named(picks)}
        if isinstance(self._model, Spread):
            if changes:
                raise InputError("profits are for a map; on a network, say who was activated")
            following: Any = self._spread(self._model, picks, joined, refusals)
            day |= {"activated": self._named(joined), "declined": self._named(refusals)}
        else:
            if joined or refusals:
                raise InputError(
                    "activated and declined are for a network; leave skipped places out"
                )
            following = self._travel(picks, changes)
            day |= {"profits": dict(zip(self._named(changes), changes.values(), strict=True))}
        self._days.append(day)
        self._mornings.append(following)
        self._suggestion = None

    def undo(self) -> None:
        """Takes back the latest day."""
        if not self._days:
            raise InputError("no day has been observed, so there is nothing to undo")
        del self._days[-1], self._mornings[-1]
        self._suggestion = None

    def report(self, simulations: int | None = None) -> dict[str, Any]:
        """Each day, observed or forecast, and what more budget or days would add, as plain data."""
        days = []
        for day, (morning, after) in zip(
            self._days, itertools.pairwise(self._mornings), strict=True
        ):
            picks = self._labels.indices(day["chosen"])
            facts = {"observed": True, "count": len(picks)}
            scores = dict.fromkeys(("score", "low", "high"), after.score)
            days.append(facts | scores | self._picks_of_day(morning, picks))
        runs, extras, morning = 0, [], self._morning
        if not self.finished:
            ahead = forecast(self._model, morning, self.policy, self._seed, simulations)
            runs, extras = ahead.runs, ahead.extras
            for day, (picks, after) in zip(ahead.days, ahead.typical, strict=True):
                days.append({"observed": False} | day | self._picks_of_day(morning, picks))
                morning = after
        places = {}
        if isinstance(self._model, Journey):
            positions = self._model.positions.tolist()
            places = {"positions": dict(zip(self._labels.names, positions, strict=True))}
        return {
            "problem": self.problem,
            "policy": self.policy,
            "reason": self.reason,
            "score": self.score,
            "forecast": {name: days[-1][name] for name in ("score", "low", "high")},
            "simulations": runs,
            "days": [{"day": number} | day for number, day in enumerate(days, start=1)],
            "extras": extras,
        } | places

    def describe(self, picks: Iterable[Any]) -> str:
        """One line on what these picks would take today."""
        model, nodes = self._model, self._labels.indices(picks)
        if not isinstance(model, Journey):
            return f"{len(nodes)} of the {self.budget_left} picks left"
        stops = self._named(model.stops(self._morning, nodes))
        length = model.length(self._morning, nodes)
        limit = "no limit" if model.limit is None else f"a limit of {model.limit:,.6g}"
        return (
            f"{len(nodes)} place{'s' * (len(nodes) != 1)}, from {stops[0]} to {stops[-1]}; "
            f"a length of {length:,.6g}, {'over' if model.excess(length) else 'with'} {limit}"
        )

    @property
    def problem(self) -> str:
        return self._model.problem

    @property
    def policy(self) -> str:
        return self._choice.policy

    @property
    def reason(self) -> str:
        """Why that policy."""
        return self._choice.reason

    @property
    def notes(self) -> list[str]:
        """What was read from the input, and what was assumed."""
        return list(self._notes)

    @property
    def horizon(self) -> int:
        return self._model.horizon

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
        """So far."""
        return self._morning.score

    @property
    def _morning(self) -> Any:
        return self._mornings[-1]

    def _named(self, nodes: Iterable[int]) -> list[str]:
        return [self._labels.names[node] for node in nodes]

    def _picks_of_day(self, morning: Any, picks: list[int]) -> dict[str, Any]:
        if not isinstance(self._model, Journey):
            return {"picks": self._named(picks)}
        stops, length = self._model.stops(morning, picks), self._model.length(morning, picks)
        return {"picks": self._named(picks), "stops": self._named(stops), "length": length}

    def _check_spending(self, count: int) -> None:
        if count > self.budget_left:
            raise InputError(f"that is {count} picks, and the budget has {self.budget_left} left")
        if count > self._model.most_today(self._morning):
            raise InputError(f"that is {count} picks, and a day's cap is {self._model.daily_cap}")

    def _refuse(self, nodes: Iterable[int], why: str) -> None:
        for label in self._named(nodes):
            raise InputError(f"{label!r} {why}")

    def _spread(
        self, model: Spread, picks: list[int], joined: list[int], refusals: list[int]
    ) -> Any:
        morning, asked = self._morning, picks + refusals
        self._refuse((n for n in asked + joined if not morning.inactive[n]), "was already reached")
        self._refuse((n for n in asked if model.excluded[n]), "is excluded from picks")
        self._refuse(
            sorted({*picks} & {*joined, *refusals}), "is chosen, so cannot be listed again"
        )
        return model.end_day(morning, picks, joined, refusals)

    def _travel(self, picks: list[int], changes: dict[int, float]) -> Any:
        model, morning = self._model, self._morning
        assert isinstance(model, Journey)
        self._refuse((n for n in picks if n == model.depot), "is the depot; leave it out")
        self._refuse((n for n in picks if not morning.unvisited[n]), "was already visited")
        profits = updated(morning.profits, changes)
        return model.end_day(dataclasses.replace(morning, profits=profits), picks)
