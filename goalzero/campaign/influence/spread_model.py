"""The family of chances that a campaign learns within, and its prior. See docs/learning.md.

A tie's log hazard is the strength of its kind, plus a slope times the log hazard that 1 / in-degree
would give it, less another slope times the log of its sender's ties of that kind. Slopes of 0 and 0
give a constant chance, and 1 and 0 give 1 / in-degree. The user's own numbers add an offset.
"""

import functools

import numpy as np

from goalzero.campaign.influence.posterior import Gaussian, Posterior, Prior, Tries
from goalzero.campaign.influence.rules import InfluenceRules
from goalzero.campaign.influence.ties import ties_of

RECEIVER, SENDER, UNPROMPTED, FIRST_KIND = range(4)  # the order of the parameters
SLOPES = slice(UNPROMPTED)
OTHER_KINDS = "other kinds"

_TRUST = 0.9  # the prior chance that the user's numbers, or an earlier campaign's, are about right
_TRUST_IN_DEGREE = 0.1  # the same for 1 / in-degree, where the user gave no numbers
FIRM, VAGUE = 0.15, 0.8  # standard deviations of a log hazard, if they are right and if not
DOUBT = [(_TRUST, FIRM), (1 - _TRUST, VAGUE)]  # each of those with its weight

_MOST_KINDS = 12  # the rarer kinds share one strength
_SUREST = 0.99  # a chance of 1 has no finite hazard
_SLOPES_MEAN, _SLOPES_DEVIATION = (0.15, 0.3), np.array([0.35, 0.3])
_ASSUMED_SHARE = 0.7  # a typical tie starts at this share of the hazard of 1 / in-degree
_MOST_ASSUMED = 0.25  # but no higher than this, since the only tie of a follower is not certain
_OVERLAP_SLOPE = 2.5  # ties between people who share contacts tend to be strong
_OVERLAP_DRAWS = 20_000
_UNPROMPTED_A_DAY, _UNPROMPTED_DEVIATION = 0.05, 2.0  # the people who join so, in all the network
_FEWEST_PEOPLE = 300  # a smaller network gets the same rate for each person as one of this size


