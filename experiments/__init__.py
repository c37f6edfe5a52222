"""Commands, configs, the runner and analysis. Only the commands and configs are public."""
