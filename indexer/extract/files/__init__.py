"""PDF, EPUB and office files. One rule holds for all: what a reader sees is in, and what is hidden is out."""
