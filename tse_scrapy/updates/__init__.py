"""Bringing stored pages up to date: comparing copies, naming each loss, and applying what is not held."""
