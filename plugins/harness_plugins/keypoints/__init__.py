"""The systems that tell whether a text makes a point."""
