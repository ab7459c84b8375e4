"""What two programs must agree on: page files, URLs, documents, words and the index."""
