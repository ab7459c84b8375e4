"""What to fetch next and what each response changes: scope, limits, robots.txt, pacing and resuming."""
