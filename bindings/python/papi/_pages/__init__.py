"""Reports, profiles and counts as HTML pages, notebook tables and data frames."""
