"""Turns a page directory into an index."""
