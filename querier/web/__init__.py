"""The search server: a page, an API, and usage statistics."""
