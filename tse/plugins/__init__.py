"""Plugins for site generators. Each writes a bundle into the site, and gives the box the theme's field."""

FULL_PAGE = "<tse-search page></tse-search>"
UNSUPPORTED = "%s The site is built without TSE's search."
