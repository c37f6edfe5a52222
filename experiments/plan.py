"""Plans a campaign on your own network or map, day by day.

  goalzero-plan inspect FILE                           what is read from a file
  goalzero-plan start FILE --horizon=10 --budget=60    writes campaign.json, and prints day 1
  goalzero-plan next                                   today's picks, and why
  goalzero-plan observe --chosen=Ann,Bo --activated=Cy ends the day with what happened
  goalzero-plan amend --money=2500 --excluded=Di       changes the campaign from today on
  goalzero-plan undo                                   takes back the latest day or amendment
  goalzero-plan report --figure=plan.png               the forecast, and what has been learned

Lists are comma-separated, with "double quotes" around a label that holds a comma. Each also comes
as a file of one label a line, as in --activated_file=joined.txt.
"""

import contextlib
import gc
import json
import sys
from collections.abc import Callable
from typing import Any

from envs.readers.cells import quoted
from envs.readers.options import ReadOptions
from envs.support.progress import note
from envs.support.validation import InputError, Json, unknown
from experiments.cli import plan_flags as groups
from experiments.cli.campaign_files import CampaignFile
from experiments.cli.command import as_main, figure_path
from experiments.cli.plan_flags import FLAGS, given
from goalzero import Campaign
from goalzero.campaign import exports, text
from goalzero.campaign.cases import read_source
from goalzero.campaign.labels import spelled


def _inspect(source: str) -> None:
    case, found = read_source(source, FLAGS.problem, ReadOptions.take(given(groups.READING)))
    facts = {"nodes": len(found.labels), "notes": found.notes, "problem": case.problem}
    print(json.dumps(facts | found.facts()) if FLAGS.json else "\n".join(found.notes))


def _start(file: CampaignFile, source: str) -> None:
    if file.path.exists():
        raise InputError(f"{file.path} exists; go on with it, or name another with --campaign")
    campaign = Campaign.start(source, variant=_variant(), **given(groups.START))
    today = _today(campaign)
    file.save(campaign)
    file.forget_shown()
    note(f"Read {source}: {'; '.join(campaign.notes)}")
    note(f"Policy: {campaign.policy}; {campaign.reason}")
    note(f"Saved {file.path}")
    _show(*today)


def _next(file: CampaignFile, campaign: Campaign) -> None:
    _show(*_today(campaign))
    file.mark_shown()


def _observe(file: CampaignFile, campaign: Campaign) -> None:
    happened, day = given(groups.OBSERVE, campaign.day), campaign.day
    if "chosen" not in happened:
        if not (campaign.finished or file.was_shown()):
            raise InputError(
                f"an earlier day was changed, so day {day} has a new suggestion; "
                "say what was done with --chosen, or see the suggestion with next"
            )
        picks = campaign.suggest()
        declined, joined = (
            {spelled(label, picks) for label in happened.get(name, ())}
            for name in ("declined", "activated")
        )
        happened["chosen"] = [pick for pick in picks if pick not in declined]
        for pick in sorted(joined.intersection(happened["chosen"])):
            raise InputError(
                f"{quoted(pick)} was suggested, so may have been invited or have joined unasked; "
                "say who was invited and came with --chosen, which may be empty"
            )
    campaign.observe(**happened)
    file.save(campaign)
    _print_event(campaign, f"Day {day} is recorded", "observation", campaign.history[-1])


def _amend(file: CampaignFile, campaign: Campaign) -> None:
    policy = campaign.policy
    campaign.amend(**given(groups.AMEND))
    today = _today(campaign)
    file.save(campaign)
    file.mark_shown()
    note(text.describe_amendment(campaign.amendments[-1]))
    if FLAGS.policy or campaign.policy != policy:
        note(f"Policy: {campaign.policy}; {campaign.reason}")
    _show(*today)


def _undo(file: CampaignFile, campaign: Campaign) -> None:
    history, amendments = campaign.history, campaign.amendments
    campaign.undo()
    file.save(campaign)
    file.mark_shown(after_undo=True)
    if len(campaign.amendments) < len(amendments):
        _print_event(campaign, "An amendment is taken back", "amendment", amendments[-1]["changes"])
    else:
        _print_event(campaign, f"Day {campaign.day} is taken back", "observation", history[-1])


def _report(file: CampaignFile, campaign: Campaign) -> None:
    figure = figure_path(FLAGS.figure) if FLAGS.figure else None
    _routes([], campaign)  # a format that cannot be written is refused before the simulations
    report = campaign.report(FLAGS.simulations)
    if FLAGS.json or FLAGS.csv:
        print(json.dumps(report) if FLAGS.json else exports.report_as_csv(report))
        for line in text.misfit_as_lines(report):
            note(line)
    else:
        print(_routes(report["days"], campaign) or text.as_text(report))
    if figure:
        from experiments.analysis.curves import figure_at  # matplotlib is slow to import
        from goalzero.campaign.figures import draw_report

        with figure_at(figure, (8, 5.5)) as drawn:
            draw_report(drawn, report)


