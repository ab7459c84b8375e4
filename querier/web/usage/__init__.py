"""Usage data: statistics of searches, and dead links."""
