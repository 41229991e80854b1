"""Stance: whether a text is for or against a claim."""
