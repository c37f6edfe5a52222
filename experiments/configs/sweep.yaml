# wandb sweep experiments/configs/sweep.yaml, then wandb agent SWEEP_ID on each machine.
program: goalzero-train
method: bayes
run_cap: 40
metric:
  name: validation/kept
  goal: maximize
command:
  - ${program}
  - --config=aim:tuned
  - --seeds=0,1
  - --workdir=runs/sweep/{hash}
  - --wandb=online
  - ${args}
parameters:
  config.low.optimiser.learning_rate:
    distribution: log_uniform_values
    min: 0.001
    max: 0.02
  config.schedule.rate:
    values: [0.25, 0.5, 1.0]
  config.low.torso.two_way:
    values: [true, false]
