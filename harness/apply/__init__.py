"""Systems at work on users' own texts, for which there are no labels."""
