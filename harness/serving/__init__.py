"""Systems behind HTTP."""
