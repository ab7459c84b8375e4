"""Compares pages, to find copies, versions, translations, lists, link text and PageRank."""
