"""Which pages match a query, and which of those are its hits."""
