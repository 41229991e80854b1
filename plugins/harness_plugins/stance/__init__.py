"""The systems that tell whether a text is for or against a claim."""
