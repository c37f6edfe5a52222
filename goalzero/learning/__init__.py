"""How the agent learns (Algorithm 1): self-play, replay, and each level's losses."""
