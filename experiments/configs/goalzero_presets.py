"""What GoalZero's presets share across problems."""

from experiments.configs.presets import Changes

# As in the authors' code.
PAPER: Changes = {"eval.every": 1, "eval.validation_episodes": 50}

# The algorithm of `paper`, at under a CPU minute a seed.
PAPER_SMALL: Changes = {
    "train_env.num_nodes": 100,
    "train_env.min_budget": 6,
    "train_env.pool": 512,
    "train.games": 16,
    "high.encoder.width": 16,
    "high.latent": 32,
    "high.hidden": 32,
    # With as many subgoals as simulations, PUCT visits each once and says nothing.
    "high.subgoals": 8,
    "high.reward_unit": 0.25,
    "search.simulations": 32,
    "high.subgoal_size": 8,
    "high.optimiser.learning_rate": 3e-3,
    "low.torso.width": 16,
    "low.hidden": 32,
    "low.batch": 32,
    "low.optimiser.learning_rate": 3e-3,
    "eval.validation_episodes": 16,
}

# docs/goalzero.md says what each departure from the paper is worth.
TUNED: Changes = {
    "train_env.pool": 512,
    "train.discount": 1.0,
    "train.replay_games": 256,
    "high.encoder.width": 8,
    "high.encoder.layers": 0,
    "high.latent": 16,
    "high.hidden": 64,
    "high.subgoals": 8,
    "high.subgoal_size": 8,
    "high.shaping": True,
    "high.unroll": 2,
    "high.td_steps": 3,
    "high.updates": 16,
    "high.batch": 32,
    "high.optimiser.learning_rate": 3e-3,
    "high.optimiser.final_rate": 0.05,
    "high.optimiser.weight_decay": 0.0,
    "geometry.pull_batch": 2,
    "search.kind": "gumbel",
    "search.simulations": 16,
    "search.uniform_mix": 0.05,
    "search.detours": 0.15,
    "budget.prior": "geometric",
    "budget.max_shift": 0.5,
    "budget.sample_in_evaluation": False,
    "low.torso.residual": True,
    "low.target": "credit",
    "low.final_epsilon": 0.0,
    "low.epsilon_decay": 0.97,
    "low.target_rate": 0.1,
    "low.optimiser.learning_rate": 5e-3,
    "low.optimiser.final_rate": 0.02,
    "low.optimiser.weight_decay": 0.0,
    "eval.every": 20,
}

# What GoalZero alone adds to `TUNED` on the paper's problems.
PACED: Changes = {
    "search.kind": "rehearsal",
    "pace.learned": True,
    "rehearsal.value_nats": 5.0,
    "rehearsal.target_nights": 1,
    "high.shaping": False,
    "high.reward_unit": 0.3,
    "budget.warmup_epochs": 16,
    "budget.target_rate": 0.2,
    "eval.every": 40,
}

SMOKE: Changes = {
    "env.num_nodes": 30,
    "env.horizon": 3,
    "env.budget": 6,
    "train.epochs": 4,
    "train.games": 2,
    "train.replay_games": 8,
    "high.encoder.width": 4,
    "high.encoder.layers": 0,
    "high.latent": 8,
    "high.hidden": 8,
    "high.subgoals": 4,
    "high.subgoal_size": 4,
    "high.unroll": 1,
    "high.updates": 2,
    "high.batch": 2,
    "search.simulations": 4,
    "budget.warmup_epochs": 1,
    "low.torso.width": 4,
    "low.torso.layers": 1,
    "low.hidden": 8,
    "low.updates": 2,
    "eval.every": 2,
    "eval.validation_episodes": 4,
    "eval.test_episodes": 8,
}
