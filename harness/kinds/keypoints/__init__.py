"""Key points: which of a few short statements each comment makes."""
