"""ARL on the runner: its settings, its data and its job."""
