"""Other people's problems, environments and variants, from files outside the checkout."""

import json
import re
import runpy
import shlex
import shutil

import jax
import numpy as np
import pytest

import arl
import envs
import goalzero
from envs.support.user_code import load_class
from experiments import compare, evaluate, train_arl, train_goalzero
from experiments.cli.goalzero_config import read_run_config
from experiments.trained import load_arl, load_goalzero
from tests.experiments.helpers import FIXTURES, ROOT, metrics, refusal, summary

WELLS, ROBUST = "docs/examples/wells.py:Wells", "docs/examples/variants.py:Robust"
ROOM = ("--config=arl:smoke", "--dataset=room.npz")
SMALL_TUNED = ("--config=smoke", "--config.agent=rollout-search")
COMMANDS = {
    "goalzero-train": train_goalzero.main,
    "goalzero-evaluate": evaluate.main,
    "goalzero-compare": compare.main,
    "arl-train": train_arl.main,
    "python": lambda arguments: runpy.run_path(arguments[0], run_name="__main__"),
}


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory, _always_crude):
    """The working directory, with the manual's examples."""
    folder = tmp_path_factory.mktemp("outside")
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    shutil.copy(ROOT / "envs/market.py", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        COMMANDS["python"](["docs/examples/room.py"])
        yield folder


@pytest.fixture(scope="module")
def manual(folder):
    """Runs the manual's commands, with the smallest presets."""
    text = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S))
    text = text.replace("--config=tuned", " ".join(SMALL_TUNED))
    text = re.sub(r"(--config=(arl:)?)(paper-small|cpu)", r"\1smoke", text)
    text = text.replace("arl:plan", "arl:plan-smoke")
    for command, *arguments in map(shlex.split, text.splitlines()):
        COMMANDS[command](arguments + ["--episodes=8"] * (command == "goalzero-evaluate"))


def after_the_manual(test):
    return pytest.mark.slow(pytest.mark.usefixtures("manual")(test))


def edited(folder, name, old, new, source="wells.py"):
    text = (folder / "docs/examples" / source).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
    return name


def evaluated(capsys, *arguments):
    capsys.readouterr()
    evaluate.main([*arguments, "--episodes=8", "--json"])
    return json.loads(capsys.readouterr().out)


@after_the_manual
def test_the_manuals_commands_leave_scores_and_pictures(folder):
    for picture in ("search.png", "compare.png", "runs/wells/curve.png", "runs/room/curve.png"):
        assert (folder / picture).read_bytes().startswith(b"\x89PNG")
    assert summary(folder / "runs/wells")["score"]["mean"] > 0
    assert (folder / "runs/lamps/plans.png").exists()
    assert all("validation/score" in record for record in metrics(folder / "runs/room"))


@after_the_manual
def test_a_run_logs_why_it_may_fail_and_records_its_commit(folder):
    last = metrics(folder / "runs/wells")[-1]
    for name in ("gradient/high", "gradient/low", "error/value", "policy/entropy"):
        assert last[name] > 0
    assert sum(last[f"budget/day_0{day}"] for day in (1, 2, 3)) == last["train/picks"]
    assert sum(last[f"subgoal/use_0{index}"] for index in range(4)) == pytest.approx(1)
    assert metrics(folder / "runs/room")[-1]["gradient/low_actor"] > 0
    header = json.loads((folder / "runs/wells/config.json").read_text())
    assert header["commit"] == summary(folder / "runs/wells")["commit"]
    assert re.match(r"[0-9a-f]{12}|version ", header["commit"])


@after_the_manual
def test_an_added_loss_is_logged(folder):
    assert metrics(folder / "runs/spread")[-1]["loss/overlap"] > 0


def test_a_variant_of_another_agent_is_refused_with_the_class_to_subclass(capsys):
    run = (f"--problem={WELLS}", "--variant=docs/examples/variants.py:SpreadSubgoals")
    line = refusal(train_goalzero.main, capsys, *run, "--workdir=runs/none")
    assert "let it subclass goalzero.RolloutSearch" in line


