"""Presets. Each file has a `get_config(preset)` that returns a ConfigDict."""
