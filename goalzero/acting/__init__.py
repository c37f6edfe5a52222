"""How the agent plays a day (Section 4): it searches, chooses a budget, and picks."""
