"""Our agent `model-search`: GoalZero's search over subgoals, in a learned model of chance."""
