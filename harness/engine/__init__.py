"""Finding plugins, building the systems that they announce, and running them here or on Ray."""
