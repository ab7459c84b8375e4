"""The words of the search page and the box, in each language. One TOML file holds one language."""

from querier.messages.catalogue import DEFAULT_LANGUAGE, Catalogue, Messages

__all__ = ["DEFAULT_LANGUAGE", "Catalogue", "Messages"]
