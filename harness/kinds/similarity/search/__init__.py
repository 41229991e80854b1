"""Finding the arguments that are nearest to others."""
