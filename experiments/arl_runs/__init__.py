"""ARL on the runner: its settings, its job, and loading what it learned."""
