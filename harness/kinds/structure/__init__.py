"""Argument structure: a text's propositions, their types, and which supports which."""