@after_the_manual
def test_evaluation_plays_a_variant_in_the_setting_that_it_was_trained_in(folder, capsys):
    results = evaluated(
        capsys, f"--problem={WELLS}", f"--variant={ROBUST}", "--policies=runs/robust"
    )
    assert (
        results["runs/robust"]["per_seed"] == summary(folder / "runs/robust")["score"]["per_seed"]
    )


@after_the_manual
def test_init_from_starts_with_the_other_runs_weights(folder):
    kept = metrics(folder / "runs/wells")[-1]["validation/kept"]
    source, started = (metrics(folder / "runs" / name)[0] for name in ("wells", "robust"))
    assert started["validation/score"] == pytest.approx(kept)
    assert source["validation/score"] != pytest.approx(kept)


def test_a_node_can_be_picked_again_by_the_greedy_rule_and_by_a_plan(folder, capsys):
    env = load_class(WELLS, envs.Env)(horizon=1, budget=5, wells=2)
    envs.check_problem(env)
    full = jax.numpy.array([0.9, 0.1])
    picks = goalzero.make_planners(env)["greedy"](jax.random.key(0), full, env.reset(full))
    assert picks.tolist() == [0, 0, 0, 0, 1]
    (folder / "plan.csv").write_text("day,node\n" + "1,0\n" * 8)
    setting = (f"--problem={WELLS}", "--horizon=1", "--config.env.wells=1")
    results = evaluated(capsys, *setting, "--policies=random,plan.csv")
    assert results["plan.csv"]["mean"] == pytest.approx(results["random"]["mean"])


@pytest.mark.parametrize("agent", ["ws-option", "flat-dqn", "flat-muzero", "director", "ga"])
def test_every_baseline_takes_an_epoch_of_it(agent):
    config = read_run_config(WELLS, "smoke", {"agent": agent, "env.horizon": "3"})
    learner, source = goalzero.make_agent(config.env, config), config.env.instances()
    epoch = jax.eval_shape(
        lambda key: learner.step(learner.init(key, source), source), jax.random.key(0)
    )
    assert "budget/day_03" in epoch[1]


@pytest.mark.parametrize("preset", ["tuned", "paper", "paper-small+D", ""])
def test_every_preset_leaves_the_problem_as_it_is(preset):
    config = read_run_config(WELLS, preset, {"env.rain": "1"})
    assert config.training_env(1000) == load_class(WELLS, envs.Env)(rain=1.0)


def test_a_subclass_of_ours_gets_our_presets_and_keeps_its_own_defaults(folder):
    (folder / "my_aim.py").write_text(
        "import envs\n@envs.settings\nclass Mine(envs.AimConfig):\n"
        "    budget: int = 9\n    costs: tuple[float, ...] = (1,)\n"
    )
    config = read_run_config("my_aim:Mine", "tuned", {"env.costs": "2, 3.5"})
    assert (config.env.budget, config.env.costs) == (9, (2, 3.5))
    assert config.low == read_run_config(None, "aim:tuned", {}).low


@after_the_manual
def test_the_search_that_is_returned_is_the_one_that_is_played():
    variant = load_class("docs/examples/variants.py:SpreadSubgoals", goalzero.GoalZero)
    config, (weights,) = load_goalzero("runs/spread", load_class(WELLS, envs.Env), variant)
    env, key = config.env, jax.random.key(3)
    instance = env.instances().draw(key)

    @jax.jit
    def both(*situation):
        search = goalzero.explain_decision(env, config, weights, *situation)
        return search, goalzero.make_policy(env, config, weights)(*situation)

    search, picks = both(key, instance, env.reset(instance))
    assert search.visits.sum() == config.search.simulations
    assert search.visits[search.chosen] == search.visits.max()
    assert search.budgets[search.chosen] == (picks != envs.NO_PICK).sum()
    assert search.budgets[0] < search.budgets[-1]


