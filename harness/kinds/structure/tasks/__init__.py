"""The tasks: with spans given, from raw text, and on trees."""
