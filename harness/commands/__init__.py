"""The public verbs that work on every kind of problem."""
