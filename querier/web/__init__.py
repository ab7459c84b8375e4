"""The search server: a page, an API, and what it learns from being used."""