_PLANS = groups.FORMATS + groups.STORED
_COMMANDS: dict[str, tuple[Callable[..., None], list[str]]] = {
    "inspect": (_inspect, groups.INSPECT),
    "start": (_start, groups.START + _PLANS),
    "next": (_next, _PLANS),
    "observe": (_observe, [*groups.OBSERVE, "encoding", *groups.STORED]),
    "amend": (_amend, groups.AMEND + _PLANS),
    "undo": (_undo, groups.STORED),
    "report": (_report, groups.REPORT + _PLANS),
}


def _plan(*words: str) -> None:
    name, *paths = words or [""]
    if name not in _COMMANDS:
        raise unknown("command", name, _COMMANDS)
    command, allowed = _COMMANDS[name]
    for flag in FLAGS:
        if FLAGS[flag].present and flag not in [*allowed, "json"]:
            raise InputError(f"--{flag} does not apply to {name}")
    if paths and FLAGS["campaign"].present and name != "start":
        raise InputError("name the campaign once: as an argument, or with --campaign")
    if len(formats := [flag for flag in groups.FORMATS if FLAGS[flag].value]) > 1:
        raise InputError(f"give --{formats[0]} or --{formats[1]}, not both")
    if len(paths) > 1:
        raise InputError(f"unexpected argument {paths[1]!r}; flags look like --name=value")
    if name in ("inspect", "start") and not paths:
        raise InputError(f"{name} needs a file, as in: goalzero-plan {name} edges.csv")
    if name == "inspect":
        command(paths[0])
        return
    file = CampaignFile(paths[0] if paths and name != "start" else FLAGS.campaign)
    with contextlib.nullcontext() if name in ("next", "report") else file.locked():
        command(file, paths[0] if name == "start" else Campaign.load(file.path, _variant()))


def _variant() -> Any:
    if not FLAGS.variant:
        return None
    from envs.support.user_code import load_class
    from goalzero import Agent  # it imports JAX

    return load_class(FLAGS.variant, Agent)


def _standing(campaign: Campaign) -> Json:
    names = ["day", "horizon", "finished", "budget_left", "score", "policy"]
    names += [name for name in ("money_spent", "money_left") if getattr(campaign, name) is not None]
    return {name: getattr(campaign, name) for name in names}


def _print_event(campaign: Campaign, event: str, kind: str, facts: Json) -> None:
    if FLAGS.json:
        print(json.dumps(_standing(campaign) | {kind: facts}))
        return
    money = campaign.money_left
    left = f"{campaign.budget_left} picks" if money is None else f"{money:,.12g} of the money"
    print(f"{event}. The score is {campaign.score:,.6g}, with {left} left.")
    for name, value in facts.items():
        if (shown := text.in_words(value)) or name == "chosen":
            print(f"  {name}: {shown or 'none'}")


def _today(campaign: Campaign) -> tuple[str, str]:
    """The reasons and the plan. They are made before a save, in case the format is refused."""
    day = _standing(campaign) | {"picks": campaign.suggest()} | campaign.explain()
    if campaign.finished:
        heading = f"The campaign is over, with a score of {campaign.score:,.6g}"
    else:
        heading = f"Day {campaign.day} of {campaign.horizon}: {campaign.describe()}"
    reasons = "\n".join([heading, *text.reasons_as_lines(day)])
    if FLAGS.json or FLAGS.csv:
        return reasons, json.dumps(day) if FLAGS.json else exports.today_as_csv(day)
    # On a terminal the reasons show the picks. Elsewhere the picks go alone, one a line.
    picks = "" if sys.stdout.isatty() and sys.stderr.isatty() else "\n".join(day["picks"])
    return reasons, _routes([day] if "stops" in day else [], campaign) or picks


def _show(reasons: str, result: str) -> None:
    note(reasons)
    if result:
        print(result)


def _routes(days: list[Json], campaign: Campaign) -> str | None:
    if not (FLAGS.geojson or FLAGS.gpx):
        return None
    if (coordinates := campaign.coordinates) is None:
        raise InputError("GeoJSON and GPX need a map with latitude and longitude; --csv does not")
    return (exports.as_gpx if FLAGS.gpx else exports.as_geojson)(days, coordinates)


# These commands are short, and the collector would spend 15% of them on what was just imported.
gc.freeze()
main = as_main(_plan, FLAGS, __doc__)

if __name__ == "__main__":
    main()
