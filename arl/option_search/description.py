"""What was found in the data, in words."""

import textwrap
from collections.abc import Iterable

import jax
import numpy as np

from arl.option_search.discovery import OptionDataset

_WIDTH = 100
_NEGLIGIBLE = 1e-4  # Noise below this part of an entry's unit is rounding.


def describe(data: OptionDataset) -> str:
    """Lists the objects, the kinds of option, the body and the noise. Entries count from 0."""
    found, counts = jax.device_get(data.structure), np.bincount(data.kinds)
    objects = [f"{j} is {found.goal_entries[own].tolist()}" for j, own in enumerate(found.objects)]
    kinds = [
        f"{np.flatnonzero(found.objects @ own).tolist()} {count:,} times in {length:.0f} steps"
        for own, count, length in zip(found.kinds, counts, found.lengths, strict=True)
    ]
    angles = np.unique(found.angles[(found.angles >= 0).all(axis=(1, 2))], axis=0).tolist()
    is_noisy = found.noise > _NEGLIGIBLE * found.unit
    noise = [f"{entry}={found.noise[entry]:.2g}" for entry in np.flatnonzero(is_noisy)]
    lines = [
        f"The data holds {len(data.kinds):,} options of {len(kinds)} kinds, "
        f"which move {len(objects)} objects.",
        _listed("Objects, with their entries", objects),
        _listed("Kinds, by the objects that change", kinds),
        _listed("The body's entries", [str(found.body_entries.tolist())]),
        _listed("Angles that turn together", [f"{own} with {other}" for own, other in angles]),
        _listed("Noise by entry, where there is any", noise),
    ]
    return "\n".join(lines)


def _listed(title: str, items: Iterable[str]) -> str:
    text = f"{title}: {'; '.join(items) or 'none'}"
    return textwrap.fill(text, _WIDTH, initial_indent="  ", subsequent_indent="    ")
