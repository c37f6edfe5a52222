"""Small problems in which timing decides and the optimum is known, to test planners on."""
