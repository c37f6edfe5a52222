"""Campaigns that visit places on a user's map."""
