"""Campaigns that spread influence on a user's network."""
