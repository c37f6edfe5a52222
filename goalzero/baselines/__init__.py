"""The agents that the paper compares GoalZero with, and our control `even-learned`."""