@pytest.mark.slow
def test_a_changed_loss_is_trained_with_and_a_changed_network_is_played(folder):
    (folder / "odd.py").write_text(
        "import goalzero\n"
        "class LastWell(goalzero.PickValues):\n"
        "    def __call__(self, graph, *rest):\n"
        "        values = super().__call__(graph, *rest)\n"
        "        return values if len(rest) > 2 else values.at[-1].add(1e3)\n"
        "class Odd(goalzero.EvenLearned):\n"
        "    losses = goalzero.Losses(pick=lambda values, *_: 7 + 0 * values.sum())\n"
        "    def low_network(self): return LastWell(self.config.low)\n"
    )
    run = ("--config=smoke", "--config.agent=even-learned", "--workdir=runs/odd")
    train_goalzero.main([f"--problem={WELLS}", "--variant=odd.py:Odd", *run])
    assert metrics(folder / "runs/odd")[-1]["loss/pick"] == 7
    classes = load_class(WELLS, envs.Env), load_class("odd.py:Odd", goalzero.Agent)
    config, (weights,) = load_goalzero("runs/odd", *classes)
    instance = jax.numpy.ones(3)
    policy = goalzero.make_policy(config.env, config, weights)
    assert policy(jax.random.key(0), instance, config.env.reset(instance))[:2].tolist() == [2, 2]


@after_the_manual
def test_a_loaded_offline_policy_plays_its_variant():
    cloning = load_class("docs/examples/variants.py:Cloning", arl.Model)
    policy = load_arl("runs/cloning", variant=cloning)
    assert policy.weights.params["low_actor"]["Dense_0"]["kernel"].shape[1] == 32

    class Still(cloning):
        def act(self, params, state, goal):
            return 0 * super().act(params, state, goal)

    assert policy.act([0, 0], [1, 1]).any()
    assert not arl.Policy(policy.config, policy.weights, 2, Still).act([0, 0], [1, 1]).any()
    with pytest.raises(envs.InputError, match=r"trained with the variant variants\.py:Cloning"):
        load_arl("runs/cloning")


def test_an_environment_is_scored_by_its_own_successes(folder):
    from envs.ogbench.evaluation import Evaluator
    from envs.ogbench.users_env import UsersEnv

    room = UsersEnv("docs/examples/room.py")
    room.check(2, 2)

    def successes(direction):
        def policy(goals):
            return lambda now: direction * np.clip(10 * (goals - now), -1, 1)

        return [rollout.success for rollout in Evaluator(room).test(policy, 2)]

    assert successes(1) == [True] * 10
    assert successes(-1) == [False] * 10


@after_the_manual
def test_compare_shows_what_differs_without_the_runs_code(folder, capsys):
    unfinished = shutil.copytree(FIXTURES / "goalzero-1", folder / "_$old")
    compare.main(["runs/wells", "runs/robust", "--json", "--figure="])
    rows = json.loads(capsys.readouterr().out)
    assert rows["runs/robust"]["settings"] == {
        "init_from": "runs/wells",
        "variant": "variants.py:Robust",
    }
    assert rows["runs/wells"]["mean"] == summary(folder / "runs/wells")["score"]["mean"]
    compare.main(["runs/wells", unfinished.name])
    output = capsys.readouterr()
    assert "unfinished, at epoch 2" in output.out
    assert "not comparable" in output.err
    assert "holds a run of arl-train" in refusal(compare.main, capsys, "runs/wells", "runs/room")


def test_a_workdir_of_format_2_opens_with_its_code():
    variant = f"{FIXTURES / 'goalzero-2/variants.py'}:Robust"
    classes = load_class(WELLS, envs.Env), load_class(variant, goalzero.GoalZero)
    config, per_seed = load_goalzero(FIXTURES / "goalzero-2", *classes)
    assert (config.env.wells, config.train.epochs, len(per_seed)) == (5, 2, 2)
    assert per_seed[0].variant is classes[1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Wells(", "class Well(", "has no class 'Wells'; it has Well"),
        ("Wells(envs.Env)", "Wells", "is not a subclass of envs.Env"),
        ("def observe", "def look", "must define observe"),
        ("def instances", "def source", "needs an instances() method"),
        ("@envs.settings\n", "", "needs the decorator @envs.settings"),
        ("wells: int = 3", "wells: int", "wells has no default"),
        ("wells: int = 3", "wells: int = ", "line 25: SyntaxError"),
        ("import envs", "import envs, absent", "line 11, in <module>: ModuleNotFoundError"),
        ("state.water[node] / 2", "1 / 0", "line 41, in apply_pick: ZeroDivisionError"),
        ("state.water[node] / 2", "1 if node else 0", "line 41, in apply_pick: this cannot be jit"),
        ("size, bool)", "size)", "available() holds float32, and must hold bool"),
        ("), state.pumped\n", "), water\n", "apply_night() has shape [3], and must have []"),
        ("axis=-1", "axis=0", "nodes of observe() has shape [2, 3], and must have [3, F]"),
        ("pumped=0.0", "pumped=0", "but reset() made it int32"),
    ],
)
def test_a_faulty_problem_is_one_line_and_writes_nothing(folder, capsys, old, new, message):
    problem = f"--problem={edited(folder, 'faulty.py', old, new)}:Wells"
    assert message in refusal(train_goalzero.main, capsys, problem, "--workdir=runs/none")
    assert not (folder / "runs/none").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    rain: f", "    picks_each_node_once = True\n    rain: f", "a picked node stays"),
        ("), state.pumped\n", "), jnp.log(state.pumped - 9)\n", "reward that is NaN"),
    ],
)
def test_the_contract_notices_a_broken_promise(folder, old, new, message):
    with pytest.raises(envs.InputError, match=message):
        envs.check_problem(load_class(f"{edited(folder, 'faulty.py', old, new)}:Wells", envs.Env)())


