"""The corpora of argument graphs."""
