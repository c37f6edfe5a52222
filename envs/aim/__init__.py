"""Adaptive influence maximisation."""
