"""Where corpora come from, and how their files are read."""
