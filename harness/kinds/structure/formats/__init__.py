"""Parsed comments, to look at and for other tools."""
