"""Plans a campaign on your own network or map, day by day.

  goalzero-plan inspect FILE                           what is read from a file
  goalzero-plan start FILE --horizon=10 --budget=60    writes campaign.json, and prints day 1
  goalzero-plan next                                   today's picks, and why
  goalzero-plan observe --chosen=Ann,Bo --activated=Cy ends the day with what happened
  goalzero-plan amend --money=2500 --excluded=Di       changes the campaign from today on
  goalzero-plan undo                                   takes back the latest day or amendment
  goalzero-plan report --figure=plan.png               the forecast, and what more would buy

Lists are comma-separated, with "double quotes" around a label that holds a comma. Each also comes
as a file of one label a line, as in --activated_file=joined.txt.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

from envs.readers.cells import normalise
from envs.readers.options import ReadOptions
from envs.support.progress import note
from envs.support.validation import InputError, Json, unknown
from experiments.cli import plan_flags as groups
from experiments.cli.campaign_files import CampaignFile
from experiments.cli.command import as_main, figure_path
from experiments.cli.plan_flags import FLAGS, given
from goalzero import Campaign
from goalzero.campaign import exports
from goalzero.campaign import text as reports
from goalzero.campaign.cases import CASES, read_source


def _inspect(source: str) -> None:
    case, found = read_source(source, FLAGS.problem, ReadOptions.take(given(groups.READING)))
    facts = {"nodes": len(found.labels), "notes": found.notes, "problem": case.problem}
    print(json.dumps(facts | found.facts()) if FLAGS.json else "\n".join(found.notes))


def _start(source: str) -> None:
    file = CampaignFile(FLAGS.campaign)
    with file.locked():
        if (path := file.path).exists():
            raise InputError(f"{path} exists; go on with it, or name another with --campaign")
        options = given(groups.PROBLEM + groups.READING + groups.CASE + groups.AT_START)
        campaign = Campaign.start(source, variant=_variant(), **options)
        show = _today(campaign)
        campaign.save(path)
        file.forget_shown()
    note(f"Read {source}: {'; '.join(campaign.notes)}")
    note(f"Policy: {campaign.policy}; {campaign.reason}")
    note(f"Saved {path}")
    show()


def _next(name: str) -> None:
    file = CampaignFile(name)
    _today(Campaign.load(file.path, _variant()))()
    file.mark_shown()


def _observe(name: str) -> None:
    file = CampaignFile(name)
    with file.locked():
        campaign = Campaign.load(file.path, _variant())
        happened = given([*groups.OBSERVED, "profits"], campaign.day)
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
        campaign.suggest()  # it is saved, for `next` and the following `observe`
        campaign.save(file.path)
    _print_event(
        campaign, f"Day {campaign.day - 1} is recorded", "observation", campaign.history[-1]
    )


def _amend(name: str) -> None:
    file = CampaignFile(name)
    with file.locked():
        campaign = Campaign.load(file.path, _variant())
        policy = campaign.policy
        campaign.amend(**given(groups.READING + groups.CASE + groups.AMENDED))
        show = _today(campaign)
        campaign.save(file.path)
        file.mark_shown()
    note(reports.describe_amendment(campaign.amendments[-1]))
    if FLAGS.policy or campaign.policy != policy:
        note(f"Policy: {campaign.policy}; {campaign.reason}")
    show()


def _undo(name: str) -> None:
    file = CampaignFile(name)
    with file.locked():
        campaign = Campaign.load(file.path, _variant())
        history, amendments = campaign.history, campaign.amendments
        campaign.undo()
        campaign.suggest()
        campaign.save(file.path)
        file.mark_shown(after_undo=True)
    if len(campaign.amendments) < len(amendments):
        _print_event(campaign, "An amendment is taken back", "amendment", amendments[-1]["changes"])
    else:
        _print_event(campaign, f"Day {campaign.day} is taken back", "observation", history[-1])


def _report(name: str) -> None:
    figure = figure_path(FLAGS.figure) if FLAGS.figure else None
    campaign = Campaign.load(CampaignFile(name).path, _variant())
    if FLAGS.geojson or FLAGS.gpx:
        exports.check_on_the_globe(campaign.coordinates)
    report = campaign.report(FLAGS.simulations)
    if FLAGS.json or FLAGS.csv:
        print(json.dumps(report) if FLAGS.json else exports.report_as_csv(report))
    else:
        print(_routes(report["days"], campaign) or reports.as_text(report))
    if figure:
        from experiments.analysis.curves import figure_at  # matplotlib is slow to import

        with figure_at(figure, (8, 5.5)) as drawn:
            CASES[campaign.problem].draw_report(drawn.subplots(), report)


_PLANS = groups.FORMATS + groups.STORED
_COMMANDS: dict[str, tuple[Callable[[str], None], list[str]]] = {
    "inspect": (_inspect, groups.PROBLEM + groups.READING),
    "start": (_start, groups.PROBLEM + groups.READING + groups.CASE + groups.AT_START + _PLANS),
    "next": (_next, _PLANS),
    "observe": (_observe, [*groups.OBSERVED, "profits", "encoding", *groups.STORED]),
    "amend": (_amend, groups.READING + groups.CASE + groups.AMENDED + _PLANS),
    "undo": (_undo, groups.STORED),
    "report": (_report, groups.REPORTING + _PLANS),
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
    if len(formats := [flag for flag in groups.FORMATS if FLAGS[flag].value]) > 1:
        raise InputError(f"give --{formats[0]} or --{formats[1]}, not both")
    if len(paths) > 1:
        raise InputError(f"unexpected argument {paths[1]!r}; flags look like --name=value")
    if name in ("inspect", "start") and not paths:
        raise InputError(f"{name} needs a file, as in: goalzero-plan {name} edges.csv")
    command(paths[0] if paths else FLAGS.campaign)


def _variant() -> Any:
    if not FLAGS.variant:
        return None
    from envs.support.user_code import load_class
    from goalzero import GoalZero  # it imports JAX

    return load_class(FLAGS.variant, GoalZero)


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
        if (shown := reports.in_words(value)) or name == "chosen":
            print(f"  {name}: {shown or 'none'}")


def _today(campaign: Campaign) -> Callable[[], None]:
    """Plans now and prints later, so that a format which is refused changes nothing."""
    picks, why = campaign.suggest(), campaign.explain()
    day = _standing(campaign) | {"picks": picks} | why
    if FLAGS.json or FLAGS.csv:
        result = json.dumps(day) if FLAGS.json else exports.today_as_csv(day)
    else:
        # On a terminal the reasons show the picks. Elsewhere they go alone, one a line.
        routes = _routes([day] * (not campaign.finished), campaign)
        result = routes or ("" if sys.stdout.isatty() and sys.stderr.isatty() else "\n".join(picks))

    def show() -> None:
        if campaign.finished:
            note(f"The campaign is over, with a score of {campaign.score:,.6g}")
        else:
            note(f"Day {campaign.day} of {campaign.horizon}: {campaign.describe(picks)}")
        if reasons := reports.reasons_as_text(day):
            note(reasons)
        if result:
            print(result)

    return show


def _routes(days: list[Json], campaign: Campaign) -> str | None:
    if not (FLAGS.geojson or FLAGS.gpx):
        return None
    coordinates = exports.check_on_the_globe(campaign.coordinates)
    return (exports.as_gpx if FLAGS.gpx else exports.as_geojson)(days, coordinates)


main = as_main(_plan, FLAGS, __doc__)

if __name__ == "__main__":
    main()
