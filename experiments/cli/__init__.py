"""What the commands share: flags, config overrides and one-line errors."""
