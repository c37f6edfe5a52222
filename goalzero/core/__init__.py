"""What all the agents share: the low level, replay, the losses and the shape of an epoch."""
