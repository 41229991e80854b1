"""Sentence compression: which words of a text to keep."""
