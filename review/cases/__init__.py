"""One case: what its reviewer reads, and decides."""
