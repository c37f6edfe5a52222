"""The methods that the paper compares GoalZero with. docs/baselines.md describes each."""