@after_the_manual
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--problem=absent.py:Wells", "the file absent.py does not exist"),
        ("--problem=absent.wells:Wells", "there is no module 'absent.wells'"),
        ("--problem=market.py", "names no class"),
        (
            "--policies=runs/wells",
            "trained with the problem wells.py:Wells, and a workdir holds no",
        ),
        ("--policies=runs/wells --problem=aim", "trained with the problem wells.py:Wells"),
        (
            "--policies=runs/wells --problem=market.py:Market",
            "wells.py:Wells, not market.py:Market",
        ),
        (f"--policies=runs/robust --problem={WELLS}", "name it with --variant"),
        (f"--policies=runs/wells --problem={WELLS} --variant={ROBUST}", "no workdir among"),
        (f"--policies={FIXTURES / 'goalzero-1'} --problem={WELLS}", "trained on aim, not on wells"),
        (f"--problem={WELLS} --figure=a.png", "must hold a trained agent"),
    ],
)
def test_the_wrong_code_for_a_workdir_is_one_line(capsys, arguments, message):
    assert message in refusal(evaluate.main, capsys, *arguments.split())


@after_the_manual
def test_a_file_may_be_renamed_unless_it_is_edited_too(folder, capsys):
    def run(problem):
        return [
            f"--problem={problem}:Wells",
            *SMALL_TUNED,
            "--config.env.horizon=3",
            "--workdir=runs/wells",
        ]

    train_goalzero.main(run(edited(folder, "renamed.py", "rain", "rain")))
    assert "warning" not in capsys.readouterr().err
    other = run(edited(folder, "other.py", "/ 2", "/ 3"))
    assert "not other.py:Wells" in refusal(train_goalzero.main, capsys, *other)


@after_the_manual
def test_weights_of_other_shapes_cannot_be_started_from(folder, capsys):
    run = (f"--problem={WELLS}", *SMALL_TUNED, "--init_from=runs/wells", "--workdir=runs/none")
    line = refusal(train_goalzero.main, capsys, *run, "--config.low.hidden=5")
    assert re.search(r"runs/wells do not fit this run: weights.low.* is \(.*8.*must be \(.*5", line)
    assert not (folder / "runs/none").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def make_env", "def make", "has no function make_env()"),
        ('{"goal": self.goal}', "{}", "reset() must give info['goal']"),
        ('{"success": success}', "{}", "step() must give info['success']"),
        ("(2, 2))", "(2, 3))", "its observation has shape (3,), and the dataset's"),
        ("sum(axis=-1)", "sum()", "one boolean for each of 7 rows"),
        ("((observation - goal) ** 2)", "np.square(observation - goal)", "cannot be jitted"),
        ("0.1 * action", "action.speed", "line 19, in step: AttributeError"),
    ],
)
def test_a_faulty_environment_is_one_line_and_writes_nothing(folder, capsys, old, new, message):
    env = f"--env={edited(folder, 'faulty.py', old, new, 'room.py')}"
    assert message in refusal(train_arl.main, capsys, *ROOM, env, "--workdir=runs/none")
    assert not (folder / "runs/none").exists()
