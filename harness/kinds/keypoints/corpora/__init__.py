"""The corpora of comments with the points that they make."""
