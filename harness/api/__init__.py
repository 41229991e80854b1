"""What every layer shares: the hooks, the protocols, the errors and the value types."""
