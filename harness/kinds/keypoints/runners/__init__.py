"""How the built-in matchers run, in a bundle or not."""
