"""The dashboard of a crawl. It reads and steers the queue, from a process of its own."""
