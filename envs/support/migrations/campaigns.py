"""A campaign of format 1 or 2."""

import numpy as np

from envs.support.validation import Json


def migrate_campaign(content: Json) -> Json:
    """Each `model` is already unpacked. An embedded agent has a version of its own."""
    if content["format"] == 3:
        return content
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
    events = [dict(event) for event in content["events"]]
    # Today's suggestion was kept apart from the plans.
    if "suggestion" in content:
        (events[-1] if events else content)["plan"] = [content.pop("suggestion")]
    for event in events:
        if "amendment" in event:
            event["amendment"] = event["amendment"] | {"changed": []}
            event["model"] = _with_one_window(event["model"])
    if model.get("shift", (0, 0))[1] > 24 * 60:  # only a benchmark's day was so long
        model["daily_hours"] = False
    return content | {"format": 3, "model": _with_one_window(model), "events": events}


def _with_one_window(model: Json) -> Json:
    """Until format 3, a place had one opening time and one closing time."""
    return model | {name: model[name][:, None] for name in ("open", "close") if name in model}
