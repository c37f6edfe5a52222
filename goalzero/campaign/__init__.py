"""Day-by-day planning on a user's own network or map. docs/campaigns.md has a map of the files."""
