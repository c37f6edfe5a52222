"""Our own agents, which are not in the paper. docs/own-agents.md describes them."""
