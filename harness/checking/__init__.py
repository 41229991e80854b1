"""Trying a plugin against its contract, for `harness plugins check` and for a plugin's own tests."""
