"""The NumPy around the graphs of each kind of bundle."""
