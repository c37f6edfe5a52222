"""Compares runs: a table of the settings that differ and the scores, and their curves together.

  goalzero-compare runs/a runs/b
  goalzero-compare runs/sweep/* --figure=sweep.png --json

It takes the workdirs of goalzero-train and of arl-train, finished or not. It shows test scores,
as the mean ± s.e.m. over seeds. No code that a run was trained with is needed.
"""

import json

from absl import flags

from envs import InputError
from envs.support.estimates import Estimate
from envs.support.progress import note
from envs.support.stored_run import StoredRun
from envs.support.user_code import Origin, has_changed, show_origin
from envs.support.validation import Json, flatten
from experiments.analysis.comparison import as_columns
from experiments.analysis.curves import draw_curves, figure_at
from experiments.cli.command import as_main, figure_path

FLAGS = flags.FlagValues()
flags.DEFINE_string("figure", "compare.png", "the PNG file for the curves; empty for none", FLAGS)
flags.DEFINE_bool("json", False, "print JSON instead of a table", FLAGS)

_UNITS = {"goalzero-train": "validation return", "arl-train": "validation success, %"}
_DECIDING = ("env", "problem", "task")  # Scores cannot be compared if these settings differ.


def _compare(*workdirs: str) -> None:
    if not workdirs:
        raise InputError("name some workdirs, as in: goalzero-compare runs/a runs/b")
    if len(set(workdirs)) < len(workdirs):
        raise InputError("a workdir is named twice")
    figure = figure_path(FLAGS.figure) if FLAGS.figure else None
    runs = {name: StoredRun(name) for name in workdirs}
    kind = runs[workdirs[0]].read_header()["kind"]
    settings = {name: _settings(run, kind) for name, run in runs.items()}
    _add_versions(settings, runs)
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    differing = [k for k in keys if len({repr(own.get(k)) for own in settings.values()}) > 1]
    rows = {
        name: _result(run) | {"settings": {key: settings[name].get(key) for key in differing}}
        for name, run in runs.items()
    }
    print(json.dumps(rows, indent=2) if FLAGS.json else _as_table(rows, differing))
    if any(key.startswith(_DECIDING) for key in differing):
        note("These runs were not scored in the same setting, so their scores are not comparable.")
    elif "rules" in differing:
        note("The rules differ between these runs, so their scores are not comparable.")
    if figure:
        with figure_at(figure, (8, 4.5)) as drawn:
            draw_curves(drawn.subplots(), runs, "", _UNITS.get(kind, "validation score"), {})
        note(f"Their curves: {figure}")


def _settings(run: StoredRun, kind: str) -> Json:
    header = run.read_header()
    code = {role: run.recorded_code(role) for role in ("problem", "env", "variant")}
    return {
        **{role: show_origin(origin) for role, origin in code.items() if origin},
        **dict(flatten(run.read_settings(kind))),
        **dict(flatten({"data": header["data"]})),
        "init_from": header.get("init_from"),
        "commit": header.get("commit"),
    }


def _add_versions(settings: dict[str, Json], runs: dict[str, StoredRun]) -> None:
    """Numbers the versions of the user's code, so that an edit shows as a setting that differs."""
    for role, key in (("problem", "rules"), ("env", "rules"), ("variant", "variant's code")):
        origins = {name: code for name, run in runs.items() if (code := run.recorded_code(role))}
        versions: list[Origin] = []
        for origin in origins.values():
            if all(has_changed(version, origin) for version in versions):
                versions.append(origin)
        if len(versions) > 1:
            for name, origin in origins.items():
                changed = [has_changed(version, origin) for version in versions]
                settings[name][key] = f"version {changed.index(False) + 1}"


def _result(run: StoredRun) -> Json:
    finished = run.summary_file.exists()
    score = run.read_summary().get("score", {}) if finished else {}
    return {
        "seeds": run.read_header()["seeds"],
        "epoch": max((record["epoch"] for record in run.read_records()), default=0),
        "finished": finished,
        **{name: score.get(name) for name in ("mean", "sem", "per_seed")},
    }


def _as_table(rows: dict[str, Json], differing: list[str]) -> str:
    """The table has a column for each run, since many settings may differ."""

    def column(name: str, row: Json) -> list[str]:
        missing = "no score" if row["finished"] else f"unfinished, at epoch {row['epoch']}"
        score = missing if row["mean"] is None else f"{Estimate(row['mean'], row['sem'])}"
        values = ("-" if value in (None, "") else str(value) for value in row["settings"].values())
        return [name, score, str(len(row["seeds"])), *values]

    labels = ["", "test score ± s.e.m.", "seeds", *differing]
    columns = [labels, *(column(name, row) for name, row in rows.items())]
    return as_columns([list(cells) for cells in zip(*columns, strict=True)])


main = as_main(_compare, FLAGS, __doc__)

if __name__ == "__main__":
    main()
