"""The search box: one script that renders the answers of the server or of a bundle."""

from querier.box.files import bundle_files, server_files

__all__ = ["bundle_files", "server_files"]
