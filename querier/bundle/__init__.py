"""Writes an index's public pages as plain files, which the engine in `browser/` searches with no server."""
