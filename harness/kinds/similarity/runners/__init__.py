"""The NumPy around the graphs of each sort of similarity system."""
