"""The training loop that all agents share, with its seeds, checkpoints and logs."""
