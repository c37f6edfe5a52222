"""Our agent `plan`, which searches over options with a learned model. It is in neither paper."""
