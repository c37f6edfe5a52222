"""Brings the contents of an older campaign file to the present format."""

import numpy as np

from envs.support.validation import Json


def migrate_campaign(content: Json) -> Json:
    """The arrays of `model` are already unpacked. An embedded agent has a version of its own."""
    content, model = dict(content), dict(content["model"])
    if content["format"] == 1:
        # Its only events were days, and a map without a budget stored one of all its places.
        content["events"] = [{"day": day} for day in content.pop("days")]
        all_places = model["budget"] == len(content["labels"]) - 1
        model["uncapped"] = content["problem"] == "sop" and all_places
    # Format 1 did not record this, so neither does such a file that was saved again as format 2.
    if content["problem"] == "aim" and "by_in_degree" not in model:
        in_degrees = np.bincount(model["heads"])[model["heads"]]
        model["by_in_degree"] = np.allclose(model["probabilities"] * in_degrees, 1)
    return content | {"format": 2, "model": model}
