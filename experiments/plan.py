"""Plans a campaign on your own network or map, day by day.

  goalzero-plan inspect FILE                           what is read from a file
  goalzero-plan start FILE --horizon=10 --budget=60    writes campaign.json, and prints day 1
  goalzero-plan next                                   today's picks
  goalzero-plan observe --chosen=Ann,Bo --activated=Cy ends the day with what happened
  goalzero-plan undo                                   takes back the latest day
  goalzero-plan report --figure=plan.png               the forecast, and what more would buy

Lists are comma-separated, with "double quotes" around a label that holds a comma. Each also comes
as a file of one label a line, as in --activated_file=joined.txt.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from absl import flags

from envs.problems import CASES, read_source
from envs.readers.labels import normalise
from envs.readers.options import ReadOptions
from envs.support.progress import note
from envs.support.user_code import load_class
from envs.support.validation import InputError, Json, unknown
from experiments.analysis import reports
from experiments.cli.campaign_files import CampaignFile, read_labels, split_labels
from experiments.cli.command import as_main, define_list, figure_path
from experiments.cli.reading import define_reading_flags
from goalzero import Campaign, GoalZero

FLAGS = flags.FlagValues()
_READING: list[str] = []
_CASE: list[str] = []
_OBSERVED: list[str] = []


def _define(group: list[str], define: Callable, name: str, text: str, **options: Any) -> None:
    define(name, None, text, flag_values=FLAGS, **options)
    group.append(name)


def _define_labels(group: list[str], name: str, text: str) -> None:
    _define(group, define_list, name, text)
    _define(group, flags.DEFINE_multi_string, f"{name}_file", f"like --{name}, from a file")


flags.DEFINE_string("campaign", "campaign.json", "the campaign's file", FLAGS)
flags.DEFINE_string("variant", None, "FILE.py:CLASS, if the policy was trained with one", FLAGS)
flags.DEFINE_bool("json", False, "print JSON", FLAGS)
_define(_READING, flags.DEFINE_string, "problem", "aim or sop; by default, what the file holds")
_READING += define_reading_flags(FLAGS)
_define(_CASE, flags.DEFINE_integer, "horizon", "days; 10 on a network, 1 on a map")
_define(_CASE, flags.DEFINE_integer, "budget", "picks in all; 10 on a network, any on a map")
_define(_CASE, flags.DEFINE_integer, "daily_cap", "the most picks in a day")
_define(_CASE, flags.DEFINE_string, "policy", "auto, a planner's name, or a workdir")
_define(_CASE, flags.DEFINE_integer, "seed", "the seed of the planner's randomness")
_define(_CASE, define_list, "values", "network: a file of label,value, or Ann=2,Bo=5")
_define_labels(_CASE, "reached", "network: reached long ago, and no longer spreading")
_define_labels(_CASE, "active", "network: just reached, so spreading on day 1")
_define_labels(_CASE, "excluded", "network: may not be picked")
_define(_CASE, flags.DEFINE_string, "depot", "map: the first place by default")
_define(_CASE, define_list, "profits", "map: a file of label,profit, or Graz=0.8,Linz=2")
_define(_CASE, flags.DEFINE_float, "limit", "map: a day's length; km for latitude and longitude")
_define(
    _CASE,
    flags.DEFINE_float,
    "penalty",
    "map: the cost of each unit past the limit, which is otherwise hard",
)
_define(_CASE, flags.DEFINE_float, "drift", "map: the most that a profit moves in a night")
_define(_CASE, flags.DEFINE_float, "crowding", "map: a day costs this times (places - 1) squared")
_define(_CASE, flags.DEFINE_bool, "home_each_night", "map: every day ends at the depot")
_define_labels(_OBSERVED, "chosen", "observe: what was really picked; by default, as suggested")
_define_labels(_OBSERVED, "activated", "observe: the others who joined today")
_define_labels(_OBSERVED, "declined", "observe: those who were asked and said no")
flags.DEFINE_bool("csv", False, "next, report: print CSV", FLAGS)
flags.DEFINE_string("figure", None, "report: also draw it, into this PNG file", FLAGS)
flags.DEFINE_integer(
    "simulations", None, "report: the number of runs to forecast from", 1, 10**5, FLAGS
)


def _inspect(source: str) -> None:
    options = ReadOptions.take(_given(_READING))
    case, found = read_source(source, FLAGS.problem, options)
    facts: dict[str, object] = {
        "nodes": len(found.labels),
        "notes": found.notes,
        "problem": case.problem,
    }
    facts |= found.facts()
    print(json.dumps(facts) if FLAGS.json else "\n".join(found.notes))


def _start(source: str) -> None:
    file = CampaignFile(FLAGS.campaign)
    with file.locked():
        if (path := file.path).exists():
            raise InputError(f"{path} exists; go on with it, or name another with --campaign")
        campaign = Campaign.start(source, variant=_variant(), **_given(_READING + _CASE))
        campaign.save(path)
        file.forget_shown()
    note(f"Read {source}: {'; '.join(campaign.notes)}")
    note(f"Policy: {campaign.policy}; {campaign.reason}")
    note(f"Saved {path}")
    _print_today(campaign)


def _next(name: str) -> None:
    file = CampaignFile(name)
    _print_today(Campaign.load(file.path, _variant()))
    file.mark_shown()


def _observe(name: str) -> None:
    file = CampaignFile(name)
    with file.locked():
        campaign = Campaign.load(file.path, _variant())
        happened = _given([*_OBSERVED, "profits"], campaign.day)
        if "chosen" not in happened:
            if not (campaign.finished or file.was_shown()):
                raise InputError(
                    f"an earlier day was changed, so day {campaign.day} has a new suggestion; "
                    "say what was done with --chosen, or see the suggestion with next"
                )
            others = {*happened.get("declined", ()), *happened.get("activated", ())}
            others = {normalise(label).strip() for label in others}
            happened["chosen"] = [pick for pick in campaign.suggest() if pick not in others]
        campaign.observe(**happened)
        campaign.save(file.path)
    _print_standing(campaign, f"Day {campaign.day - 1} is recorded", campaign.history[-1])


def _undo(name: str) -> None:
    file = CampaignFile(name)
    with file.locked():
        campaign = Campaign.load(file.path, _variant())
        history = campaign.history
        campaign.undo()
        campaign.save(file.path)
        file.mark_shown(after_undo=True)
    _print_standing(campaign, f"Day {campaign.day} is taken back", history[-1])


def _report(name: str) -> None:
    figure = figure_path(FLAGS.figure) if FLAGS.figure else None
    campaign = Campaign.load(CampaignFile(name).path, _variant())
    report = campaign.report(FLAGS.simulations)
    render = json.dumps if FLAGS.json else reports.as_csv if FLAGS.csv else reports.as_text
    print(render(report))
    if figure:
        from experiments.analysis.curves import figure_at  # matplotlib is slow to import

        with figure_at(figure, (8, 5.5)) as drawn:
            CASES[campaign.problem].draw_report(drawn.subplots(), report)


_STORED = ["campaign", "variant"]
_COMMANDS: dict[str, tuple[Callable[[str], None], list[str]]] = {
    "inspect": (_inspect, _READING),
    "start": (_start, [*_READING, *_CASE, "csv", *_STORED]),
    "next": (_next, ["csv", *_STORED]),
    "observe": (_observe, [*_OBSERVED, "profits", "encoding", *_STORED]),
    "undo": (_undo, _STORED),
    "report": (_report, ["csv", "figure", "simulations", *_STORED]),
}


def _plan(*words: str) -> None:
    name, *paths = words or [""]
    if name not in _COMMANDS:
        raise unknown("command", name, _COMMANDS)
    command, allowed = _COMMANDS[name]
    foreign = [flag for flag in FLAGS if FLAGS[flag].present and flag not in [*allowed, "json"]]
    for flag in foreign:
        raise InputError(f"--{flag} does not apply to {name}")
    if paths and FLAGS["campaign"].present and name != "start":
        raise InputError("name the campaign once: as an argument, or with --campaign")
    if FLAGS.json and FLAGS.csv:
        raise InputError("give --json or --csv, not both")
    if len(paths) > 1:
        raise InputError(f"unexpected argument {paths[1]!r}; flags look like --name=value")
    if name in ("inspect", "start") and not paths:
        raise InputError(f"{name} needs a file, as in: goalzero-plan {name} edges.csv")
    command(paths[0] if paths else FLAGS.campaign)


def _variant() -> type[GoalZero] | None:
    return load_class(FLAGS.variant, GoalZero) if FLAGS.variant else None


def _given(names: list[str], day: int | None = None) -> Json:
    given: Json = {}
    for name in names:
        if (value := FLAGS[name].value) is None:
            continue
        if name.endswith("_file"):
            paths = (Path(path).expanduser() for path in value)
            labels = [label for path in paths for label in read_labels(path, day, FLAGS.encoding)]
            name = name.removesuffix("_file")
            value = given.get(name, []) + labels
        elif f"{name}_file" in FLAGS:
            value = split_labels(value)
        given[name] = value
    return given


def _standing(campaign: Campaign) -> Json:
    names = ("day", "horizon", "finished", "budget_left", "score", "policy")
    return {name: getattr(campaign, name) for name in names}


def _print_standing(campaign: Campaign, event: str, day: Json) -> None:
    if FLAGS.json:
        print(json.dumps(_standing(campaign) | {"observation": day}))
        return
    print(f"{event}. The score is {campaign.score:,.6g}, with {campaign.budget_left} picks left.")
    for name, labels in day.items():
        shown = [f"{k}={v:g}" for k, v in labels.items()] if isinstance(labels, dict) else labels
        if shown or name == "chosen":
            print(f"  {name}: {', '.join(shown) or 'none'}")


def _print_today(campaign: Campaign) -> None:
    """The picks alone go to standard output, one a line."""
    picks = campaign.suggest()
    if campaign.finished:
        note(f"The campaign is over, with a score of {campaign.score:,.6g}")
    else:
        note(f"Day {campaign.day} of {campaign.horizon}: {campaign.describe(picks)}")
    if FLAGS.json:
        print(json.dumps(_standing(campaign) | {"picks": picks}))
    elif FLAGS.csv:
        print(reports.to_csv([["day", "node"], *([campaign.day, pick] for pick in picks)]))
    elif picks:
        print(*picks, sep="\n")


main = as_main(_plan, FLAGS, __doc__)

if __name__ == "__main__":
    main()
