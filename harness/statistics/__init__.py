"""Which differences are real: intervals, paired tests and ties, all from saved predictions."""
