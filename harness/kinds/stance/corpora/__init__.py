"""The corpora of texts with their stances."""
