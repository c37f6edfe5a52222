"""Stochastic orienteering."""
