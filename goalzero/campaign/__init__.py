"""A real campaign, day by day. It is kept on the host, in NumPy and in the user's own units."""
