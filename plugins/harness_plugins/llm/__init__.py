"""Language models and embeddings behind an OpenAI-compatible endpoint."""
