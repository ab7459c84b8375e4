"""Which pages satisfy a query, and which of those are its hits."""
