"""Users' texts before any model: cleaning them, and finding those that are no argument or cannot be read."""
