"""Where the corpora of pairs come from, and how their files are read."""
