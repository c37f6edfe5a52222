"""Compares policies by their returns on the same worlds."""

import numpy as np
from tabulate import tabulate

from envs.support.estimates import Estimate, decimals
from envs.support.validation import Json


def compare(returns: dict[str, np.ndarray]) -> dict[str, Json]:
    """Each policy's mean, and its paired difference from the first.

    Args:
      returns: [seeds, worlds] for each policy. Seeds are averaged, and errors are over worlds.
    """
    first = next(iter(returns))
    results: dict[str, Json] = {}
    for name, samples in returns.items():
        by_world, by_seed = samples.mean(axis=0), samples.mean(axis=1)
        difference = Estimate.of(by_world - returns[first].mean(axis=0))
        results[name] = {
            **Estimate.of(by_world).as_dict(),
            "episodes": by_world.size,
            "per_seed": by_seed.tolist(),
            "seed_sem": Estimate.of(by_seed).sem,
            "difference": {"from": first, **difference.as_dict()},
        }
    return results


def as_table(results: dict[str, Json]) -> str:
    first = next(iter(results))
    rows = [["policy", "return ± s.e.m.", f"less {first}", "seeds (their s.e.m.)"]]
    for name, result in results.items():
        difference = Estimate(result["difference"]["mean"], result["difference"]["sem"])
        seed_sem, digits = result["seed_sem"], decimals(result["mean"])
        score = f"{Estimate(result['mean'], result['sem'])}"
        seeds = "" if seed_sem is None else f"{len(result['per_seed'])} ({seed_sem:.{digits}f})"
        rows.append([name, score, "" if name == first else f"{difference:+}", seeds])
    return as_columns(rows)


def as_columns(rows: list[list[str]]) -> str:
    """Aligns rows of text under the first. A column with nothing below its header is left out."""
    columns = {column[0]: column[1:] for column in zip(*rows, strict=True) if any(column[1:])}
    align = ["left"] + ["right"] * (len(columns) - 1)
    return tabulate(columns, "keys", "plain", colalign=align, disable_numparse=True)
