"""GoalZero as its paper describes it. Start at `agent.py`, which follows Algorithm 1."""
