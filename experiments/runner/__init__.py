"""The one training loop: seeds, checkpoints and logs, for any agent."""
