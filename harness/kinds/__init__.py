"""One folder for each kind of problem. Each announces itself through the hooks, as a plugin does."""
