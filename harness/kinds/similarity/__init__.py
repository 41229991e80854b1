"""Argument similarity: how alike two arguments are."""
