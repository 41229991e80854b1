"""What the learned parsers share: examples, layers, the trainer and the saved form."""
