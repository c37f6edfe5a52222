"""GoalZero on the runner: its settings, its job, and scoring what it learned."""
