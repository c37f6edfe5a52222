"""Our addition to ARL: search over relative options, with a learned model of them."""