class SpreadModel:
    """A group holds the ties of one kind. Those with the user's numbers form a group apart."""

    def __init__(self, case: InfluenceRules) -> None:
        self._case, people = case, case.values.size
        ties = ties_of(case.fields(), people)
        arcs = np.arange(case.tails.size) if case.tie_arcs is None else case.tie_arcs
        carries = ties.chances > 0
        self.ties, self.arcs = ties.take(carries), arcs[carries]
        self.tails, self.heads = case.tails[self.arcs], case.heads[self.arcs]

        names, kinds = _commonest(self.ties.kinds)
        keys, self.groups = np.unique(2 * kinds + self.ties.given, return_inverse=True)
        self.kinds, self.given = names[keys // 2], keys % 2 == 1  # [G]

        self._amended = self.given & (self._by_group(self.ties.since > 0) == 1)
        if self._amended.all():  # then nothing else is left to agree or disagree with
            self._amended[:] = False

        shares = np.bincount(self.arcs)[self.arcs]  # a pair's ties share its hazard
        by_in_degree = log_hazard(1 / np.bincount(case.heads)[self.heads]) - np.log(shares)
        senders = self.groups * people + self.tails
        features = np.stack([by_in_degree, -np.log(np.bincount(senders)[senders])], axis=1)
        stated = np.where(self.ties.given, log_hazard(self.ties.chances), by_in_degree)
        # Features are centred in each group, so a strength is that of the group's typical tie.
        self._centres = np.stack([self._by_group(each) for each in features.T], axis=1)
        features -= self._centres[self.groups]
        self._strengths = self._by_group(stated)
        offsets = stated - self._strengths[self.groups]
        self._slopes = np.array([1.0, 0.0])
        if self.given.all():  # the slopes that the user's numbers show are the prior's
            products = np.einsum("tf,tg->fg", features, features) + 1e-6 * np.eye(2)
            self._slopes = np.linalg.solve(products, np.einsum("tf,t->f", features, offsets))
            offsets -= np.einsum("tf,f->t", features, self._slopes)
        else:  # the slopes act only on the ties that have no numbers
            features[self.ties.given], offsets[~self.ties.given] = 0, 0
        self.tries = Tries(FIRST_KIND + self.groups, features, offsets)

    def prior(self) -> Prior:
        """What the campaign was told is probably about right, and otherwise tells little."""
        if self._case.prior_kinds is None and not self.given.any():
            in_degree, vague = self._gaussian(FIRM, FIRM), self._gaussian(VAGUE, VAGUE)
            return [(_TRUST_IN_DEGREE, in_degree), (1 - _TRUST_IN_DEGREE, vague)]
        prior = []
        # Numbers that were amended may be right although the first ones were wrong.
        for weight, if_amended in DOUBT if self._amended.any() else [(1.0, VAGUE)]:
            firm, vague = (self._gaussian(each, VAGUE, if_amended) for each in (FIRM, VAGUE))
            prior += [(weight * _TRUST, self._with_earlier(firm)), (weight * (1 - _TRUST), vague)]
        return prior

    def as_prior(self, posterior: Posterior) -> dict[str, np.ndarray]:
        """The fields that hand a posterior to a later campaign. They undo the centring."""
        kinds, groups = np.unique(self.kinds, return_index=True)
        draws = posterior.draws
        strengths = draws[:, FIRST_KIND + groups] - draws[:, SLOPES] @ self._centres[groups].T
        draws = np.hstack([draws[:, :FIRST_KIND], strengths])
        mean, covariance = posterior._replace(draws=draws).moments()
        return {"prior_kinds": kinds, "prior_mean": mean, "prior_covariance": covariance}

    def known_from(self, prior_kinds: np.ndarray) -> np.ndarray:
        """[G] The groups whose strength comes from an earlier campaign with these kinds.

        One that knew no kinds still tells how strong ties are in general.
        """
        by_name = np.isin(self.kinds, prior_kinds) & (~self.given | self.given.all())
        return by_name | (~self.given & (prior_kinds.tolist() == [""]))

    def _gaussian(self, if_given: float, if_assumed: float, if_amended: float = VAGUE) -> Gaussian:
        """One component of the prior, from the deviation of the strengths of each source.

        The kinds whose numbers have one source err together as much as each does alone.
        """
        sources = np.select([self._amended, self.given], [2, 1])
        of_kinds = np.array([if_assumed, if_given, if_amended])[sources]
        of_slopes = _SLOPES_DEVIATION * (if_given if self.given.all() else if_assumed) / VAGUE
        together = sources[:, None] == sources
        covariance = np.diag(np.square([*of_slopes, _UNPROMPTED_DEVIATION, *of_kinds]))
        covariance[FIRST_KIND:, FIRST_KIND:] += np.outer(of_kinds, of_kinds) * together
        # Half of the variance comes off, so that the mean hazard is the one that was stated.
        slopes, strengths = self._slopes, self._strengths - of_kinds**2
        if if_assumed == VAGUE and not self.given.all():
            slopes = np.array(_SLOPES_MEAN)
            typical = self._centres[self.groups[~self.ties.given]].mean(axis=0)
            level = min(np.log(_ASSUMED_SHARE) + typical[RECEIVER], np.log(_MOST_ASSUMED))
            usual = level + (self._centres - typical) @ slopes
            strengths = np.where(self.given, strengths, usual + _OVERLAP_SLOPE * self._overlaps)
        rate = _UNPROMPTED_A_DAY / max(self._case.values.size, _FEWEST_PEOPLE)
        return Gaussian(np.array([*slopes, np.log(rate), *strengths]), covariance)

    def _with_earlier(self, own: Gaussian) -> Gaussian:
        """Puts in what an earlier campaign learned, with room for things to have changed since."""
        case = self._case
        if case.prior_kinds is None or case.prior_mean is None or case.prior_covariance is None:
            return own
        takes, named = self.known_from(case.prior_kinds), np.isin(self.kinds, case.prior_kinds)
        theirs = np.where(named, np.searchsorted(case.prior_kinds, self.kinds), 0)[takes]
        centring = np.eye(case.prior_mean.size)[[*range(FIRST_KIND), *(FIRST_KIND + theirs)]]
        centring[FIRST_KIND:, SLOPES] = self._centres[takes]
        known = np.append(np.ones(FIRST_KIND, bool), takes)
        mean, covariance = own.mean.copy(), own.covariance * np.outer(~known, ~known)
        mean[known] = centring @ case.prior_mean
        changes = [*_SLOPES_DEVIATION * FIRM / VAGUE, FIRM, *np.where(named, FIRM, VAGUE)[takes]]
        learned = centring @ case.prior_covariance @ centring.T
        covariance[np.ix_(known, known)] = learned + np.diag(np.square(changes))
        return Gaussian(mean, covariance)

    @functools.cached_property
    def _overlaps(self) -> np.ndarray:
        """[G] The share of a sender's contacts that the receiver has too, less the usual share."""
        rng, people = np.random.default_rng(0), self._case.values.size
        pairs, ties = np.unique(self.ties.pairs), rng.integers(self.arcs.size, size=_OVERLAP_DRAWS)
        first, last = np.searchsorted(pairs // people, [self.tails[ties], self.tails[ties] + 1])
        contacts = pairs[rng.integers(first, last)] % people
        shared = np.isin(self.heads[ties].astype(np.int64) * people + contacts, pairs)
        groups, count = self.groups[ties], self.kinds.size
        excess = np.bincount(groups, shared - shared.mean(), count)
        return excess / np.maximum(np.bincount(groups, minlength=count), 1)

    def _by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups, values) / np.bincount(self.groups)


def log_hazard(chances: np.ndarray) -> np.ndarray:
    return np.log(-np.log1p(-np.minimum(chances.astype(float), _SUREST)))


def _commonest(kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The names of the kinds that have a strength of their own, and each tie's index among them."""
    names, indices, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    names, merged = np.unique(
        np.where(ranks < _MOST_KINDS, names, OTHER_KINDS), return_inverse=True
    )
    return names, merged[indices]
