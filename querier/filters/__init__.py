"""Which addresses a query may return, and which one is shown for a page that has several."""
