"""Our form of the paper's agents for manipulation, in which a waypoint is the next rest."""
