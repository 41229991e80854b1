"""The re-weighting paper's compressor: BART, fine-tuned to write a sentence shorter."""
