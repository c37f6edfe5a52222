"""Commands, configs, the runner and analysis. Public: the commands, the configs and `trained`."""
