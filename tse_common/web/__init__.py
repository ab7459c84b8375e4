"""What the search server and the dashboard share: listening, guards, and the look of a page."""
