"""What a campaign's outcomes say of the ties' chances, unprompted joining, and attendance."""

import math

import numpy as np
from numpy.random import Generator

from goalzero.campaign.influence.outcomes import Outcomes
from goalzero.campaign.influence.posterior import Gaussian, Trials, Tries, as_chance, infer
from goalzero.campaign.influence.rules import InfluenceRules
from goalzero.campaign.influence.spread_model import (
    DOUBT,
    UNPROMPTED,
    VAGUE,
    SpreadModel,
    log_hazard,
)

_MOST_TRIES = 50_000  # beyond these, a sample of the people tells enough
_USUAL_ATTENDANCE = 0.7  # the prior's centre, once someone declines where no attendance was given


class Exposures:
    """Each day on which somebody's ties tried to persuade a person is one trial.

    Nobody sees which tie succeeded, or whether the person would have joined unprompted.
    """

    def __init__(self, model: SpreadModel, outcomes: Outcomes) -> None:
        count, days = outcomes.spreads_on.size, outcomes.spreads_on[model.tails]
        ties = np.flatnonzero(outcomes.could_join(model.heads, days))
        self._outcomes, stride = outcomes, max(math.ceil(ties.size / _MOST_TRIES), 1)
        ties = ties[model.heads[ties] % stride == 0]
        keys = days[ties] * count + model.heads[ties]
        self._tried = np.divmod(np.unique(keys), count)  # the day and the person
        # A tie that was added or given a new number since then spoils the trials that it was in.
        kept = np.flatnonzero(~np.isin(keys, keys[days[ties] < model.ties.since[ties]]))
        kept = kept[np.argsort(keys[kept], kind="stable")]
        self.ties = ties[kept]  # [T] the tries, sorted by trial
        keys, self._starts, self.trial_of = np.unique(keys[kept], True, True)
        self.days, people = np.divmod(keys, count)  # [R]
        self.joined = outcomes.joined(people, self.days)  # [R]

        # [days] Everyone else who was waiting could only join unprompted.
        waiting, joiners = outcomes.daily_counts(np.arange(0, count, stride))
        days, people = self._tried
        self.untried = waiting - np.bincount(days, minlength=outcomes.days)
        won = days[outcomes.joined(people, days)]
        self.untried_joiners = joiners - np.bincount(won, minlength=outcomes.days)

    def after_a_try(self) -> tuple[int, int]:
        """The days without a try that people waited after their first, and how many then joined."""
        outcomes, (days, people) = self._outcomes, self._tried
        each, first = np.unique(people, return_index=True)
        waited = np.sum(outcomes.waits_until[each] - days[first]) - days.size
        return waited, outcomes.activated[each].sum() - outcomes.joined(people, days).sum()

    def as_trials(self, tries: Tries) -> Trials:
        """Every trial gets one more try, for joining unprompted. The last holds that try alone."""
        places = np.append(self._starts, self.ties.size)
        columns = zip(tries.take(self.ties), (UNPROMPTED, 0, 0), strict=True)
        return Trials(
            Tries(*(np.insert(column, places, value, axis=0) for column, value in columns)),
            starts=places + np.arange(places.size),
            successes=np.append(self.joined, self.untried_joiners.sum()),
            failures=np.append(~self.joined, np.sum(self.untried - self.untried_joiners)),
        )


class Attendance:
    """One parameter raises or lowers everybody's chance of coming."""

    def __init__(self, given: np.ndarray | None, outcomes: Outcomes) -> None:
        came, declined = outcomes.came, outcomes.declined
        doubt = [(1.0, VAGUE)] if given is None else DOUBT
        prior = [(weight, Gaussian(np.zeros(1), np.array([[each**2]]))) for weight, each in doubt]
        self._given = np.full(came.size, _USUAL_ATTENDANCE) if given is None else given
        # A chance of 0 stays, and so does a chance of 1 until someone who had it declines.
        self._sure = (self._given == 0) | ((self._given == 1) & ~declined[self._given == 1].any())
        offsets = log_hazard(np.where(self._given > 0, self._given, 1))
        self._tries = Tries(np.zeros(came.size, int), np.zeros((came.size, 0)), offsets)
        asked = np.flatnonzero((came | declined) & ~self._sure)
        trials = Trials(
            self._tries.take(asked), np.arange(asked.size), came[asked], declined[asked]
        )
        self.posterior = infer(prior, trials)

    def chances(self, draws: np.ndarray, people: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[people, S]"""
        learned = as_chance(self._tries.take(people).hazards(draws))
        return np.where(self._sure[people, None], self._given[people, None], learned)

    def of_all(self, parameters: np.ndarray) -> np.ndarray:
        return self.chances(parameters[None])[:, 0]


class Belief:
    """The posterior of a case, after the days that were really observed."""

    def __init__(self, case: InfluenceRules, model: SpreadModel, outcomes: Outcomes) -> None:
        self.model, self.outcomes, self._arcs = model, outcomes, case.tails.size
        self.exposures = seen = Exposures(model, outcomes)
        self.posterior = infer(model.prior(), seen.as_trials(model.tries))
        # A chance of 1 that the user gave stays, until such a tie of that kind fails.
        stated_sure = model.ties.given & (model.ties.chances == 1)
        failed = seen.ties[~seen.joined[seen.trial_of]]
        self._sure = stated_sure & ~np.isin(model.groups, model.groups[failed[stated_sure[failed]]])
        self.attendance = None
        if case.attendance is not None or outcomes.declined.any():
            self.attendance = Attendance(case.attendance, outcomes)

    def hazards(self, draws: np.ndarray, ties: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[ties, S]"""
        return np.where(self._sure[ties, None], np.inf, self.model.tries.take(ties).hazards(draws))

    def expected(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The posterior means of the arcs' probabilities, and of the attendance."""
        probabilities = self.posterior.expect(self._probabilities)
        if self.attendance is None:
            return probabilities, None
        return probabilities, self.attendance.posterior.expect(self.attendance.of_all)

    def draw(self, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arcs' probabilities, the attendance, and the day on which each joins unprompted."""
        parameters, attendance = self.posterior.draw(rng), np.ones(self.outcomes.came.size)
        if self.attendance is not None:
            attendance = self.attendance.of_all(self.attendance.posterior.draw(rng))
        waits = np.floor(rng.exponential(math.exp(-parameters[UNPROMPTED]), attendance.size))
        return self._probabilities(parameters), attendance, self.outcomes.days + waits

    def _probabilities(self, parameters: np.ndarray) -> np.ndarray:
        hazards = self.hazards(parameters[None])[:, 0]
        return as_chance(np.bincount(self.model.arcs, hazards, self._arcs))
