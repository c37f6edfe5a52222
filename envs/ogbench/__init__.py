"""OGBench: its tasks, datasets, success rules and simulators."""
