"""The rules by which evidence decides a claim."""

import dataclasses

from experiments.tables.formats import show_p
from experiments.tables.statistics import Difference, Summary, welch

HOLDS, FAILS, UNCLEAR, NOT_RUN = "holds", "does not hold", "cannot be told at our size", "not run"

_LEVEL = 0.05
_NEGLIGIBLE = 0.05  # of a score
_MOST_LISTED = 8


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The claim is that `first` is above `second`."""

    label: str
    first: Summary | None
    second: Summary | None

    @property
    def difference(self) -> Difference | None:
        return welch(self.first, self.second) if self.first and self.second else None

    def __str__(self) -> str:
        if not (found := self.difference):
            return f"{self.label}: {NOT_RUN}"
        return f"{self.label}: {found.mean:+z.2f} ({show_p(found.p)})"

    def in_words(self) -> str:
        if not (found := self.difference):
            return NOT_RUN
        if found.p >= _LEVEL:
            return f"**nothing measurable** ({found.mean:+z.2f}, {show_p(found.p)})"
        return (
            f"**{'adds' if found.mean > 0 else 'costs'} {abs(found.mean):.2f}** ({show_p(found.p)})"
        )


@dataclasses.dataclass(frozen=True)
class Finding:
    claim: str
    verdict: str
    evidence: str


def all_above(claim: str, comparisons: list[Comparison], remark: str = "") -> Finding:
    """It holds if every comparison is significant, and fails if one is significantly reversed."""
    found = [difference for c in comparisons if (difference := c.difference)]
    favouring = sum(d.mean > 0 and d.p < _LEVEL for d in found)
    reversed_ = [d for d in found if d.mean < 0 and d.p < _LEVEL]
    verdict = _verdict(found, reversed_, favouring == len(comparisons))
    if len(comparisons) <= _MOST_LISTED or not found:
        return Finding(claim, verdict, _sentences(_list(comparisons), remark))
    tally = (
        f"Of {len(comparisons)} comparisons, it significantly wins {favouring} and loses "
        f"{len(reversed_)}{_not_run(comparisons)}. "
        f"The worst is {min((c for c in comparisons if c.difference), key=_relative)}"
    )
    return Finding(claim, verdict, _sentences(tally, remark))


def all_alike(claim: str, comparisons: list[Comparison]) -> Finding:
    """It holds if every 95% interval is within 5% of the score, and fails on a real difference."""
    run = [(c, c.difference, c.second) for c in comparisons if c.difference and c.second]
    near = sum(max(map(abs, d.interval)) < _NEGLIGIBLE * abs(base.mean) for _, d, base in run)
    apart = [d for _, d, _ in run if d.p < _LEVEL]
    verdict = _verdict([d for _, d, _ in run], apart, near == len(comparisons))
    if len(comparisons) <= _MOST_LISTED or not run:
        return Finding(claim, verdict, _sentences(_list(comparisons)))
    largest = max((c for c, _, _ in run), key=lambda c: abs(_relative(c)))
    tally = (
        f"Of {len(comparisons)} other values, the score is surely within 5% of the usual one for "
        f"{near}, and significantly different for {len(apart)}{_not_run(comparisons)}. "
        f"The largest change is {largest}"
    )
    return Finding(claim, verdict, _sentences(tally))


def _list(comparisons: list[Comparison]) -> str:
    run = [str(comparison) for comparison in comparisons if comparison.difference]
    return "; ".join(run) + _not_run(comparisons) if run else ""


def _not_run(comparisons: list[Comparison]) -> str:
    missing = sum(not comparison.difference for comparison in comparisons)
    return f"; {missing} {NOT_RUN}" if missing else ""


def _verdict(found: list[Difference], against: list[Difference], proven: bool) -> str:
    if not found:
        return NOT_RUN
    # One counter-example decides, so it must survive the number of tries (Simes's test).
    ranked = enumerate(sorted(difference.p for difference in against), start=1)
    if any(p < _LEVEL * rank / len(found) for rank, p in ranked):
        return FAILS
    return HOLDS if proven else UNCLEAR


def _relative(comparison: Comparison) -> float:
    assert comparison.first
    assert comparison.second
    return (comparison.first.mean - comparison.second.mean) / (abs(comparison.second.mean) or 1)


def _sentences(*parts: str) -> str:
    return " ".join(f"{part.rstrip('.')}." for part in parts if part)
