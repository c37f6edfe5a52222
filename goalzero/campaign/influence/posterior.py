"""Bayesian regression on trials that succeed if any one of their tries does.

A try succeeds with the chance 1 - exp(-hazard), and its log hazard is linear in a few parameters.
The hazards of a trial's tries therefore add up. This is the complementary log-log model.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

BAND = (0.1, 0.9)  # the quantiles that bound an interval

_DRAWS = 192  # for each component of the prior
_DRAWS_AT_ONCE = 64  # this bounds the memory
_DEGREES_OF_FREEDOM = 12  # a posterior is skewed, so the proposal has heavier tails than a Gaussian
_MOST_STEPS, _MOST_HALVINGS, _TOLERANCE = 50, 10, 0.02
_LOG_HAZARDS = (-40, 5)  # beyond these, a chance is 0 or 1


class Tries(NamedTuple):
    """The first F parameters are the slopes of the features. Each of the others is a level."""

    levels: np.ndarray  # [T] the index of the parameter that is the try's level
    features: np.ndarray  # [T, F]
    offsets: np.ndarray  # [T] the part of the log hazard that is known

    def take(self, rows: np.ndarray | slice) -> "Tries":
        return Tries(*(column[rows] for column in self))

    def hazards(self, draws: np.ndarray) -> np.ndarray:
        """[T, S] The hazards under each of S draws of the parameters."""
        logs = draws.T[self.levels] + self.offsets[:, None]
        for feature, slope in zip(self.features.T, draws.T, strict=False):
            logs += feature[:, None] * slope
        return np.exp(np.clip(logs, *_LOG_HAZARDS, out=logs), out=logs)


class Trials(NamedTuple):
    tries: Tries  # sorted by trial
    starts: np.ndarray  # [R] each trial's first try
    successes: np.ndarray  # [R] how often the trial succeeded
    failures: np.ndarray  # [R]

    def log_likelihood(self, draws: np.ndarray) -> np.ndarray:
        hazards, won = self.tries.hazards(draws), self.successes > 0
        sizes = np.diff(self.starts, append=len(hazards))
        of_wins = np.add.reduceat(hazards[won.repeat(sizes)], np.cumsum(sizes[won]) - sizes[won])
        # As matrix products, these sums would leave BLAS's threads spinning on every other core.
        wins = np.einsum("r,rs->s", self.successes[won], np.log(as_chance(of_wins)))
        return wins - np.einsum("r,rs->s", self.failures.repeat(sizes), hazards)

    def score_and_information(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the log likelihood, and the Fisher information."""
        design = np.eye(parameters.size)[self.tries.levels]
        design[:, : self.tries.features.shape[1]] = self.tries.features
        each = self.tries.hazards(parameters[None])
        gradients = np.add.reduceat(each * design, self.starts)  # of each trial's hazard
        hazards = np.add.reduceat(each[:, 0], self.starts)
        odds_against = np.exp(-hazards) / as_chance(hazards)
        score = np.einsum("r,rd->d", self.successes * odds_against - self.failures, gradients)
        weights = (self.successes + self.failures) * odds_against
        return score, np.einsum("rd,re->de", weights[:, None] * gradients, gradients)


class Gaussian(NamedTuple):
    mean: np.ndarray  # [D]
    covariance: np.ndarray  # [D, D]


Prior = list[tuple[float, Gaussian]]  # a mixture, with the weight of each component


class Posterior(NamedTuple):
    draws: np.ndarray  # [S, D]
    weights: np.ndarray  # [S] they sum to 1

    def moments(self) -> Gaussian:
        mean = np.average(self.draws, 0, self.weights)
        errors = self.draws - mean
        return Gaussian(mean, np.einsum("s,sd,se->de", self.weights, errors, errors))

    def expect(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The mean of a smooth function of the parameters, by the unscented transform."""
        mean, covariance = self.moments()
        steps = np.linalg.cholesky(mean.size * covariance + 1e-9 * np.eye(mean.size)).T
        points = np.concatenate([mean + steps, mean - steps])
        return functools.reduce(np.add, map(function, points)) / len(points)

    def draw(self, rng: Generator) -> np.ndarray:
        return rng.choice(self.draws, p=self.weights)

    def interval(self, values: np.ndarray) -> dict[str, float]:
        """The median and the band of a quantity that has one value for each draw."""
        found = np.quantile(values, [0.5, *BAND], weights=self.weights, method="inverted_cdf")
        return dict(zip(["estimate", "low", "high"], found.tolist(), strict=True))


def infer(prior: Prior, trials: Trials) -> Posterior:
    """Importance sampling, from a Student's t at the mode under each component of the prior.

    The draws are always the same, so a posterior depends on the trials alone.
    """
    rng, size = np.random.default_rng(0), prior[0][1].mean.size
    half = rng.standard_normal((_DRAWS // 2, size))
    half /= np.sqrt(rng.chisquare(_DEGREES_OF_FREEDOM, (_DRAWS // 2, 1)) / _DEGREES_OF_FREEDOM)
    noise = np.concatenate([half, -half])
    radii = np.sum(noise**2, axis=1) / _DEGREES_OF_FREEDOM
    log_proposal = -(_DEGREES_OF_FREEDOM + size) / 2 * np.log1p(radii)
    all_draws, log_weights = [], []
    for weight, gaussian in prior:
        mode, covariance = _laplace(gaussian, trials)
        draws = mode + noise @ np.linalg.cholesky(covariance).T
        volume = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(gaussian.covariance)[1]
        parts = np.split(draws, _DRAWS // _DRAWS_AT_ONCE)
        log_joint = np.concatenate([_log_joint(gaussian, trials, part) for part in parts])
        all_draws.append(draws)
        log_weights.append(np.log(weight) + volume / 2 + log_joint - log_proposal)
    weights = np.exp(np.concatenate(log_weights) - np.max(log_weights))
    return Posterior(np.concatenate(all_draws), weights / weights.sum())


def as_chance(hazards: np.ndarray) -> np.ndarray:
    return -np.expm1(-hazards)


def _laplace(prior: Gaussian, trials: Trials) -> Gaussian:
    """Finds the mode by Fisher scoring. A step is halved until it gains."""
    mode, precision = prior.mean, np.linalg.inv(prior.covariance)
    best = _log_joint(prior, trials, mode[None])
    for _ in range(_MOST_STEPS):
        score, information = trials.score_and_information(mode)
        covariance = np.linalg.inv(precision + information)
        step = covariance @ (score - precision @ (mode - prior.mean))
        if np.abs(step).max() < _TOLERANCE:
            break
        step /= max(np.abs(step).max(), 1)
        for _ in range(_MOST_HALVINGS):
            if (value := _log_joint(prior, trials, (mode + step)[None])) > best:
                mode, best = mode + step, value
                break
            step /= 2
        else:
            break
    return Gaussian(mode, covariance)


def _log_joint(prior: Gaussian, trials: Trials, draws: np.ndarray) -> np.ndarray:
    """It leaves out the prior's normalising constant."""
    errors = (draws - prior.mean).T
    distances = np.sum(errors * np.linalg.solve(prior.covariance, errors), axis=0)
    return trials.log_likelihood(draws) - distances / 2
