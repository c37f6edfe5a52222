"""Simulates many cascades at once. Each is one bit of a word, so one operation advances 64."""

import numpy as np
from numpy.random import Generator

from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState

WORD = 64

_ALL_BITS = ~np.uint64(0)
_DIGITS = 12  # binary digits of a probability


class ParallelCascades:
    """An arc's coins are thrown when it is first tried, and later calls meet the same coins."""

    def __init__(self, case: InfluenceRules, words: int, rng: Generator) -> None:
        self._case, self._words, self._rng = case, words, rng
        self._by_head = np.argsort(case.heads, kind="stable")
        self._tails, self._heads = case.tails[self._by_head], case.heads[self._by_head]
        self._coins = np.empty((case.tails.size, words), np.uint64)
        self._thrown = np.zeros(case.tails.size, bool)

    def mean_reach(self, state: InfluenceState, picks: list[int]) -> float:
        """The mean value that is reached by the deadline, if only these people are invited."""
        case = self._case
        inactive = np.repeat(state.inactive[:, None] * _ALL_BITS, self._words, axis=1)
        active = np.repeat(state.active[:, None] * _ALL_BITS, self._words, axis=1)
        active[picks] = throw_coins(case.attendance_rates[picks], self._words, self._rng)
        inactive[picks] &= ~active[picks]
        spreading = state.active | case.mask(picks)
        for _ in range(case.days_left(state)):
            arcs = np.flatnonzero(spreading[self._tails])
            if not arcs.size:
                break
            firsts = np.flatnonzero(np.diff(self._heads[arcs], prepend=-1))
            heads, tries = self._heads[arcs[firsts]], active.take(self._tails[arcs], axis=0)
            hit = np.bitwise_or.reduceat(tries & self._coins_of(arcs), firsts) & inactive[heads]
            active[heads] = hit  # the other rows are stale, but they are not spreading
            inactive[heads] ^= hit
            spreading = case.mask(heads[hit.any(axis=1)])
        missed = np.bitwise_count(inactive).sum(axis=1) / (WORD * self._words)
        # As a dot product, this would leave BLAS's threads spinning on every other core.
        return float(np.sum(case.values * (state.inactive - missed)))

    def _coins_of(self, arcs: np.ndarray) -> np.ndarray:
        new = arcs[~self._thrown[arcs]]
        chances = self._case.probabilities[self._by_head[new]]
        self._coins[new], self._thrown[new] = throw_coins(chances, self._words, self._rng), True
        return self._coins.take(arcs, axis=0)


def throw_coins(chances: np.ndarray, words: int, rng: Generator) -> np.ndarray:
    """[N, words] Each bit is set with its row's chance.

    From the last binary digit to the first, a 0 halves the chance so far, and a 1 also adds a half.
    The chance is rounded at random to those digits, which keeps its mean.
    """
    rounded = (chances * 2.0**_DIGITS + rng.random(chances.size)).astype(np.uint64)
    coins = np.zeros((words, chances.size), np.uint64)
    for digit in range(_DIGITS):
        flip = (rounded >> digit & 1) * _ALL_BITS
        coins ^= flip
        coins &= rng.bit_generator.random_raw(coins.shape)
        coins ^= flip
    return (coins | (rounded >> _DIGITS) * _ALL_BITS).T
