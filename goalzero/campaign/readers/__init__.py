"""Readers of the files that only a campaign takes: rosters, travel times and picks."""
